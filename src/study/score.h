// A model's answers on sets of samples, and their scores.
#ifndef ONN_STUDY_SCORE_H
#define ONN_STUDY_SCORE_H

#include "model/model.h"

[[nodiscard]] bool query_create(Arena *arena, const Model *model, int task, Samples samples,
                                Query *query);
// Refuses to go on with readings that are not finite.
[[nodiscard]] bool queries_answer(Model *model, const Fidelity *fidelity, const Query *queries,
                                  int count);

static inline Score query_score(const Model *model, const Query *query) {
    return objective_score(model->objectives[query->task], query);
}

static inline const float *query_readings(const Model *model, const Query *query, int sample) {
    return query->readings + (size_t)sample * model->output_count;
}

#endif
