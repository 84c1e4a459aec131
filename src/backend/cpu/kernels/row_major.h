// Moving strips to and from plain [rows][columns] complex arrays.
#ifndef ONN_BACKEND_CPU_ROW_MAJOR_H
#define ONN_BACKEND_CPU_ROW_MAJOR_H

#include "backend/circuit.h"
#include "backend/cpu/kernels/strips.h"

// Lanes past the array are zero. It may write LANES / 2 points past the line's end.
INLINE void load_strip(const float complex *values, const int size[2], int axis, int strip,
                       ComplexVec *line) {
    const int lanes = MIN(LANES, size[!axis] - strip * LANES);
    const size_t width = (size_t)size[1];
    for (int i = 0; axis == AXIS_ROWS && i < size[0]; i++) {
        const float complex *row = values + i * width + strip * LANES;
        line[i] = load_pairs((const float *)row, (size_t)lanes);
        __builtin_prefetch(row + LANES);
        __builtin_prefetch(row + LANES * 3 / 2);
    }
    for (size_t first = 0; axis == AXIS_COLUMNS && first < width; first += LANES / 2) {
        Vec *square = (Vec *)(line + first);
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            square[lane] =
                lane < lanes
                    ? load_part((const float *)(values + (strip * LANES + lane) * width + first),
                                2 * (width - first))
                    : splat(0);
        }
        transpose(square);
    }
}

// Copies what lies in the window of up to LANES / 2 neighbouring points, whose lanes are rows.
INLINE void copy_out(const ComplexVec *points, int strip, int column, const Window *window,
                     float complex *field) {
    Vec square[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) {
        square[i] = ((const Vec *)points)[i];
    }
    transpose(square);
    const int left = column - window->start[1], count = MIN(LANES / 2, window->size[1] - left);
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        const int row = strip * LANES + lane - window->start[0];
        if (row < 0 || row >= window->size[0])
            continue;
        store_part((float *)(field + (size_t)row * window->size[1] + left), square[lane],
                   2 * (size_t)count);
    }
}

#endif
