// The runs that a sweep trains, and finds again when it is repeated.
#ifndef ONN_SWEEP_TRAINED_RUNS_H
#define ONN_SWEEP_TRAINED_RUNS_H

#include "run/run.h"

// Opens a run of the spec, at `sweep_path(folder, label, *number)`. One that is already there is
// finished and reused if its keys and data are the same; otherwise a new one is trained beside it.
// A sweep's runs share one `format`: the first sets it, from zero.
[[nodiscard]] bool trained_run_get(Arena *arena, const Spec *spec, const char *folder,
                                   const char *label, int *format, Run *run, uint32_t *number);

#endif
