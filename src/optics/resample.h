// Moving and turning a plane of values by any fraction of a sample, as a band-limited field would
// see it; and going between pixels and samples.
#ifndef ONN_OPTICS_RESAMPLE_H
#define ONN_OPTICS_RESAMPLE_H

#include "base/numeric.h"

static inline double sinc(double x) {
    return x == 0 ? 1 : sin(PI * x) / (PI * x);
}

// A turn about the centre, from the columns axis toward the rows axis, and then a shift.
typedef struct {
    int size[2];
    double shift[2]; // in samples
    double rotation; // in radians; well below a right angle
    bool wraps[2];   // otherwise what leaves along this axis is lost
} Motion;

// Floats of scratch that moving needs.
size_t motion_scratch(const int size[2]);
void motion_apply(const Motion *motion, float *values, float *scratch);
void motion_apply_adjoint(const Motion *motion, float *values, float *scratch);

// From one value a pixel to `factor` along each axis, in place, and its adjoint, which sums.
void refine(float *values, const int pixels[2], int factor);
void coarsen(float *values, const int pixels[2], int factor);

#endif
