// A model's answers on sets of samples, and their scores.
#ifndef ONN_STUDY_SCORE_H
#define ONN_STUDY_SCORE_H

#include "model/model.h"

typedef struct {
    int samples;
    double accuracy, efficiency;
} Score;

[[nodiscard]] bool query_create(Arena *arena, const Model *model, int task, Samples samples,
                                Query *query);
// Refuses to go on with readings that are not finite.
[[nodiscard]] bool queries_answer(Model *model, const View *view, const Query *queries, int count);
Score query_score(const Model *model, const Query *query);

static inline const float *query_readings(const Model *model, const Query *query, int sample) {
    return query->readings + (size_t)sample * model->output_count;
}

#endif
