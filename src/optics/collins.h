// Collins's integral along one axis: a band-limited field through any run of gaps and lenses, to
// any points of the last plane. Nothing between the two planes is sampled, so nothing there
// aliases.
#ifndef ONN_OPTICS_COLLINS_H
#define ONN_OPTICS_COLLINS_H

#include "optics/gap.h"
#include "optics/rays.h"

typedef struct {
    RaySystem system;
    double wavelength;
    double spacing; // between the samples of the first plane, which are centred on the axis
    int inputs;
    Fade fade; // of their band
} Collins;

// Fills in [count][inputs], for points at these distances from the axis.
[[nodiscard]] bool collins_matrix(Context *context, const Collins *collins, int count,
                                  const double *positions, double complex *matrix);
// The same to `count` samples `spacing` apart. The light is first found `finer` times as densely,
// and what is too steep for those samples is left out.
[[nodiscard]] bool collins_band_limited(Context *context, const Collins *collins, int count,
                                        double spacing, int finer, double complex *matrix);

#endif
