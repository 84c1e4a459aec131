// The impulse response of a gap of free space on a grid of samples.
#ifndef ONN_OPTICS_GAP_H
#define ONN_OPTICS_GAP_H

#include "optics/kernel.h"

// The response falls from one to zero between these frequencies, in cycles a sample.
typedef struct {
    double start, end; // zero for no fade
} Fade;

typedef struct {
    double wavelength, spacing, distance; // metres; `spacing` is between samples
    int size[2];                          // samples along each axis
    bool periodic;                        // light that leaves one edge enters at the other
    bool uniform[2]; // the field does not vary along this axis, so the problem has one axis less
    bool exact;      // no paraxial approximation
    Fade fade;
} Gap;

double fade_at(Fade fade, double frequency);

bool gaps_are_equal(const Gap *a, const Gap *b);
KernelShape gap_shape(const Gap *gap);
// Fills in a kernel of about that shape, without the carrier.
[[nodiscard]] bool gap_fill(Context *context, const Gap *gap, Kernel *kernel);
// Along one axis, in the paraxial form. The taps start at zero.
[[nodiscard]] bool gap_add_fresnel_taps(Context *context, const Gap *gap, int axis, int reach,
                                        double complex *taps);
// Point samples of the same, with no band limit.
void gap_point_taps(const Gap *gap, int reach, double complex *taps);
// exp(ikz)
double complex gap_carrier(double wavelength, double distance);

// The whole kernel, carrier included.
[[nodiscard]] bool gap_kernel(Arena *arena, const Gap *gap, Kernel *kernel);

#endif
