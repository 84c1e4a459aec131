#include "diffractive/displace.h"

#include "base/numeric.h"

#include <string.h>

enum { TAPS = 8 }; // of a Lanczos window

// out[i] is the sum of weights[t] * in[i + first + t].
typedef struct {
    int first;
    float weights[TAPS];
} Taps;

static double sinc(double x) {
    return x == 0 ? 1 : sin(PI * x) / (PI * x);
}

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

size_t displace_scratch(const int size[2]) {
    return ((size_t)size[0] + 1) * (size_t)size[1] + TAPS;
}

void displace(float *values, const int size[2], const double shift[2], bool periodic,
              float *scratch) {
    const Taps down = taps_for(shift[0]), across = taps_for(shift[1]);
    const size_t width = (size_t)size[1];
    float *line = scratch + size[0] * width;
    const float *lines[TAPS];
    for (int t = 0; t < TAPS; t++)
        lines[t] = line + t;
    for (int row = 0; row < size[0]; row++) {
        for (int i = 0; i < size[1] + TAPS; i++) {
            const int column = source_index(i + across.first, size[1], periodic);
            line[i] = column < 0 ? 0 : values[row * width + column];
        }
        combine(&across, lines, size[1], scratch + row * width);
    }
    memset(line, 0, width * sizeof *line);
    for (int row = 0; row < size[0]; row++) {
        for (int t = 0; t < TAPS; t++) {
            const int from = source_index(row + down.first + t, size[0], periodic);
            lines[t] = from < 0 ? line : scratch + from * width;
        }
        combine(&down, lines, size[1], values + row * width);
    }
}

void refine(float *values, const int pixels[2], int factor) {
    const size_t width = (size_t)pixels[1] * factor;
    for (int row = pixels[0] * factor - 1; factor > 1 && row >= 0; row--)
        for (int column = (int)width - 1; column >= 0; column--)
            values[row * width + column] =
                values[(size_t)(row / factor) * pixels[1] + column / factor];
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
