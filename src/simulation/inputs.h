// Images or fields, placed on the input plane and shared with the back end. An image is enlarged to
// flat pixels. A field is a smooth beam with a value a pixel, in the middle of the grid.
#ifndef ONN_SIMULATION_INPUTS_H
#define ONN_SIMULATION_INPUTS_H

#include "simulation/setup.h"

typedef struct {
    InputSet host, device;
    double *weights[2]; // of each distinct row and column, in the input's power
} Inputs;

// Only what the host needs, if not `shared`.
[[nodiscard]] bool inputs_create(Arena *arena, const Setup *setup, const Images *images,
                                 bool shared, Inputs *inputs);
// Whether the set's values can have imaginary parts.
bool inputs_are_complex(const Inputs *inputs);
// The power that one brings, where a fully lit pixel carries 1. `values` may be null, or else takes
// the distinct ones.
double inputs_power(const Inputs *inputs, int index, Pair *values);

static inline int inputs_distinct(const Inputs *inputs) {
    return input_distinct(&inputs->host, 0) * input_distinct(&inputs->host, 1);
}

#endif
