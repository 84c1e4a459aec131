// The accuracy-hardware product of a multi-task network, against one network a task.
#ifndef ONN_STUDY_COST_H
#define ONN_STUDY_COST_H

#include "run/run.h"

typedef struct {
    double mask, detector;
} Prices;

// Of a task's main figure.
typedef struct {
    double own, baseline;
    double product; // how many times better it is for its cost
} TaskWorth;

typedef struct {
    Prices prices;
    double cost, baseline_cost;
    TaskWorth tasks[MAX_TASKS];
} CostComparison;

// Each task of `run` needs a baseline with a task of the same name, or else the same data.
[[nodiscard]] bool cost_measure(Arena *arena, Run *run, const char *const *baselines, int count,
                                Prices prices, CostComparison *comparison);

#endif
