// A kernel in the form that lines are multiplied by.
#ifndef ONN_BACKEND_CPU_LINK_FILTER_H
#define ONN_BACKEND_CPU_LINK_FILTER_H

#include "backend/cpu/fft_plan.h"
#include "backend/cpu/kernels/strips.h"
#include "optics/kernel.h"

// Rows of a matrix whose sums stay in registers together.
enum { MATRIX_ROWS_AT_ONCE = VECTOR_REGISTERS == 16 ? 5 : 8 };

typedef struct {
    float *spectrum;       // of the taps
    ComplexVec *chirps[2]; // before and after them, each like a strip of a screen
    float *matrices[2];    // pairs of (re, im); the second is transposed
} AxisFilter;

typedef struct {
    KernelShape shape;
    AxisFilter axes[2];
    Field plane; // its spectrum: strips along the rows axis, by column frequency
} LinkFilter;

[[nodiscard]] bool KERNEL_NAME(link_filter_create)(Arena *arena, const KernelShape *shape,
                                                   const FftPlan plans[2], LinkFilter *filter);
[[nodiscard]] bool KERNEL_NAME(link_filter_set)(Context *context, const Kernel *kernel,
                                                const FftPlan plans[2], const LinkFilter *filter);

#endif
