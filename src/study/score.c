#include "study/score.h"

#include <math.h>

bool query_create(Arena *arena, const Model *model, int task, Samples samples, Query *query) {
    *query = (Query){task, samples, NEW(arena, float, (size_t)samples.count * model->output_count),
                     NEW(arena, float, samples.count)};
    return query->readings && query->efficiency;
}

bool queries_answer(Model *model, const View *view, const Query *queries, int count) {
    TRY(model->ops->respond(model, view, queries, count));
    for (const Query *query = queries; query < queries + count; query++)
        for (size_t i = 0; i < (size_t)query->samples.count * model->output_count; i++)
            if (!isfinite(query->readings[i]))
                return FAIL(model->context, "the model gives a reading that is not finite");
    return true;
}

Score query_score(const Model *model, const Query *query) {
    Score score = {.samples = query->samples.count};
    for (int i = 0; i < score.samples; i++) {
        score.accuracy += model->ops->decide(model, query->task, query_readings(model, query, i)) ==
                          sample_label(&query->samples, i);
        score.efficiency += query->efficiency[i];
    }
    score.accuracy /= fmax(1, score.samples);
    score.efficiency /= fmax(1, score.samples);
    return score;
}
