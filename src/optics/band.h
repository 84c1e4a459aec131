// Integrals of even functions over a grid's band of frequencies, along one axis.
#ifndef ONN_OPTICS_BAND_H
#define ONN_OPTICS_BAND_H

#include "base/arena.h"

#include <complex.h>

enum { PANEL_NODES = 64 };

// Rising frequencies in [0, 1/2] cycles a sample, with weights that cover both signs.
typedef struct {
    int count;
    double *frequency, *weight;
} Band;

// One of `count` rising nodes on the interval [-1, 1].
void gauss_legendre_node(int count, int index, double *position, double *weight);

// The frequencies of a periodic grid.
[[nodiscard]] bool band_periodic(Arena *arena, int size, Band *band);
// Gauss-Legendre nodes on equal panels.
[[nodiscard]] bool band_of_panels(Arena *arena, int panels, Band *band);

static inline Band band_part(const Band *band, int first, int count) {
    return (Band){count, band->frequency + first, band->weight + first};
}

// Adds to sums[offset][c] the integral of values[node][c] * cos(2 pi frequency offset).
void band_integrate(const Context *context, Band band, int columns, const double complex *values,
                    int reach, double complex *sums, int sums_stride);

// A rule on `coarse`, which is made of panels, that integrates carrier * f * cos(2 pi frequency
// offset) as `fine` would, for any f that the panels can interpolate. Its weights are
// [offset][coarse node].
[[nodiscard]] double complex *band_fold(Arena *arena, const Band *fine,
                                        const double complex *carrier, const Band *coarse,
                                        int reach);

#endif
