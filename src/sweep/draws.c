// The light is simulated once for each draw of the optics. Points that differ only in the
// readout's noise share it.
#include "sweep/draws.h"

#include "study/score.h"
#include "sweep/statistics.h"

typedef struct {
    int point;
    Noise noise;
    bool random; // in its readout
    Spread tasks[MAX_TASKS], all;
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
    TRY(spec && (group->members = NEW(arena, Member, count)));
    *spec = group->model->spec;
    for (int point = leader; group->member_count < count; point++) {
        if (grid_leader(grid, point, EFFECT_OPTICS) != leader)
            continue;
        TRY(grid_apply(arena->context, grid, point, EFFECT_READOUT, spec));
        group->members[group->member_count++] =
            (Member){point, spec->noise, .random = spec_is_random(spec, EFFECT_READOUT)};
    }
    return true;
}

static void read_member(const Group *group, Member *member, int draw) {
    const Model *model = group->model;
    bool all_pass = true;
    for (int task = 0; task < model->spec.task_count; task++) {
        const Query *query = &group->clean[task];
        if (model->ops->read_out) {
            model->ops->read_out(model, &member->noise, draw, query, group->noisy[task].readings);
            query = &group->noisy[task];
        }
        const double accuracy = query_score(model, query).accuracy;
        const bool passes = accuracy >= group->job->above[task] - 1e-12;
        spread_add(&member->tasks[task], accuracy, passes);
        all_pass &= passes;
    }
    spread_add(&member->all, 0, all_pass);
}

static json_t *describe_member(const Group *group, const Member *member, bool random) {
    const Spec *spec = &group->model->spec;
    json_t *tasks = json_object();
    for (int task = 0; task < spec->task_count; task++) {
        json_t *own = spread_describe(&member->tasks[task], random);
        json_object_set_new(own, "above", json_real(group->job->above[task]));
        json_object_set_new(tasks, spec->tasks[task].name, own);
    }
    json_t *result =
        json_pack("{s:o, s:o, s:i}", "set", grid_describe(group->job->grid, member->point), "tasks",
                  tasks, "draws", member->all.count);
    json_object_update_new(result, yield_describe(&member->all, random));
    return result;
}

typedef struct {
    ProgressCallback callback;
    void *user;
    int64_t done, total;
} Meter;

// One bar for the whole sweep, whatever part of it is reporting.
static int report_as_sweep(void *user, const char *activity, int64_t done, int64_t total,
                           const char *note) {
    (void)activity;
    (void)done;
    (void)total;
    const Meter *meter = user;
    return meter->callback &&
           meter->callback(meter->user, "sweeping", meter->done, meter->total, note);
}

static bool draw_group(Group *group, Meter *meter) {
    DrawJob *job = group->job;
    Model *model = group->model;
    const bool random = spec_is_random(&model->spec, EFFECT_OPTICS);
    View view = model->view;
    for (int draw = 1; draw <= job->draws; draw++) {
        view.draw = draw;
        if (random || draw == 1)
            TRY(queries_answer(model, &view, group->clean, model->spec.task_count));
        for (Member *member = group->members; member < group->members + group->member_count;
             member++) {
            meter->done++;
            if (!random && !member->random && draw > 1)
                continue;
            TRY(context_progress(model->context, "", 0, 0));
            read_member(group, member, draw);
        }
    }
    for (const Member *member = group->members; member < group->members + group->member_count;
         member++)
        json_array_set_new(job->points, member->point,
                           describe_member(group, member, random || member->random));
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
    Group group = {job, .model = model_derive(&scratch, trained, spec)};
    TRY(group.model && list_members(&scratch, &group, leader));
    for (int task = 0; task < spec->task_count; task++)
        TRY(query_create(&scratch, group.model, task, samples[task], &group.clean[task]) &&
            query_create(&scratch, group.model, task, samples[task], &group.noisy[task]));
    Meter meter = {context->progress, context->progress_user,
                   (int64_t)job->points_done * job->draws,
                   (int64_t)job->grid->point_count * job->draws};
    context->progress = report_as_sweep;
    context->progress_user = &meter;
    const bool drawn = draw_group(&group, &meter);
    context->progress = meter.callback;
    context->progress_user = meter.user;
    return drawn;
}

bool draws_score(DrawJob *job, const Model *trained, int leader) {
    SCOPED_ARENA(scratch, trained->context);
    Samples samples[MAX_TASKS] = {0};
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
