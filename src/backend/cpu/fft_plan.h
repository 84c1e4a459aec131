// How a line of a given length is transformed: its radices and twiddle factors.
#ifndef ONN_BACKEND_CPU_FFT_PLAN_H
#define ONN_BACKEND_CPU_FFT_PLAN_H

#include "base/arena.h"

// f(radix, first factor, cycles a point as measured on Zen 5). An outer stage runs twice.
// clang-format off
#define EACH_OUTER_RADIX(f)                                                                        \
    f(2, 1, 4.5) f(3, 1, 5.8) f(4, 1, 6.6) f(5, 1, 7.2) f(6, 3, 7.5) f(7, 1, 9.5) f(8, 2, 7.4)     \
    f(10, 5, 9.5) f(12, 3, 10.5)
#define EACH_CENTRE_RADIX(f)                                                                       \
    f(2, 1, 3.3) f(3, 1, 4.5) f(4, 1, 4.8) f(5, 1, 6.4) f(6, 3, 6.1) f(7, 1, 9.0) f(8, 2, 7.3)     \
    f(10, 5, 8.5) f(12, 3, 8.6) f(16, 4, 10.0) f(20, 4, 11.3)
// clang-format on

enum { MAX_RADIX = 20, MAX_FFT_STAGES = 8 };

// Every stage but the last is followed by twiddles. Spectra stay in the order this leaves them.
typedef struct {
    int length;
    int stage_count; // at least two
    int radix[MAX_FFT_STAGES];
    const float *twiddles[MAX_FFT_STAGES]; // [span][radix - 1] pairs of (re, im)
    int occupied; // the signal lies below this: `length`, or half of it to skip the padding
} FftPlan;

// What a plan must do: convolve `size` samples with taps at offsets below `reach`.
typedef struct {
    int size, reach;
    bool periodic;
    int group;     // samples that share a pixel; a product of 2, 3, 5 and 7
    int registers; // that hold vectors
} FftNeed;

[[nodiscard]] bool fft_plan_create(Arena *arena, FftNeed need, FftPlan *plan);

// The first stage takes points j, j + span, j + 2 span, ... together, for j = 0, 1, ...
// Whatever it reads beside the line is stored in that order, one entry to `group` points.
static inline int fft_visit_order(const FftPlan *plan, int group, int entry) {
    const int span = plan->length / plan->radix[0];
    return entry % (span / group) * (plan->occupied / span) + entry / (span / group);
}

#endif
