// What a model must know of a task's data.
#ifndef ONN_MODEL_TASK_SHAPE_H
#define ONN_MODEL_TASK_SHAPE_H

#include "data/scaling.h"

#include <math.h>

// All that a run of format 1 knows of its data: checksums over all tasks, each negative if unknown.
typedef struct {
    json_int_t train, test;
} DataChecksums;

typedef struct {
    int classes;
    int image_size[2];
    bool is_table;       // of features, one row of `image_size`
    json_t *class_names; // nullptr where classes are only numbers
    json_t *columns;     // of the table that it was trained on, if any
    Scaling scaling;     // of features, for a model that is about to be trained
    // Encoded fingerprints of the samples that were open to training, and of those that a set
    // without a test split gave up. Each may be nullptr.
    json_t *seen, *held_out;
    bool copies_differ;
    bool has_fields; // its inputs are complex, with a value a pixel
    DataChecksums checksums;
} TaskShape;

// The side of a diffractive network's input, unless the spec gives one.
static inline int usual_input_size(const int grid[2]) {
    const int side = grid[0] < grid[1] ? grid[0] : grid[1];
    return side < 2 ? 1 : (int)lround(0.42 * side);
}

#endif
