// Each task's main figure over a grid of spec values, for devices drawn from the noise at each.
// Draw n is the same device at every point, so curves are smooth.
#ifndef ONN_SWEEP_SWEEP_H
#define ONN_SWEEP_SWEEP_H

#include "run/run.h"

typedef struct {
    const Override *varied;
    int varied_count;
    int draws;          // AUTOMATIC for the family's usual number
    const char *above;  // "0.9" or "0.96,0.84"; nullptr for a point below the noise-free scores
    const char *folder; // for the files and trained runs; nullptr for the run's own
} SweepRequest;

// Keys that training fixes train one run for each of their values. Without a `run`, all are
// trained.
[[nodiscard]] json_t *sweep(Arena *arena, const Spec *spec, Run *run, SweepRequest request);

#endif
