// A sweep's result as JSON, and back from a file of it.
#ifndef ONN_SWEEP_SWEEP_JSON_H
#define ONN_SWEEP_SWEEP_JSON_H

#include "run/run.h"
#include "sweep/sweep_result.h"

[[nodiscard]] json_t *sweep_to_json(Arena *arena, const SweepResult *result);

// Leaves no points for a file that is no sweep of the run's stored tensors.
[[nodiscard]] bool sweep_read(Arena *arena, const Run *run, const char *path, SweepResult *result);

#endif
