// Scoring drawn devices of one trained model at some points of a grid.
#ifndef ONN_SWEEP_DRAWS_H
#define ONN_SWEEP_DRAWS_H

#include "sweep/grid.h"

typedef struct {
    const Grid *grid;
    int draws;
    double above[MAX_TASKS]; // a device works if it reaches these accuracies
    const Splits *splits;
    json_t *points; // receives each point's result at its index
    int points_done;
} DrawJob;

// Scores the points whose training keys are those of `leader`.
bool draws_score(DrawJob *job, const Model *trained, int leader);

#endif
