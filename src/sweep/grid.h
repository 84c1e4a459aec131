// The points of a sweep: every combination of some keys' values. The last key varies fastest.
#ifndef ONN_SWEEP_GRID_H
#define ONN_SWEEP_GRID_H

#include "run/run.h"

enum { MAX_AXES = 8, MAX_POINTS = 10000 };

typedef struct {
    const char *key;
    Effect effect;
    json_t *values; // strings
    int count, stride;
} Axis;

typedef struct {
    int axis_count, point_count;
    Axis axes[MAX_AXES];
} Grid;

// Each of `varied` is a key, and "a,b,c" or "start:stop:count".
[[nodiscard]] bool grid_read(Arena *arena, const Spec *spec, const Override *varied, int count,
                             Grid *grid);

const char *grid_value(const Grid *grid, int axis, int point);

// The first point that has the same values as `point` for all keys up to this effect.
int grid_leader(const Grid *grid, int point, Effect effect);

// Sets a point's values for the keys with one effect.
[[nodiscard]] bool grid_apply(Context *context, const Grid *grid, int point, Effect effect,
                              Spec *spec);

// A new object of a point's keys and values.
json_t *grid_describe(const Grid *grid, int point);
// One of those values as a number, if it is one. Lengths are in metres.
bool grid_value_number(const json_t *value, double *number);

#endif
