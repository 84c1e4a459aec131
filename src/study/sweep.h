// Accuracy over a grid of spec values, for devices drawn from the noise at each.
#ifndef ONN_STUDY_SWEEP_H
#define ONN_STUDY_SWEEP_H

#include "run/run.h"

// Each of `varied` is a key, and "a,b,c" or "start:stop:count". The last varies fastest. Draw n is
// the same device at every point, so curves are smooth.
json_t *sweep(Arena *arena, const Run *run, const Override *varied, int varied_count, int draws);

#endif
