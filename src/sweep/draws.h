// Scoring drawn devices at the points of a grid.
#ifndef ONN_SWEEP_DRAWS_H
#define ONN_SWEEP_DRAWS_H

#include "sweep/grid.h"

// What a process does not score stays zero, so the ranks can add up their scores.
typedef struct {
    const Grid *grid;
    int draws, tasks;
    const Splits *splits;
    double
        *scores; // for each point: the accuracies of [draw][task], and then each task's threshold
    int rank, ranks; // of those that share the draws of one model
    int64_t pieces;  // draws of the optics so far, which they take in turn
    int points_done;
} DrawJob;

static inline double *draws_at(const DrawJob *job, int point, int draw) {
    return job->scores + ((size_t)point * (job->draws + 1) + draw) * job->tasks;
}

// Scores the points whose training keys are those of `leader`.
[[nodiscard]] bool draws_score(DrawJob *job, const Model *trained, int leader);

// A new object of a point's statistics. `spec` has the point's values.
json_t *draws_describe(const DrawJob *job, int point, const Spec *spec);

#endif
