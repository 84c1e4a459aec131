// Convolution of LANES lines at once, in place and with no reordering:
//
//   open or gather, filter, [screen, filter,] close
//
// Opening and closing are the outermost FFT stage. `screen` closes, multiplies and opens in one
// pass.
#ifndef ONN_BACKEND_CPU_FFT_H
#define ONN_BACKEND_CPU_FFT_H

#include "backend/cpu/fft_plan.h"
#include "backend/cpu/kernels/vector.h"

// To convolve, the line's spectrum is multiplied by the conjugate of `spectrum`.
typedef enum {
    FILTER_SHARED,       // convolve; `spectrum` holds one (re, im) pair a point
    FILTER_PER_LANE,     // convolve; `spectrum` holds one ComplexVec a point
    FILTER_TO_SPECTRUM,  // only the forward transform, in place
    FILTER_FROM_SPECTRUM // only the unscaled inverse transform, of the ComplexVecs in `spectrum`
} FilterKind;

// Memory to pull toward the cache while the arithmetic runs.
typedef struct {
    const char *next, *end;
} Span;

enum { PREFETCH_SPANS = 3 };

typedef struct {
    Span spans[PREFETCH_SPANS];
} Prefetch;

typedef struct {
    const FftPlan *plan;
    FilterKind kind;
    const float *spectrum;
    Prefetch *prefetch;
} Filter;

typedef struct {
    const ComplexVec *source;
    const ComplexVec *next_source; // the one to prefetch, or nullptr
    const size_t *offsets;         // in bytes, for each occupied point in visit order
} Gather;

// One strip of a screen, in visit order.
typedef struct {
    const ComplexVec *coefficients; // zero past the grid
    ComplexVec *arrived;            // for each sample, the field before the screen; may be nullptr
    Vec *gradient; // for each coefficient. If given, the line is an adjoint field and `arrived` is
                   // read.
    int gradient_parts; // 1 for the phase, or 2 for the coefficient
    int grain;          // samples that share a coefficient
} ScreenStrip;

// Reads the whole line, padding included.
void KERNEL_NAME(line_open)(const FftPlan *plan, ComplexVec *line);
void KERNEL_NAME(line_gather)(const FftPlan *plan, const Gather *gather, ComplexVec *line);
void KERNEL_NAME(line_filter)(const Filter *filter, ComplexVec *line);
void KERNEL_NAME(line_screen)(const FftPlan *plan, const ScreenStrip *screen, const ComplexVec *in,
                              ComplexVec *out);
// Leaves the result in the occupied points.
void KERNEL_NAME(line_close)(const FftPlan *plan, ComplexVec *line);

#endif
