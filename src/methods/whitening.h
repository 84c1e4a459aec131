// Preconditioning for the data's large mean.
//
// A reading is quadratic in the image, so the few strongest directions of the data swamp both the
// gradient's noise and the loss's curvature. Training therefore judges the true image, but
// backpropagates through a copy in which those directions are damped. The masks have ample freedom
// along so few directions, so they settle in nearly the same place, sooner.
#ifndef ONN_METHODS_WHITENING_H
#define ONN_METHODS_WHITENING_H

#include "backend/buffer.h"
#include "simulation/inputs.h"

typedef struct {
    const Inputs *inputs;
    int count, size;
    float *directions; // [count][size], orthonormal
    float *removed;    // the share taken off each
    Buffer copies;     // one for each place in a batch
    InputSet set;      // of those
} Whitening;

// Damps up to `count` directions half-way, on a log scale, to the level of the next: going all the
// way bends the gradient too much.
[[nodiscard]] bool whitening_fit(Arena *arena, const Inputs *inputs, const Samples *samples,
                                 int count, int batch, Whitening *whitening);
// Makes a whitened copy of the shot's input in this place, and points the shot at it.
void whitening_apply(const Whitening *whitening, int place, Shot *shot);
// The first `count` places.
void whitening_upload(const Context *context, const Whitening *whitening, int count);

#endif
