// Small arithmetic helpers.
#ifndef ONN_BASE_NUMERIC_H
#define ONN_BASE_NUMERIC_H

#include <math.h>
#include <stddef.h>

constexpr double PI = 3.14159265358979323846;

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

static inline int divide_up(int value, int divisor) {
    return (value + divisor - 1) / divisor;
}

static inline double square(double value) {
    return value * value;
}

// For qsort.
static inline int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Into [0, 2 pi), and never onto 2 pi itself, even in single precision.
static inline float phase_wrap(double phase) {
    const float wrapped = (float)(phase - 2 * PI * floor(phase / (2 * PI)));
    return wrapped >= 0 && wrapped < (float)(2 * PI) ? wrapped : 0;
}

// glibc offers CMPLXF to GCC alone.
static inline float _Complex complex_of(float re, float im) {
    return __builtin_complex(re, im);
}

// Where share `part` of `parts` near-equal shares of `count` items begins.
static inline size_t share_start(size_t count, int part, int parts) {
    return count * (size_t)part / (size_t)parts;
}

#endif
