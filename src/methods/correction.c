#include "methods/correction.h"

#include "simulation/respond.h"

#include <limits.h>

// Picks of one task are `tasks` apart, so pick i is number i / tasks of its task.
static bool list_queries(Arena *arena, const Training *training, const Pick *picks, int count,
                         Query *queries) {
    const int tasks = training->task_count, most = count / tasks + 1;
    int *chosen = NEW(arena, int, (size_t)tasks *most);
    TRY(chosen);
    for (int task = 0; task < tasks; task++) {
        queries[task] = (Query){.task = task, .samples = training->data[task].train};
        TRY(queries[task].readings =
                NEW(arena, float, (size_t)most * training->setup.detectors->count));
        TRY(queries[task].efficiency = NEW(arena, float, most));
        queries[task].samples.chosen = chosen + (size_t)task * most;
        queries[task].samples.count = 0;
    }
    for (const Pick *pick = picks; pick < picks + count; pick++)
        chosen[pick->task * most + queries[pick->task].samples.count++] =
            sample_image(&training->data[pick->task].train, pick->sample);
    return true;
}

float *correction_find(Arena *arena, const Training *training) {
    SCOPED_ARENA(scratch, arena->context);
    TRY(training->steps * training->batch <= INT_MAX ||
        REFUSE(arena->context,
               "too many samples to correct; lower train.epochs or train.fine_share"));
    const int tasks = training->task_count, count = (int)training->steps * training->batch;
    const size_t detectors = (size_t)training->setup.detectors->count;
    Setup anchored = training->setup;
    anchored.phases = training->anchor;
    BatchOrder *order = batch_order_create(&scratch, training->data, tasks, anchored.seed);
    Pick *picks = NEW(&scratch, Pick, count);
    float *corrections = NEW(arena, float, count *detectors);
    Query *queries = NEW(&scratch, Query, tasks);
    TRY(queries && order && picks && corrections);
    batch_fill(order, training->first_step * training->batch, count, picks);
    TRY(list_queries(&scratch, training, picks, count, queries));
    for (int fine = 0; fine < 2; fine++) {
        TRY(setup_respond(&anchored, fine ? training->corrected_to : &training->fidelity, queries,
                          tasks));
        for (size_t i = 0; i < count * detectors; i++) {
            const size_t pick = i / detectors;
            corrections[i] =
                queries[picks[pick].task].readings[pick / tasks * detectors + i % detectors] -
                corrections[i];
        }
    }
    return corrections;
}
