// Memory that the back end owns. On a CPU it is the host's own, and nothing is ever copied.
#ifndef ONN_BACKEND_BUFFER_H
#define ONN_BACKEND_BUFFER_H

#include "base/arena.h"

// An engine reads and writes only `device`.
typedef struct {
    void *host, *device;
} Buffer;

[[nodiscard]] bool buffer_create(Arena *arena, size_t count, size_t size, Buffer *buffer);
// For memory that the host already has. Its content is not copied.
[[nodiscard]] bool buffer_wrap(Arena *arena, const void *host, size_t bytes, Buffer *buffer);
// The same, with a copy.
[[nodiscard]] bool buffer_share(Arena *arena, const void *host, size_t bytes, Buffer *buffer);

// The first `bytes`. `engine_check` reports a failure.
void buffer_upload(const Context *context, const Buffer *buffer, size_t bytes);
void buffer_download(const Context *context, const Buffer *buffer, size_t bytes);

#endif
