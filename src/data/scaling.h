// Standardised features: each input is (value - offset) * scale, and a last one of 1 is the bias.
#ifndef ONN_DATA_SCALING_H
#define ONN_DATA_SCALING_H

#include "data/dataset.h"

typedef struct {
    float *offsets, *scales;
} Scaling;

// To a mean of 0 and a deviation of 1 over the tasks' training splits. A feature that never varies
// there gets a scale of 0.
[[nodiscard]] bool scaling_measure(Arena *arena, const Splits *tasks, int task_count,
                                   Scaling *scaling);

// Replaces the samples with a copy in order. A missing value becomes 0, the mean.
[[nodiscard]] bool scaling_apply(Arena *arena, Scaling scaling, Samples *samples);

#endif
