#include "sweep/sweep.h"

#include "base/numeric.h"
#include "base/ranks.h"
#include "formats/quantity.h"
#include "run/task_data.h"
#include "spec/describe.h"
#include "study/measure.h"
#include "sweep/draws.h"
#include "sweep/sweep_files.h"
#include "sweep/sweep_json.h"
#include "sweep/trained_runs.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DRAWS = 100000, MAX_DEVICES = 10000000, MAX_TRAININGS = 1000 };

typedef struct {
    SweepRequest request;
    const Spec *spec;
    Run *run;
    bool trains;
    Grid grid;
    TaskShape shapes[MAX_TASKS];
    DrawJob job;
    double above[MAX_TASKS];
    SweepResult result;
    int format;          // of the runs trained so far, or zero
    double *run_numbers; // for each point that leads a training; the ranks add them up
} Sweep;

static bool read_threshold(Context *context, const Figure *figure, char *text, double *threshold) {
    char *percent = strchr(text, '%');
    if (percent && !percent[1])
        *percent = '\0';
    TRY(number_parse(context, text, threshold));
    *threshold /= percent ? 100 : 1;
    if (figure->is_share && (*threshold < 0 || *threshold > 1))
        return REFUSE(context, "give %s %s as 0.95 or 95%%",
                      strchr("aeiou", figure->heading[0]) ? "an" : "a", figure->heading);
    return true;
}

static bool read_thresholds(Arena *arena, Sweep *sweep) {
    Context *context = arena->context;
    char *text = arena_format(arena, "%s", sweep->request.above);
    const SweptTask *tasks = sweep->result.tasks;
    const int task_count = sweep->result.task_count;
    int count = 0;
    TRY(text);
    for (; text && count < task_count; count++)
        TRY(read_threshold(context, tasks[count].figure, strsep(&text, ","), &sweep->above[count]));
    if (text || (count != 1 && count != task_count))
        return REFUSE(context, "give one %s, or one for each task", tasks[0].figure->heading);
    for (; count < task_count; count++)
        sweep->above[count] = sweep->above[0];
    return true;
}

// Builds every model that the sweep will need, so that a bad point is refused before any work.
static bool check_point(Context *context, Sweep *sweep, int point) {
    SCOPED_ARENA(scratch, context);
    const Grid *grid = &sweep->grid;
    Spec *spec = NEW(&scratch, Spec, 1);
    TRY(spec);
    *spec = *sweep->spec;
    TRY(grid_apply(context, grid, point, EFFECT_TRAINING, spec));
    if (sweep->trains && grid_leader(grid, point, EFFECT_TRAINING) == point)
        TRY(model_create(&scratch, spec, sweep->shapes, true));
    TRY(grid_apply(context, grid, point, EFFECT_OPTICS, spec));
    TRY(grid_apply(context, grid, point, EFFECT_READOUT, spec));
    if (grid_leader(grid, point, EFFECT_OPTICS) != point)
        return true;
    const Model *model = sweep->trains ? model_create(&scratch, spec, sweep->shapes, false)
                                       : model_derive(&scratch, sweep->run->model, spec);
    TRY(model);
    if (sweep->job.draws == AUTOMATIC)
        sweep->job.draws = model->usual_draws;
    for (int task = 0; task < sweep->result.task_count; task++)
        sweep->result.tasks[task] = (SweptTask){.name = sweep->spec->tasks[task].name,
                                                .figure = model_main_figure(model, task)};
    return true;
}

