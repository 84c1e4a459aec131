// Scoring drawn devices at the points of a grid.
#ifndef ONN_SWEEP_DRAWS_H
#define ONN_SWEEP_DRAWS_H

#include "sweep/grid.h"
#include "sweep/sweep_result.h"

// What a process does not score stays zero, so the ranks can add up their scores.
typedef struct {
    const Grid *grid;
    int draws, tasks;
    const Splits *splits;
    // For each point: the main figures of [draw][task], and then each task's threshold.
    double *scores;
    int rank, ranks; // of those that share the draws of one model
    int64_t pieces;  // draws of the optics so far, which they take in turn
    int points_done;
} DrawJob;

static inline double *draws_at(const DrawJob *job, int point, int draw) {
    return job->scores + ((size_t)point * (job->draws + 1) + draw) * job->tasks;
}

// Scores the points whose training keys are those of `leader`.
[[nodiscard]] bool draws_score(DrawJob *job, const Model *trained, int leader);

// Fills in a point's statistics. Where nothing is `random`, one draw stands for all.
void draws_summarise(const DrawJob *job, int index, const SweptTask *tasks, bool random,
                     SweepPoint *point);

#endif
