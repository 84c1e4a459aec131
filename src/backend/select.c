// Chooses the back end that the context names.
#include "backend/cpu/kernel_set.h"
#include "backend/gpu/gpu.h"
#include "backend/reference/engine.h"

extern const KernelSet KERNELS_generic, KERNELS_avx2, KERNELS_avx512;

const KernelSet *kernel_set([[maybe_unused]] const Context *context) {
#ifdef ONN_HAS_AVX
    if (context->isa != ISA_GENERIC)
        return context->isa == ISA_AVX512 ? &KERNELS_avx512 : &KERNELS_avx2;
#endif
    return &KERNELS_generic;
}

Engine *engine_create(Arena *arena, const Path *path) {
    if (arena->context->device == DEVICE_REFERENCE)
        return reference_engine_create(arena, path);
    if (arena->context->device == DEVICE_CUDA)
        return gpu_engine_create(arena, path);
    return kernel_set(arena->context)->engine_create(arena, path);
}

double engine_bytes(const Context *context, const Path *path, bool separable) {
    if (context->device == DEVICE_REFERENCE)
        return reference_engine_bytes(path);
    if (context->device == DEVICE_CUDA)
        return gpu_engine_bytes(path);
    return kernel_set(context)->engine_bytes(context, path, separable);
}

Forms *forms_create(Arena *arena, Forms outline) {
    if (arena->context->device == DEVICE_CUDA)
        return gpu_forms_create(arena, outline);
    return kernel_set(arena->context)->forms_create(arena, outline);
}