static bool plan(Arena *arena, Sweep *sweep) {
    Context *context = arena->context;
    const SweepRequest *request = &sweep->request;
    const Grid *grid = &sweep->grid;
    TRY(grid_read(arena, sweep->spec, request->varied, request->varied_count, &sweep->grid));
    if (request->draws != AUTOMATIC && (request->draws < 1 || request->draws > MAX_DRAWS ||
                                        (double)request->draws * grid->point_count > MAX_DEVICES))
        return REFUSE(context,
                      "the number of draws must be from 1 to %d, and at most %d over all points",
                      MAX_DRAWS, MAX_DEVICES);
    int trainings = 1;
    for (const Axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++) {
        sweep->trains |= axis->effect == EFFECT_TRAINING;
        trainings *= axis->effect == EFFECT_TRAINING ? axis->count : 1;
    }
    if (trainings > MAX_TRAININGS)
        return REFUSE(context, "the sweep would train %d runs; the limit is %d", trainings,
                      MAX_TRAININGS);
    Splits *splits = NEW(arena, Splits, MAX_TASKS);
    TRY(sweep->job.splits = splits);
    TRY(sweep->run ? task_data_for_model(arena, sweep->run->model, NEED_TEST, splits)
                   : task_data_load(arena, sweep->spec, NEED_ALL, splits, sweep->shapes));
    if (sweep->run)
        memcpy(sweep->shapes, sweep->run->model->shapes, sizeof sweep->shapes);
    for (int task = 0; task < sweep->spec->task_count; task++)
        sweep->result.data_checksum =
            samples_checksum(&splits[task].test, sweep->result.data_checksum);
    TRY(sweep->run_numbers = NEW(arena, double, grid->point_count));
    for (int point = 0; point < grid->point_count; point++)
        TRY(check_point(context, sweep, point));
    if (request->above && !read_thresholds(arena, sweep))
        return BLAME(context, "the %s for the yield", sweep->result.tasks[0].figure->heading);
    return (sweep->job.scores =
                NEW(arena, double,
                    (size_t)grid->point_count *(sweep->job.draws + 1) * sweep->job.tasks));
}

static const char *run_label(Arena *arena, const Grid *grid, int point) {
    const char *label = "run";
    for (int axis = 0; label && axis < grid->axis_count; axis++)
        if (grid->axes[axis].effect == EFFECT_TRAINING)
            label = arena_format(arena, "%s+%s=%s", label, grid->axes[axis].key,
                                 grid_value(grid, axis, point));
    return label;
}

// The run is scored on its own test split, which its training is sure to have left out.
static bool train_point(Arena *arena, Sweep *sweep, int point, Run *run) {
    Spec *spec = NEW(arena, Spec, 1);
    Splits *splits = NEW(arena, Splits, MAX_TASKS);
    const char *label = run_label(arena, &sweep->grid, point);
    uint32_t number;
    TRY(spec && splits && label);
    *spec = *sweep->spec;
    TRY(grid_apply(arena->context, &sweep->grid, point, EFFECT_TRAINING, spec));
    TRY(trained_run_get(arena, spec, sweep->request.folder, label, &sweep->format, run, &number));
    sweep->run_numbers[point] = number;
    sweep->job.splits = splits;
    return task_data_for_model(arena, run->model, NEED_TEST, splits);
}

static bool set_usual_thresholds(Arena *arena, Sweep *sweep, Run *run) {
    Study study = {.arena = arena, .run = run};
    Scores scores;
    TRY(measure_scores(&study, &run->model->fidelity, &scores));
    for (int task = 0; task < scores.count; task++)
        sweep->above[task] = yield_usual_threshold(sweep->result.tasks[task].figure,
                                                   score_main(scores.tasks[task].score));
    return true;
}

static bool score_run(Context *context, Sweep *sweep, int leader) {
    SCOPED_ARENA(scratch, context);
    Run trained, *run = sweep->trains ? &trained : sweep->run;
    TRY(!sweep->trains || train_point(&scratch, sweep, leader, &trained));
    DrawJob *job = &sweep->job;
    if (!sweep->request.above && job->rank == 0)
        TRY(set_usual_thresholds(&scratch, sweep, run));
    for (int point = leader; job->rank == 0 && point < sweep->grid.point_count; point++)
        if (grid_leader(&sweep->grid, point, EFFECT_TRAINING) == leader)
            memcpy(draws_at(job, point, job->draws), sweep->above, job->tasks * sizeof(double));
    return draws_score(job, run->model, leader);
}

// The ranks share out the runs to train, or else the draws. Each process does its share alone.
static bool score_points(Context *context, Sweep *sweep) {
    const Ranks *peers = context->ranks;
    const int rank = own_rank(context), ranks = rank_count(context),
              points = sweep->grid.point_count;
    sweep->job.rank = sweep->trains ? 0 : rank;
    sweep->job.ranks = sweep->trains ? 1 : ranks;
    context->ranks = nullptr;
    bool scored = true;
    for (int point = 0, runs = 0; scored && point < points; point++)
        if (grid_leader(&sweep->grid, point, EFFECT_TRAINING) == point &&
            (!sweep->trains || runs++ % ranks == rank))
            scored = score_run(context, sweep, point);
    context->ranks = peers;
    if (scored && peers) {
        peers->sum_doubles(sweep->job.scores,
                           (size_t)(draws_at(&sweep->job, points, 0) - sweep->job.scores));
        peers->sum_doubles(sweep->run_numbers, (size_t)points);
    }
    return scored;
}

