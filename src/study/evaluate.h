// The studies as the public calls and exports' manifests have them, in JSON.
#ifndef ONN_STUDY_EVALUATE_H
#define ONN_STUDY_EVALUATE_H

#include "study/cost.h"

// Test scores in the spec's fidelity. Each of `data` names a task, and other data to score for it.
[[nodiscard]] json_t *evaluate(Arena *arena, Run *run, const Override *data, int data_count);
// The same with its true score, if that differs. `splits` are the run's, or nullptr to read them.
[[nodiscard]] json_t *evaluate_as_built(Arena *arena, Run *run, const Splits *splits);
// See `audit_measure` and `cost_measure`.
[[nodiscard]] json_t *audit(Arena *arena, Run *run, bool thorough);
[[nodiscard]] json_t *cost_compare(Arena *arena, Run *run, const char *const *baselines, int count,
                                   Prices prices);

// An export of format 1 knows nothing of its data, so an imported model must repeat the manifest's
// `scores` before a split by position is trusted. Leaves the verdict in the model's shapes.
[[nodiscard]] bool evaluate_vouch_for_data(Model *model, const json_t *scores);

#endif
