// A turn is three shears, each of which moves whole lines.
#include "optics/resample.h"

#include <string.h>

enum { TAPS = 8 }; // of a Lanczos window

// out[i] is the sum of weights[t] * in[i + first + t].
typedef struct {
    int first;
    float weights[TAPS];
} Taps;

static Taps taps_for(double shift) {
    Taps taps = {.first = (int)floor(-shift) - TAPS / 2 + 1};
    double weights[TAPS], sum = 0;
    for (int t = 0; t < TAPS; t++)
        sum += weights[t] =
            sinc(taps.first + t + shift) * sinc((taps.first + t + shift) * 2 / TAPS);
    for (int t = 0; t < TAPS; t++)
        taps.weights[t] = (float)(weights[t] / sum);
    return taps;
}

// Negative for a point off the grid.
static int source_index(int index, int size, bool periodic) {
    if (index >= 0 && index < size)
        return index;
    return periodic ? (index % size + size) % size : -1;
}

static void combine(const Taps *taps, const float *const lines[TAPS], int count, float *out) {
#pragma omp simd
    for (int i = 0; i < count; i++) {
        float sum = 0;
        _Pragma("GCC unroll 8") for (int t = 0; t < TAPS; t++) {
            sum += taps->weights[t] * lines[t][i];
        }
        out[i] = sum;
    }
}

// Line i moves along `axis` by `shift`, plus `slope` times its distance from the centre.
typedef struct {
    int axis;
    double shift, slope;
} Shear;

static void move_line(const Taps *taps, int size, bool wraps, float *values, size_t stride,
                      float *scratch) {
    float *padded = scratch, *moved = scratch + size + TAPS;
    const float *lines[TAPS];
    for (int t = 0; t < TAPS; t++)
        lines[t] = padded + t;
    for (int i = 0; i < size + TAPS; i++) {
        const int from = source_index(i + taps->first, size, wraps);
        padded[i] = from < 0 ? 0 : values[from * stride];
    }
    combine(taps, lines, size, stride == 1 ? values : moved);
    for (int i = 0; stride > 1 && i < size; i++)
        values[i * stride] = moved[i];
}

// Faster than a column at a time, where all move alike.
static void move_rows(const Motion *motion, const Taps *taps, float *values, float *scratch) {
    const int rows = motion->size[0];
    const size_t width = (size_t)motion->size[1];
    const float *dark = memset(scratch + rows * width, 0, width * sizeof *scratch), *lines[TAPS];
    memcpy(scratch, values, rows * width * sizeof *values);
    for (int row = 0; row < rows; row++) {
        for (int t = 0; t < TAPS; t++) {
            const int from = source_index(row + taps->first + t, rows, motion->wraps[0]);
            lines[t] = from < 0 ? dark : scratch + from * width;
        }
        combine(taps, lines, (int)width, values + row * width);
    }
}

static void apply_shear(const Motion *motion, Shear shear, int sign, float *values,
                        float *scratch) {
    const int axis = shear.axis, lines = motion->size[!axis];
    const size_t width = (size_t)motion->size[1];
    Taps taps = taps_for(sign * shear.shift);
    if (shear.slope == 0 && shear.shift == 0)
        return;
    if (shear.slope == 0 && axis == 0) {
        move_rows(motion, &taps, values, scratch);
        return;
    }
    for (int line = 0; line < lines; line++) {
        if (shear.slope != 0)
            taps = taps_for(sign * (shear.shift + shear.slope * (line - (lines - 1) / 2.0)));
        move_line(&taps, motion->size[axis], motion->wraps[axis],
                  values + line * (axis == 0 ? 1 : width), axis == 0 ? width : 1, scratch);
    }
}

static void list_shears(const Motion *motion, Shear shears[static 3]) {
    const double lean = -tan(motion->rotation / 2);
    shears[0] = (Shear){.axis = 1, .slope = lean};
    shears[1] = (Shear){.axis = 0, .shift = motion->shift[0], .slope = sin(motion->rotation)};
    shears[2] =
        (Shear){.axis = 1, .shift = motion->shift[1] - lean * motion->shift[0], .slope = lean};
}

size_t motion_scratch(const int size[2]) {
    return ((size_t)size[0] + 2) * ((size_t)size[1] + 2) + TAPS;
}

void motion_apply(const Motion *motion, float *values, float *scratch) {
    Shear shears[3];
    list_shears(motion, shears);
    for (int i = 0; i < 3; i++)
        apply_shear(motion, shears[i], 1, values, scratch);
}

void motion_apply_adjoint(const Motion *motion, float *values, float *scratch) {
    Shear shears[3];
    list_shears(motion, shears);
    for (int i = 2; i >= 0; i--)
        apply_shear(motion, shears[i], -1, values, scratch);
}

void refine(float *values, const int pixels[2], int factor) {
    const size_t width = (size_t)pixels[1] * factor;
    for (int row = pixels[0] - 1; factor > 1 && row >= 0; row--) {
        float *last = values + ((size_t)row * factor + factor - 1) * width;
        for (int column = 0; column < pixels[1]; column++)
            for (int k = 0; k < factor; k++)
                last[column * factor + k] = values[(size_t)row * pixels[1] + column];
        for (int k = 1; k < factor; k++)
            memcpy(last - k * width, last, width * sizeof *last);
    }
}

void coarsen(float *values, const int pixels[2], int factor) {
    const size_t width = (size_t)pixels[1] * factor;
    for (size_t pixel = 0; factor > 1 && pixel < (size_t)pixels[0] * pixels[1]; pixel++) {
        const float *corner = values + (pixel / pixels[1] * width + pixel % pixels[1]) * factor;
        float sum = 0;
        for (int row = 0; row < factor; row++)
            for (int column = 0; column < factor; column++)
                sum += corner[row * width + column];
        values[pixel] = sum;
    }
}
