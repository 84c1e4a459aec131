#include "backend/buffer.h"

#include "backend/gpu/gpu.h"

bool buffer_create(Arena *arena, size_t count, size_t size, Buffer *buffer) {
    const void *host = arena_allocate(arena, count, size);
    TRY(host);
    return buffer_wrap(arena, host, count * size, buffer);
}

bool buffer_wrap(Arena *arena, const void *host, size_t bytes, Buffer *buffer) {
    *buffer = (Buffer){.host = (void *)host, .device = (void *)host};
    return !host || arena->context->device != DEVICE_CUDA ||
           (buffer->device = gpu_allocate(arena, bytes, 1));
}

bool buffer_share(Arena *arena, const void *host, size_t bytes, Buffer *buffer) {
    TRY(buffer_wrap(arena, host, bytes, buffer));
    buffer_upload(arena->context, buffer, bytes);
    return true;
}

void buffer_upload(const Context *context, const Buffer *buffer, size_t bytes) {
    if (buffer->device != buffer->host)
        context->gpu->ops->upload(buffer->device, buffer->host, bytes);
}

void buffer_download(const Context *context, const Buffer *buffer, size_t bytes) {
    if (buffer->device != buffer->host)
        context->gpu->ops->download(buffer->host, buffer->device, bytes);
}
