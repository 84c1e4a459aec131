// A gap's kernel as the spectra that the FFT multiplies by.
#ifndef ONN_BACKEND_CPU_GAP_FILTER_H
#define ONN_BACKEND_CPU_GAP_FILTER_H

#include "backend/cpu/fft_plan.h"
#include "backend/cpu/kernels/strips.h"
#include "optics/kernel.h"

typedef struct {
    const float *lines[2]; // of a separable kernel
    Field plane;           // of any other: strips along the rows axis, by column frequency
} GapFilter;

[[nodiscard]] bool KERNEL_NAME(gap_filter_create)(Arena *arena, const Kernel *kernel,
                                                  const FftPlan plans[2], GapFilter *filter);

#endif
