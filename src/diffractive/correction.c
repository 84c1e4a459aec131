#include "diffractive/correction.h"

#include "diffractive/respond.h"

// Picks of one task are `tasks` apart, so pick i is number i / tasks of its task.
static bool list_queries(Arena *arena, const Model *model, const Splits *data, const Pick *picks,
                         int count, Query *queries) {
    const int tasks = model->spec.task_count, most = count / tasks + 1;
    int *chosen = NEW(arena, int, (size_t)tasks *most);
    TRY(chosen);
    for (int task = 0; task < tasks; task++) {
        queries[task] =
            (Query){task, data[task].train, NEW(arena, float, (size_t)most * model->output_count),
                    NEW(arena, float, most)};
        TRY(queries[task].readings && queries[task].efficiency);
        queries[task].samples.chosen = chosen + (size_t)task * most;
        queries[task].samples.count = 0;
    }
    for (const Pick *pick = picks; pick < picks + count; pick++)
        chosen[pick->task * most + queries[pick->task].samples.count++] =
            sample_image(&data[pick->task].train, pick->sample);
    return true;
}

float *correction_find(Arena *arena, Network *network, float *anchor, const Splits *data,
                       int64_t position, int count) {
    Model *model = &network->base;
    SCOPED_ARENA(scratch, model->context);
    const int tasks = model->spec.task_count;
    const size_t detectors = (size_t)model->output_count;
    BatchOrder *order = batch_order_create(&scratch, data, tasks, model->spec.train.seed);
    Pick *picks = NEW(&scratch, Pick, count);
    float *corrections = NEW(arena, float, count *detectors), *phases = model->state;
    Query *queries = NEW(&scratch, Query, tasks);
    TRY(queries && order && picks && corrections);
    batch_fill(order, position, count, picks);
    TRY(list_queries(&scratch, model, data, picks, count, queries));
    const View views[2] = {network_view(VIEW_SMOOTHED, 1), model->view};
    for (int view = 0; view < 2; view++) {
        model->state = anchor;
        const bool answered = network_respond(model, &views[view], queries, tasks);
        model->state = phases;
        TRY(answered);
        for (size_t i = 0; i < count * detectors; i++) {
            const size_t pick = i / detectors;
            corrections[i] =
                queries[picks[pick].task].readings[pick / tasks * detectors + i % detectors] -
                corrections[i];
        }
    }
    return corrections;
}
