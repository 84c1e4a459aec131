#include "sweep/sweep.h"

#include "base/numeric.h"
#include "base/team.h"
#include "run/task_data.h"
#include "spec/quantity.h"
#include "study/evaluate.h"
#include "sweep/draws.h"
#include "sweep/sweep_files.h"
#include "train/trainer.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

const char SWEEPS_FOLDER[] = "sweeps";

enum { MAX_DRAWS = 100000, MAX_DEVICES = 10000000, MAX_TRAININGS = 1000 };
constexpr double USUAL_LOSS = 0.01;

typedef struct {
    SweepRequest request;
    const Spec *spec;
    Run *run;
    bool trains;
    Grid grid;
    TaskShape shapes[MAX_TASKS];
    DrawJob job;
    double above[MAX_TASKS];
} Sweep;

static bool read_thresholds(Arena *arena, Sweep *sweep) {
    Context *context = arena->context;
    char *text = arena_format(arena, "%s", sweep->request.above);
    const int tasks = sweep->spec->task_count;
    double *above = sweep->above;
    int count = 0;
    TRY(text);
    for (; text && count < tasks; count++) {
        char *item = strsep(&text, ","), *percent = strchr(item, '%');
        if (percent && !percent[1])
            *percent = '\0';
        TRY(number_parse(context, item, &above[count]));
        above[count] /= percent ? 100 : 1;
        if (above[count] < 0 || above[count] > 1)
            return REFUSE(context, "give an accuracy as 0.95 or 95%%");
    }
    if (text || (count != 1 && count != tasks))
        return REFUSE(context, "give one accuracy, or one for each task");
    for (; count < tasks; count++)
        above[count] = above[0];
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
    TRY(grid_apply(context, grid, point, EFFECT_OPTICS, spec) &&
        grid_apply(context, grid, point, EFFECT_READOUT, spec));
    if (grid_leader(grid, point, EFFECT_OPTICS) != point)
        return true;
    const Model *model = sweep->trains ? model_create(&scratch, spec, sweep->shapes, false)
                                       : model_derive(&scratch, sweep->run->model, spec);
    TRY(model);
    if (sweep->job.draws == AUTOMATIC)
        sweep->job.draws = model->usual_draws;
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
    TRY(!request->above || read_thresholds(arena, sweep) ||
        BLAME(context, "the accuracy for the yield"));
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
    for (int point = 0; point < grid->point_count; point++)
        TRY(check_point(context, sweep, point));
    return (sweep->job.scores =
                NEW(arena, double,
                    (size_t)grid->point_count *(sweep->job.draws + 1) * sweep->job.tasks));
}

// Readable, and with a checksum of all that the content depends on.
static const char *path_for(Arena *arena, const char *folder, const char *label,
                            const char *identity) {
    char *name = label && identity ? arena_format(arena, "%.100s", label) : nullptr;
    TRY(name);
    for (char *letter = name; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) || strchr("._=+-", *letter) ? *letter : '_';
    return arena_format(arena, "%s/%s-%08lx", folder, name,
                        crc32_z(0, (const Bytef *)identity, strlen(identity)));
}

// Also leaves the spec to train in `spec`.
static const char *run_folder(Arena *arena, const Sweep *sweep, int point, Spec *spec) {
    const Grid *grid = &sweep->grid;
    *spec = *sweep->spec;
    TRY(grid_apply(arena->context, grid, point, EFFECT_TRAINING, spec));
    const char *label = "run";
    for (int axis = 0; label && axis < grid->axis_count; axis++)
        if (grid->axes[axis].effect == EFFECT_TRAINING)
            label = arena_format(arena, "%s+%s=%s", label, grid->axes[axis].key,
                                 grid_value(grid, axis, point));
    return path_for(arena, sweep->request.folder, label, spec_text(arena, spec, TEXT_PLAIN));
}

static bool train_point(Arena *arena, const Sweep *sweep, int point, Run *run) {
    Spec *spec = NEW(arena, Spec, 1);
    const char *folder = spec ? run_folder(arena, sweep, point, spec) : nullptr;
    TRY(folder);
    if (run_open(arena, folder, nullptr, 0, run))
        return true;
    context_note(arena->context, "training %s", folder);
    if (train(arena, spec, folder, START_RESUME))
        return run_open(arena, folder, nullptr, 0, run);
    if (arena->context->status == STATUS_INTERRUPTED)
        context_set_error(arena->context, STATUS_INTERRUPTED,
                          "interrupted; run the same sweep again to go on");
    return false;
}

