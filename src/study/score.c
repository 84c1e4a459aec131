#include "study/score.h"

#include <math.h>

bool query_create(Arena *arena, const Model *model, int task, Samples samples, Query *query) {
    *query = (Query){.task = task,
                     .samples = samples,
                     .readings = NEW(arena, float, (size_t)samples.count * model->output_count),
                     .efficiency = NEW(arena, float, samples.count)};
    return query->readings && query->efficiency;
}

bool queries_answer(Model *model, const Fidelity *fidelity, const Query *queries, int count) {
    TRY(model->ops->respond(model, fidelity, queries, count));
    for (const Query *query = queries; query < queries + count; query++)
        for (size_t i = 0; i < (size_t)query->samples.count * model->output_count; i++)
            if (!isfinite(query->readings[i]))
                return FAIL(model->context, "the model gives a reading that is not finite");
    return true;
}
