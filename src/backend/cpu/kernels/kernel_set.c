#include "backend/cpu/kernels/vector_math.h"

#include "backend/cpu/kernel_set.h"

static void polar(const float *phases, float amplitude, float spread, RandomKey key, size_t count,
                  float *re, float *im) {
    for (size_t i = 0; i < count; i += LANES) {
        Vec phase = load_part(phases + i, count - i);
        if (spread > 0)
            phase += spread * vector_normals(key, lane_numbers() + (int)i).re;
        const ComplexVec phasor = vector_phasor(phase);
        store_part(re + i, amplitude * phasor.re, count - i);
        store_part(im + i, amplitude * phasor.im, count - i);
    }
}

static bool adam(const AdamStep *step, size_t count, const float *gradient, float *mean,
                 float *mean_square, float *parameters) {
    const AdamStep local = *step;
    int broken = 0;
#pragma omp simd reduction(| : broken)
    for (size_t i = 0; i < count; i++) {
        parameters[i] -= adam_update(&local, gradient[i], &mean[i], &mean_square[i]);
        broken |= !(fabsf(parameters[i]) + mean_square[i] < INFINITY);
    }
    return !broken;
}

const KernelSet KERNEL_NAME(KERNELS) = {
    KERNEL_NAME(cpu_engine_create),
    KERNEL_NAME(cpu_engine_bytes),
    KERNEL_NAME(cpu_forms_create),
    polar,
    adam,
    &KERNEL_NAME(MESH_KERNELS),
};
