// The studies' results as JSON. Each value is held by the arena.
#ifndef ONN_STUDY_RESULT_JSON_H
#define ONN_STUDY_RESULT_JSON_H

#include "run/run.h"
#include "study/results.h"

[[nodiscard]] json_t *scores_to_json(Arena *arena, const Model *model, const Scores *scores);
// These two add the model's facts about its design.
[[nodiscard]] json_t *evaluation_to_json(Arena *arena, const Model *model,
                                         const Evaluation *evaluation);
[[nodiscard]] json_t *audit_to_json(Arena *arena, const Model *model, const Audit *audit);
[[nodiscard]] json_t *cost_to_json(Arena *arena, const Model *model,
                                   const CostComparison *comparison);
[[nodiscard]] json_t *training_to_json(Arena *arena, const TrainingResult *training);

// What is missing reads as zero.
Score score_from_json(const Objective *objective, const json_t *stored);
Scores scores_from_json(const Model *model, const Fidelity *fidelity, const json_t *stored);

#endif
