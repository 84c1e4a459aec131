// Scores of a run, as JSON.
#ifndef ONN_STUDY_EVALUATE_H
#define ONN_STUDY_EVALUATE_H

#include "run/run.h"

// Test scores in the spec's fidelity. Each of `data` names a task, and other data to score for it.
[[nodiscard]] json_t *evaluate(Arena *arena, Run *run, const Override *data, int data_count);
// The same with its true score, if that differs. `splits` are those that the run has just been
// trained on, or nullptr.
[[nodiscard]] json_t *evaluate_as_built(Arena *arena, Run *run, const Splits *splits);
// Test scores in every fidelity. Unless `thorough`, only kept ones are finer than the true
// fidelity.
[[nodiscard]] json_t *audit(Arena *arena, Run *run, bool thorough);

// An export of format 1 knows nothing of its data, so an imported model must repeat the manifest's
// `scores` before a split by position is trusted. Leaves the verdict in the model's shapes.
[[nodiscard]] bool evaluate_vouch_for_data(Model *model, const json_t *scores);

// For each task of few enough classes, in the spec's fidelity: its `confusion` counts,
// [class][decision], and the mean of its `readings`, [class][output].
[[nodiscard]] json_t *evaluate_by_class(Arena *arena, Run *run);
// The rule of `task_rule.h`, fitted on the validation splits.
[[nodiscard]] json_t *evaluate_task_rule(Arena *arena, Run *run);

#endif
