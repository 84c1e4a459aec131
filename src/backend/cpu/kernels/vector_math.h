// SLEEF's functions, at this instruction set's vector width.
#ifndef ONN_BACKEND_CPU_VECTOR_MATH_H
#define ONN_BACKEND_CPU_VECTOR_MATH_H

#include "backend/cpu/kernels/vector.h"

#include <sleef.h>
#include <stdint.h>

#if LANES == 16
#define SLEEF(name, accuracy) Sleef_##name##f16_##accuracy##avx512f
#elif LANES == 8
#define SLEEF(name, accuracy) Sleef_##name##f8_##accuracy##avx2
#else
#define SLEEF(name, accuracy) Sleef_##name##f4_##accuracy
#endif

// exp(i angle)
INLINE ComplexVec vector_phasor(Vec angle) {
    auto const pair = SLEEF(sincos, u35)(angle);
    return (ComplexVec){pair.y, pair.x};
}

INLINE Vec vector_atan2(Vec y, Vec x) {
    return SLEEF(atan2, u35)(y, x);
}

INLINE Vec vector_log(Vec x) {
    return SLEEF(log, u35)(x);
}

// The compiler makes one instruction of this.
INLINE Vec vector_sqrt(Vec x) {
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = __builtin_sqrtf(x[lane]);
    return x;
}

// To the nearest whole number, for magnitudes below 2^22.
INLINE Vec vector_round(Vec x) {
    return (x + 0x1.8p23F) - 0x1.8p23F;
}

// Uniform in (0, 1), and a function of the key and the index alone.
INLINE Vec vector_uniform(uint64_t key, IntVec index) {
    BitsVec bits = (BitsVec)index + (uint32_t)key;
    bits = (bits ^ (bits >> 16)) * 0x21f0aaadU;
    bits = (bits ^ (bits >> 15) ^ (uint32_t)(key >> 32)) * 0x735a2d97U;
    bits = (bits ^ (bits >> 15)) * 0x21f0aaadU;
    return (__builtin_convertvector((IntVec)((bits ^ (bits >> 16)) >> 9), Vec) + 0.5F) * 0x1p-23F;
}

// Two independent standard normal values, by the Box-Muller transform.
INLINE ComplexVec vector_normals(uint64_t key, IntVec index) {
    const Vec radius = vector_sqrt(-2 * vector_log(vector_uniform(key, 2 * index)));
    const ComplexVec turn = vector_phasor(6.2831853F * vector_uniform(key, 2 * index + 1));
    return (ComplexVec){radius * turn.re, radius * turn.im};
}

#endif
