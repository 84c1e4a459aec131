#include "diffractive/respond.h"

#include "base/numeric.h"

#include "base/memory.h"
#include "base/team.h"
#include "diffractive/operator.h"

#include <omp.h>
#include <string.h>

enum { PASSES_BETWEEN_REPORTS = 8 };

// Leaves each input's power in `efficiency`.
static bool propagate_each(const Simulator *simulator, const Query *query, const char *activity) {
    const Model *model = &simulator->network->base;
    const Samples *samples = &query->samples;
    const int workers = simulator->engine->workers, tile = simulator->engine->tile,
              chunk = workers * tile * PASSES_BETWEEN_REPORTS;
    simulator_place(simulator, &samples->images);
    for (int start = 0; start < samples->count; start += chunk) {
        TRY(context_progress(model->context, activity, start, samples->count));
#pragma omp parallel for num_threads(workers) schedule(dynamic) if (workers > 1)
        for (int first = start; first < MIN(start + chunk, samples->count); first += tile) {
            if (!team_takes(model->context, first / tile))
                continue;
            const Workspace *own = &simulator->workspaces[omp_get_thread_num()];
            const int count = MIN(tile, samples->count - first);
            for (int i = 0; i < count; i++)
                query->efficiency[first + i] = (float)input_encode(
                    &own->inputs[i], &samples->images, sample_image(samples, first + i));
            simulator_forward(simulator, omp_get_thread_num(), query->task, count);
            for (int i = 0; i < count * model->output_count; i++)
                query->readings[(size_t)first * model->output_count + i] = (float)own->readings[i];
        }
    }
    return true;
}

static bool share_operator(const Model *model, const Query *a, const Query *b) {
    const int *first = a->samples.images.size, *second = b->samples.images.size;
    return (a->task == b->task || model->outputs_ignore_task) && first[0] == second[0] &&
           first[1] == second[1];
}

// Gathers the team's answers, and turns input powers into efficiencies.
static void finish_query(const Model *model, const Query *query) {
    team_sum(model->context, query->readings, (size_t)query->samples.count * model->output_count);
    team_sum(model->context, query->efficiency, (size_t)query->samples.count);
    for (size_t i = 0; i < (size_t)query->samples.count; i++) {
        double total = 0;
        for (int detector = 0; detector < model->output_count; detector++)
            total += query->readings[i * model->output_count + detector];
        query->efficiency[i] = query->efficiency[i] > 0 ? (float)(total / query->efficiency[i]) : 0;
    }
}

bool network_respond(Model *model, const View *view, const Query *queries, int count) {
    Network *network = (Network *)model;
    SCOPED_ARENA(scratch, model->context);
    int most = 0;
    for (const Query *query = queries; query < queries + count; query++) {
        most = MAX(most, query->samples.count);
        memset(query->readings, 0, sizeof(float) * query->samples.count * model->output_count);
        memset(query->efficiency, 0, sizeof(float) * query->samples.count);
    }
    if (most == 0)
        return true;
    const RandomKey key = random_key(model->spec.train.seed, RANDOM_DEVICE_DRAW, view->draw);
    const Simulation simulation = {view, most, .bench = view->draw ? &key : nullptr};
    TRY(memory_check(model->context, simulator_bytes(network, simulation), view->name,
                     "use a smaller optics.grid or optics.oversample"));
    Simulator simulator;
    const char *activity = arena_format(&scratch, "scoring (%s)", view->name);
    bool *done = NEW(&scratch, bool, count);
    const Query **group = NEW(&scratch, const Query *, count);
    TRY(activity && done && group && simulator_create(&scratch, network, simulation, &simulator));
    masks_load(&simulator.masks, simulator.engine, key);
    for (int first = 0; first < count; first++) {
        int members = 0;
        double samples = 0;
        for (int i = first; i < count; i++)
            if (!done[i] && share_operator(model, &queries[first], &queries[i])) {
                done[i] = true;
                group[members++] = &queries[i];
                samples += queries[i].samples.count;
            }
        if (members > 0 && operator_pays(&simulator, &queries[first].samples.images, samples))
            TRY(operator_respond(&simulator, group, members, activity));
        else
            for (int i = 0; i < members; i++)
                TRY(propagate_each(&simulator, group[i], activity));
        finish_query(model, &queries[first]);
    }
    return engine_check(simulator.engine);
}