static bool score_run(Context *context, Sweep *sweep, int leader) {
    SCOPED_ARENA(scratch, context);
    Run trained, *run = sweep->trains ? &trained : sweep->run;
    TRY(!sweep->trains || train_point(&scratch, sweep, leader, &trained));
    DrawJob *job = &sweep->job;
    if (!sweep->request.above && job->rank == 0) {
        const json_t *scores = json_object_get(evaluate(&scratch, run, nullptr, 0), "tasks");
        TRY(scores);
        for (int task = 0; task < job->tasks; task++)
            sweep->above[task] =
                fmax(0, json_number_at(json_object_get(scores, sweep->spec->tasks[task].name),
                                       "accuracy") -
                            USUAL_LOSS);
    }
    for (int point = leader; job->rank == 0 && point < sweep->grid.point_count; point++)
        if (grid_leader(&sweep->grid, point, EFFECT_TRAINING) == leader)
            memcpy(draws_at(job, point, job->draws), sweep->above, job->tasks * sizeof(double));
    return draws_score(job, run->model, leader);
}

// A team shares out the runs to train, or else the draws. Each process does its share alone.
static bool score_points(Context *context, Sweep *sweep) {
    const Team *team = context->team;
    const int rank = team_rank(context), ranks = team_size(context),
              points = sweep->grid.point_count;
    sweep->job.rank = sweep->trains ? 0 : rank;
    sweep->job.ranks = sweep->trains ? 1 : ranks;
    context->team = nullptr;
    bool scored = true;
    for (int point = 0, runs = 0; scored && point < points; point++)
        if (grid_leader(&sweep->grid, point, EFFECT_TRAINING) == point &&
            (!sweep->trains || runs++ % ranks == rank))
            scored = score_run(context, sweep, point);
    context->team = team;
    if (scored && team)
        team->sum_doubles(sweep->job.scores,
                          (size_t)(draws_at(&sweep->job, points, 0) - sweep->job.scores));
    return scored;
}

static bool describe_point(Context *context, const Sweep *sweep, int point, json_t *points) {
    SCOPED_ARENA(scratch, context);
    Spec *spec = NEW(&scratch, Spec, 1);
    TRY(spec);
    *spec = *sweep->spec;
    const char *folder = sweep->trains ? run_folder(&scratch, sweep, point, spec) : "";
    TRY(folder && grid_apply(context, &sweep->grid, point, EFFECT_OPTICS, spec) &&
        grid_apply(context, &sweep->grid, point, EFFECT_READOUT, spec));
    json_t *result = draws_describe(&sweep->job, point, spec);
    if (sweep->trains)
        json_object_set_new(result, "run", json_string(folder));
    return json_array_append_new(points, result) == 0 || FAIL(context, "out of memory");
}

static bool save(Arena *arena, const Sweep *sweep, json_t *result) {
    const SweepRequest *request = &sweep->request;
    const char *label = "", *identity = spec_text(arena, sweep->spec, TEXT_PLAIN);
    for (const Override *axis = request->varied;
         label && identity && axis < request->varied + request->varied_count; axis++) {
        label = arena_format(arena, "%s%s%s", label, *label ? "+" : "", axis->key);
        identity = arena_format(arena, "%s\n%s", identity, axis->value);
    }
    TRY(identity);
    identity =
        arena_format(arena, "%s\n%d %s %.0f", identity, sweep->job.draws,
                     request->above ? request->above : "", json_number_at(result, "tensors_crc32"));
    const char *stem = path_for(arena, request->folder, label, identity);
    return stem && folder_create(arena->context, request->folder) &&
           sweep_files_write(arena, stem, result);
}

json_t *sweep(Arena *arena, const Spec *spec, Run *run, SweepRequest request) {
    Context *context = arena->context;
    const bool folder_chosen = request.folder;
    TRY(folder_chosen || run ||
        REFUSE(context, "a sweep of a spec trains runs; name their folder with --out"));
    TRY(folder_chosen || (request.folder = run_path(arena, run, SWEEPS_FOLDER)));
    Sweep work = {request, spec, run, .trains = !run};
    work.job = (DrawJob){&work.grid, request.draws, .tasks = spec->task_count};
    json_t *points = json_hold(arena, json_array());
    TRY(points && plan(arena, &work) &&
        (!folder_chosen || folder_create(context, request.folder)) && score_points(context, &work));
    for (int point = 0; point < work.grid.point_count; point++)
        TRY(describe_point(context, &work, point, points));
    json_t *result =
        json_hold(arena, json_pack("{s:i, s:I, s:O}", "format", SWEEP_FORMAT, "tensors_crc32",
                                   (json_int_t)(run ? run->tensor_checksum : 0), "points", points));
    TRY(result);
    // The result stands even where it cannot be kept, as in a read-only run.
    if (team_leads(context) && !save(arena, &work, result)) {
        TRY(!folder_chosen);
        context_note(context, "the sweep was not saved: %s", context->message);
    }
    return result;
}