static const char *trained_folder(Arena *arena, const Sweep *sweep, int point) {
    const char *label = run_label(arena, &sweep->grid, point);
    TRY(label);
    const int leader = grid_leader(&sweep->grid, point, EFFECT_TRAINING);
    return sweep_path(arena, sweep->request.folder, label, (uint32_t)sweep->run_numbers[leader]);
}

static bool summarise_points(Arena *arena, Sweep *sweep) {
    Context *context = arena->context;
    SweepResult *result = &sweep->result;
    Spec *spec = NEW(arena, Spec, 1);
    TRY(spec);
    *spec = *sweep->spec;
    result->point_count = sweep->grid.point_count;
    TRY(result->points = NEW(arena, SweepPoint, result->point_count));
    for (int index = 0; index < result->point_count; index++) {
        SweepPoint *point = &result->points[index];
        TRY(grid_apply(context, &sweep->grid, index, EFFECT_OPTICS, spec));
        TRY(grid_apply(context, &sweep->grid, index, EFFECT_READOUT, spec));
        TRY(point->values = json_hold(arena, grid_describe(&sweep->grid, index)));
        TRY(point->tasks = NEW(arena, TaskSpread, result->task_count));
        if (sweep->trains)
            TRY(point->run_folder = trained_folder(arena, sweep, index));
        const bool random =
            spec_is_random(spec, EFFECT_OPTICS) || spec_is_random(spec, EFFECT_READOUT);
        draws_summarise(&sweep->job, index, result->tasks, random, point);
    }
    return true;
}

// A mesh's tensors follow its table of gammas, which each rank reads for itself.
static bool agree_on_job(Context *context, const Sweep *sweep) {
    SCOPED_ARENA(scratch, context);
    const json_t *origin = sweep_to_json(&scratch, &sweep->result);
    TRY(origin);
    const SweepRequest *request = &sweep->request;
    const char *text = arena_adopt(&scratch, json_dumps(origin, 0), free);
    for (int i = 0; text && i < request->varied_count; i++)
        text = arena_format(&scratch, "%s %s=%s", text, request->varied[i].key,
                            request->varied[i].value);
    TRY(text);
    TRY(text = arena_format(&scratch, "%s %d %s %s %d %u", text, request->draws,
                            request->above ? request->above : "", request->folder,
                            (int)context->device, sweep->run ? sweep->run->tensor_checksum : 0));
    return ranks_agree(context, text, "their command, run, data or options");
}

static bool save(Arena *arena, Sweep *sweep) {
    const SweepRequest *request = &sweep->request;
    const char *label = "";
    for (int i = 0; i < request->varied_count; i++)
        TRY(label = arena_format(arena, "%s%s%s", label, i ? "+" : "", request->varied[i].key));
    return sweep_files_write(arena, sweep->run, request->folder, label, &sweep->result);
}

json_t *sweep(Arena *arena, const Spec *spec, Run *run, SweepRequest request) {
    Context *context = arena->context;
    const bool folder_chosen = request.folder;
    TRY(folder_chosen || run ||
        REFUSE(context, "a sweep of a spec trains runs; name their folder with --out"));
    TRY(folder_chosen || (request.folder = run_path(arena, run, SWEEPS_FOLDER)));
    Sweep work = {.request = request, .spec = spec, .run = run, .trains = !run};
    work.job = (DrawJob){.grid = &work.grid, .draws = request.draws, .tasks = spec->task_count};
    work.result = (SweepResult){.tensor_checksum = run ? run->stored_tensor_checksum : 0,
                                .has_data_checksum = true,
                                .task_count = spec->task_count};
    TRY(plan(arena, &work));
    TRY(work.result.set = spec_describe_set(arena, spec));
    TRY(work.result.keys = spec_describe(arena, spec));
    TRY(agree_on_job(context, &work));
    TRY(!folder_chosen || folder_create(context, request.folder));
    TRY(score_points(context, &work));
    TRY(summarise_points(arena, &work));
    // The result stands even where it cannot be stored, as in a read-only run.
    if (rank_leads(context) && !save(arena, &work)) {
        TRY(!folder_chosen);
        context_note(context, "the sweep was not saved: %s", context->message);
    }
    return sweep_to_json(arena, &work.result);
}
