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

Engine *engine_create(Arena *arena, const Circuit *circuit) {
    if (arena->context->device == DEVICE_REFERENCE)
        return reference_engine_create(arena, circuit);
    if (arena->context->device == DEVICE_CUDA)
        return gpu_engine_create(arena, circuit);
    return kernel_set(arena->context)->engine_create(arena, circuit);
}

double engine_bytes(const Context *context, const Circuit *circuit) {
    if (context->device == DEVICE_REFERENCE)
        return reference_engine_bytes(circuit);
    if (context->device == DEVICE_CUDA)
        return gpu_engine_bytes(circuit);
    return kernel_set(context)->engine_bytes(context, circuit);
}

QuadraticForms *forms_create(Arena *arena, QuadraticForms outline) {
    if (arena->context->device == DEVICE_CUDA)
        return gpu_forms_create(arena, outline);
    return kernel_set(arena->context)->forms_create(arena, outline);
}

float complex *forms_allocate_responses(Arena *arena, size_t count) {
    return (arena->context->device == DEVICE_CUDA ? gpu_allocate : arena_allocate)(
        arena, count, sizeof(float complex));
}
