// Preconditioning for the data's large mean.
//
// A reading is quadratic in the image, so the few strongest directions of the data swamp both the
// gradient's noise and the loss's curvature. Training therefore takes the slopes from the true
// image, but backpropagates them through a copy in which those directions are damped. The masks
// have ample freedom along so few directions, so they settle in nearly the same place, sooner.
#ifndef ONN_DIFFRACTIVE_WHITENING_H
#define ONN_DIFFRACTIVE_WHITENING_H

#include "data/dataset.h"
#include "diffractive/input.h"

typedef struct {
    int count, size;
    float *directions; // [count][size], orthonormal
    float *removed;    // the share taken off each
} Whitening;

// Damps up to `count` directions half-way, on a log scale, to the level of the next: going all the
// way bends the gradient too much. `input` serves as scratch.
[[nodiscard]] bool whitening_fit(Arena *arena, Input *input, const Samples *samples, int count,
                                 Whitening *whitening);
void whitening_apply(const Whitening *whitening, Input *input);

#endif
