// The data's principal inputs: the few patterns that hold most of its light. They are real, so a
// complex input has a pair of coefficients on each.
#ifndef ONN_METHODS_PRINCIPAL_H
#define ONN_METHODS_PRINCIPAL_H

#include "simulation/inputs.h"

typedef struct {
    const Inputs *inputs;
    const Samples *samples;
} InputSource;

typedef struct {
    int count, size; // patterns, and the distinct values in each
    int parts;       // coefficients of an input on each
    float *patterns; // [count][size], orthonormal
    float *levels;   // the mean share of an input's power in each, from the greatest down
} Principal;

// Of sources whose inputs are alike. There may be fewer than `count`. Any number of threads finds
// the same.
[[nodiscard]] bool principal_find(Arena *arena, const InputSource *sources, int source_count,
                                  int count, Principal *principal);
// The share of the power outside the first pattern, which is little more than the mean, that
// lies in the first `count`.
double principal_variance(const Principal *principal, int count);

// The strongest patterns would rule a gradient. So each is damped toward the level of the
// `undamped` one, by this power of the ratio.
float principal_gain(const Principal *principal, int pattern, int undamped, double power);

typedef struct {
    float *coefficients; // [sample][pattern][part]
    float *powers;       // of each whole input
} Projection;

[[nodiscard]] bool principal_project(Arena *arena, const Principal *principal, InputSource source,
                                     Projection *projection);

#endif
