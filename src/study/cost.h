// The accuracy-hardware product of a multi-task network, against one network a task.
#ifndef ONN_STUDY_COST_H
#define ONN_STUDY_COST_H

#include "run/run.h"
#include "study/results.h"

// Each task of `run` needs a baseline with a task of the same name, or else the same data.
[[nodiscard]] bool cost_measure(Arena *arena, Run *run, const char *const *baselines, int count,
                                Prices prices, CostComparison *comparison);

#endif
