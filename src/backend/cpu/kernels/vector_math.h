// SLEEF's functions, at this instruction set's vector width.
#ifndef ONN_BACKEND_CPU_VECTOR_MATH_H
#define ONN_BACKEND_CPU_VECTOR_MATH_H

#include "backend/cpu/kernels/vector.h"

#include <sleef.h>

#if LANES == 16
#define SLEEF(name, accuracy) Sleef_##name##f16_##accuracy##avx512f
#elif LANES == 8
#define SLEEF(name, accuracy) Sleef_##name##f8_##accuracy##avx2
#else
#define SLEEF(name, accuracy) Sleef_##name##f4_##accuracy
#endif

// exp(i angle)
INLINE ComplexVec vector_phasor(Vec angle) {
    const __auto_type pair = SLEEF(sincos, u35)(angle);
    return (ComplexVec){pair.y, pair.x};
}

#endif
