// A run's scores. Those on its own test splits are measured once, and then come from the cache.
#ifndef ONN_STUDY_MEASURE_H
#define ONN_STUDY_MEASURE_H

#include "study/results.h"
#include "study/study.h"
#include "study/task_rule.h"

[[nodiscard]] bool measure_scores(Study *study, const Fidelity *fidelity, Scores *scores);

// In the spec's fidelity, and in the true one if that differs. A study that was given its splits
// also fits the task rule.
[[nodiscard]] bool measure_as_built(Study *study, Evaluation *evaluation);

// In the spec's fidelity, with `details`.
[[nodiscard]] bool measure_by_class(Study *study, Measurement *measurement);

// Fitted on the validation splits.
[[nodiscard]] bool measure_task_rule(Study *study, TaskRule *rule);

// Each of `data` names a task, and other data to score for it.
[[nodiscard]] bool measure_other_data(Arena *arena, Model *model, const Override *data, int count,
                                      Scores *scores);

#endif
