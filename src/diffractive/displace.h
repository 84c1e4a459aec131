// Moving a mask sideways by any fraction of a sample, as a band-limited field would see it.
#ifndef ONN_DIFFRACTIVE_DISPLACE_H
#define ONN_DIFFRACTIVE_DISPLACE_H

#include <stddef.h>

// Floats of scratch that `displace` needs.
size_t displace_scratch(const int size[2]);
// Moves [rows][columns] values by `shift` samples along each axis. What leaves is lost, unless the
// grid is periodic. The opposite shift is the adjoint.
void displace(float *values, const int size[2], const double shift[2], bool periodic,
              float *scratch);
// From one value a pixel to `factor` along each axis, in place, and its adjoint, which sums.
void refine(float *values, const int pixels[2], int factor);
void coarsen(float *values, const int pixels[2], int factor);

#endif
