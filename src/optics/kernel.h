// The impulse response of a gap of free space on a grid of samples, in double precision.
#ifndef ONN_OPTICS_KERNEL_H
#define ONN_OPTICS_KERNEL_H

#include "base/arena.h"

#include <complex.h>

enum { AXIS_ROWS, AXIS_COLUMNS };

typedef struct {
    double wavelength, spacing, distance; // metres; `spacing` is between samples
    int size[2];                          // samples along each axis
    bool periodic;                        // light that leaves one edge enters at the other
    bool uniform[2]; // the field does not vary along this axis, so the problem has one dimension
                     // less
    bool exact;      // no paraxial approximation
    // If positive, the response fades out between these frequencies, in cycles a sample.
    double fade_start, fade_end;
} Gap;

// out[r][c] is the sum of in[r'][c'] * tap(|r - r'|, |c - c'|), over offsets below `reach`.
// A separable kernel has tap(i, j) = line[0][i] * line[1][j]; any other has `plane`.
typedef struct {
    int reach[2];
    bool periodic; // the taps repeat with the grid, so a cyclic convolution gives the same
    double complex *line[2];
    double complex *plane; // [reach[0]][reach[1]], or nullptr
} Kernel;

[[nodiscard]] bool kernel_build(Arena *arena, const Gap *gap, Kernel *kernel);

static inline double complex kernel_tap(const Kernel *kernel, int row_offset, int column_offset) {
    if (row_offset >= kernel->reach[0] || column_offset >= kernel->reach[1])
        return 0;
    return kernel->plane ? kernel->plane[(size_t)row_offset * kernel->reach[1] + column_offset]
                         : kernel->line[0][row_offset] * kernel->line[1][column_offset];
}

#endif
