#include "simulation/respond.h"

#include "base/numeric.h"
#include "base/ranks.h"
#include "simulation/operator.h"

#include <string.h>

enum { PASSES_BETWEEN_REPORTS = 8 };

// Leaves each input's power in `efficiency`.
static bool propagate_each(const Setup *setup, const Simulator *simulator, const Query *query,
                           const char *activity) {
    Context *context = setup->context;
    SCOPED_ARENA(scratch, context);
    const Samples *samples = &query->samples;
    const int chunk = simulator->engine->concurrency * PASSES_BETWEEN_REPORTS;
    const size_t detectors = (size_t)setup->detectors->count;
    Shot *shots = NEW(&scratch, Shot, chunk);
    Inputs inputs;
    Buffer readings;
    TRY(shots);
    TRY(inputs_create(&scratch, setup, &samples->images, true, &inputs));
    TRY(buffer_create(&scratch, chunk * detectors, sizeof(double), &readings));
    for (int first = 0; first < samples->count; first += chunk) {
        const int count = MIN(chunk, samples->count - first);
        TRY(context_progress(context, activity, first, samples->count));
        if (!rank_takes(context, first / chunk))
            continue;
        for (int i = 0; i < count; i++) {
            shots[i] =
                (Shot){.set = &inputs.device,
                       .index = sample_image(samples, first + i),
                       .route = plan_route(&simulator->plan, query->task, inputs.host.smooth)};
            query->efficiency[first + i] = (float)inputs_power(&inputs, shots[i].index, nullptr);
        }
        TRY(simulator_run(simulator,
                          &(Batch){.count = count, .shots = shots, .readings = readings.device}));
        buffer_download(context, &readings, count * detectors * sizeof(double));
        for (size_t i = 0; i < count * detectors; i++)
            query->readings[first * detectors + i] = (float)((const double *)readings.host)[i];
    }
    return true;
}

static void gather_answers(const Setup *setup, const Query *query) {
    const size_t detectors = (size_t)setup->detectors->count;
    ranks_sum(setup->context, query->readings, query->samples.count * detectors);
    ranks_sum(setup->context, query->efficiency, (size_t)query->samples.count);
    query_find_efficiencies(setup, query);
}

void query_find_efficiencies(const Setup *setup, const Query *query) {
    const size_t detectors = (size_t)setup->detectors->count;
    for (size_t i = 0; i < (size_t)query->samples.count; i++) {
        double total = 0;
        for (size_t detector = 0; detector < detectors; detector++)
            total += query->readings[i * detectors + detector];
        query->efficiency[i] = query->efficiency[i] > 0 ? (float)(total / query->efficiency[i]) : 0;
    }
}

static Simulator *prepare(Arena *arena, const Setup *setup, const Fidelity *fidelity,
                          const Query *queries, int count) {
    PlanRequest request = setup_request(setup, fidelity, 1);
    request.takes_flat = false;
    request.freedom = fidelity->draw ? noise_freedom(&setup->noise) : FREE_NOTHING;
    for (const Query *query = queries; query < queries + count; query++) {
        request.batch = MAX(request.batch, query->samples.count);
        *(query->samples.images.fields ? &request.takes_smooth : &request.takes_flat) |=
            query->samples.count > 0;
    }
    Simulator *simulator =
        simulator_create(arena, setup->bench, &request, fidelity->draw ? setup->cache : nullptr);
    Pose *poses = NEW(arena, Pose, setup->bench->element_count);
    TRY(simulator && poses);
    Conditions conditions = setup_conditions(setup);
    const RandomKey key = random_key(setup->seed, RANDOM_DEVICE_DRAW, fidelity->draw);
    if (fidelity->draw)
        bench_draw(setup->bench, &setup->noise, key, key, poses, &conditions);
    return simulator_set(simulator, &conditions) ? simulator : nullptr;
}

bool setup_respond(const Setup *setup, const Fidelity *fidelity, const Query *queries, int count) {
    SCOPED_ARENA(scratch, setup->context);
    bool any = false;
    for (const Query *query = queries; query < queries + count; query++) {
        any |= query->samples.count > 0;
        memset(query->readings, 0, sizeof(float) * query->samples.count * setup->detectors->count);
        memset(query->efficiency, 0, sizeof(float) * query->samples.count);
    }
    if (!any)
        return true;
    const char *activity = arena_format(&scratch, "scoring (%s)", fidelity->name);
    bool *done = NEW(&scratch, bool, count);
    const Query **group = NEW(&scratch, const Query *, count);
    TRY(activity && done && group);
    const Simulator *simulator = prepare(&scratch, setup, fidelity, queries, count);
    TRY(simulator);
    for (int first = 0; first < count; first++) {
        int members = 0;
        double samples = 0;
        for (int i = first; i < count; i++)
            if (!done[i] && queries[i].samples.count > 0 &&
                operator_is_shared(setup, queries[first].task, &queries[first].samples.images,
                                   queries[i].task, &queries[i].samples.images)) {
                done[i] = true;
                group[members++] = &queries[i];
                samples += queries[i].samples.count;
            }
        Inputs inputs;
        TRY(members == 0 ||
            inputs_create(&scratch, setup, &group[0]->samples.images, false, &inputs));
        if (members > 0 && operator_pays(simulator, &inputs, samples))
            TRY(operator_respond(setup, simulator, &inputs, group, members, activity));
        else
            for (int i = 0; i < members; i++)
                TRY(propagate_each(setup, simulator, group[i], activity));
        gather_answers(setup, &queries[first]);
    }
    return engine_check(simulator->engine);
}
