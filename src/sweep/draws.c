// The light is simulated once for each draw of the optics. Points that differ only in the
// readout's noise share it.
#include "sweep/draws.h"

#include "study/score.h"

typedef struct {
    int point;
    Noise noise;
    bool random; // in its readout
} Member;

typedef struct {
    DrawJob *job;
    Model *model;
    Query clean[MAX_TASKS], noisy[MAX_TASKS];
    Member *members;
    int member_count;
} Group;

static bool list_members(Arena *arena, Group *group, int leader) {
    const Grid *grid = group->job->grid;
    Spec *spec = NEW(arena, Spec, 1);
    int count = 1;
    for (int axis = 0; axis < grid->axis_count; axis++)
        count *= grid->axes[axis].effect == EFFECT_READOUT ? grid->axes[axis].count : 1;
    TRY(spec);
    TRY(group->members = NEW(arena, Member, count));
    *spec = group->model->spec;
    for (int point = leader; group->member_count < count; point++) {
        if (grid_leader(grid, point, EFFECT_OPTICS) != leader)
            continue;
        TRY(grid_apply(arena->context, grid, point, EFFECT_READOUT, spec));
        group->members[group->member_count++] = (Member){
            .point = point, .noise = spec->noise, .random = spec_is_random(spec, EFFECT_READOUT)};
    }
    return true;
}

static void read_member(const Group *group, const Member *member, int draw) {
    const Model *model = group->model;
    for (int task = 0; task < model->spec.task_count; task++) {
        const Query *query = &group->clean[task];
        if (model->ops->read_out) {
            model->ops->read_out(model, &member->noise, draw, query, group->noisy[task].readings);
            query = &group->noisy[task];
        }
        draws_at(group->job, member->point, draw - 1)[task] = score_main(query_score(model, query));
    }
}

void draws_summarise(const DrawJob *job, int index, const SweptTask *tasks, bool random,
                     SweepPoint *point) {
    const double *thresholds = draws_at(job, index, job->draws);
    Spread spreads[MAX_TASKS] = {};
    int passes[MAX_TASKS] = {}, passes_in_all = 0;
    point->draws = random ? job->draws : 1;
    for (int draw = 0; draw < point->draws; draw++) {
        bool all_pass = true;
        for (int task = 0; task < job->tasks; task++) {
            const double value = draws_at(job, index, draw)[task];
            const bool passed = yield_passes(tasks[task].figure, value, thresholds[task]);
            spread_add(&spreads[task], value);
            passes[task] += passed;
            all_pass &= passed;
        }
        passes_in_all += all_pass;
    }
    for (int task = 0; task < job->tasks; task++)
        point->tasks[task] =
            (TaskSpread){.summary = spread_summarise(&spreads[task], tasks[task].figure, random),
                         .threshold = thresholds[task],
                         .yield = yield_estimate(passes[task], point->draws, random)};
    point->yield = yield_estimate(passes_in_all, point->draws, random);
}

typedef struct {
    ProgressCallback callback;
    void *user;
    int64_t done, total;
} Meter;

// One bar for the whole sweep, whatever part of it is reporting.
static int report_as_sweep(void *user, const char *, int64_t, int64_t, const char *note) {
    const Meter *meter = user;
    return meter->callback &&
           meter->callback(meter->user, "sweeping", meter->done, meter->total, note);
}

static bool draw_group(Group *group, Meter *meter) {
    DrawJob *job = group->job;
    Model *model = group->model;
    const bool random = spec_is_random(&model->spec, EFFECT_OPTICS);
    Fidelity fidelity = model->fidelity;
    bool takes = false;
    for (fidelity.draw = 1; fidelity.draw <= job->draws;
         fidelity.draw++, meter->done += group->member_count) {
        const bool simulates = random || fidelity.draw == 1;
        takes = simulates ? job->pieces++ % job->ranks == job->rank : takes;
        if (takes && simulates)
            TRY(queries_answer(model, &fidelity, group->clean, job->tasks));
        for (const Member *member = group->members;
             takes && member < group->members + group->member_count; member++) {
            if (!simulates && !member->random)
                continue;
            TRY(context_progress(model->context, "", 0, 0));
            read_member(group, member, fidelity.draw);
        }
    }
    job->points_done += group->member_count;
    return true;
}

static bool score_group(DrawJob *job, const Model *trained, const Samples *samples, int leader) {
    Context *context = trained->context;
    SCOPED_ARENA(scratch, context);
    Spec *spec = NEW(&scratch, Spec, 1);
    TRY(spec);
    *spec = trained->spec;
    TRY(grid_apply(context, job->grid, leader, EFFECT_OPTICS, spec));
    Group group = {.job = job, .model = model_derive(&scratch, trained, spec)};
    TRY(group.model);
    TRY(list_members(&scratch, &group, leader));
    for (int task = 0; task < job->tasks; task++) {
        TRY(query_create(&scratch, group.model, task, samples[task], &group.clean[task]));
        TRY(query_create(&scratch, group.model, task, samples[task], &group.noisy[task]));
    }
    Meter meter = {.callback = context->progress,
                   .user = context->progress_user,
                   .done = (int64_t)job->points_done * job->draws,
                   .total = (int64_t)job->grid->point_count * job->draws};
    context->progress = report_as_sweep;
    context->progress_user = &meter;
    const bool drawn = draw_group(&group, &meter);
    context->progress = meter.callback;
    context->progress_user = meter.user;
    return drawn;
}

bool draws_score(DrawJob *job, const Model *trained, int leader) {
    SCOPED_ARENA(scratch, trained->context);
    Samples samples[MAX_TASKS] = {};
    for (int task = 0; task < trained->spec.task_count; task++) {
        samples[task] = job->splits[task].test;
        TRY(!trained->ops->prepare || trained->ops->prepare(trained, &scratch, &samples[task]));
    }
    for (int point = leader; point < job->grid->point_count; point++)
        if (grid_leader(job->grid, point, EFFECT_TRAINING) == leader &&
            grid_leader(job->grid, point, EFFECT_OPTICS) == point)
            TRY(score_group(job, trained, samples, point));
    return true;
}
