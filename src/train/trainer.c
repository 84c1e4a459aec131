#include "train/trainer.h"

#include "backend/cpu/kernel_set.h"
#include "base/numeric.h"
#include "base/ranks.h"
#include "hardware/panel.h"
#include "run/replacement.h"
#include "run/task_data.h"
#include "spec/describe.h"
#include "study/evaluate.h"
#include "train/history.h"
#include "train/origin.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr double SECONDS_BETWEEN_CHECKPOINTS = 20;
constexpr double LEAST_SECONDS_BETWEEN_CHECKPOINTS = 0.5;
enum { WARM_UP_STEPS = 100, PARAMETERS_A_THREAD = 1 << 15, TOTALS = 1 + 3 * MAX_TASKS };

typedef struct {
    Run run;
    Splits splits[MAX_TASKS];
    TrainingStage stages[MAX_TRAINING_STAGES];
    int stage_count;
    int64_t steps_an_epoch, total_steps;
    TrainingState state;
    BatchOrder *order;
    Pick *picks;
    float *gradient;
    double checkpoint_time;
    bool finished; // before this command began, so its files are left alone
} Trainer;

static bool save_progress(Trainer *trainer) {
    TRY(!rank_leads(trainer->run.model->context) ||
        (checkpoint_write(&trainer->run, &trainer->state) &&
         history_write(&trainer->run, &trainer->state)));
    trainer->checkpoint_time = omp_get_wtime();
    return true;
}

static double learning_rate(const Trainer *trainer, const TrainingStage *stage, int64_t in_stage) {
    const double part = (double)in_stage / (double)stage->steps;
    const double warm_up = fmin(WARM_UP_STEPS, 1 + (double)trainer->total_steps / 20);
    return (stage->first_rate + (stage->last_rate - stage->first_rate) * part) *
           fmin(1, (double)trainer->state.counters.optimiser_step / warm_up);
}

static bool update_parameters(Trainer *trainer, const TrainingStage *stage, int64_t in_stage) {
    const Model *model = trainer->run.model;
    TrainingState *state = &trainer->state;
    const int64_t count = ++state->counters.optimiser_step;
    const AdamStep step = adam_step(learning_rate(trainer, stage, in_stage), count);
    const int parts =
        (int)MIN((size_t)model->context->threads, 1 + stage->parameter_count / PARAMETERS_A_THREAD);
    bool finite = true;
#pragma omp parallel for num_threads(model->context->threads) reduction(&& : finite) if (parts > 1)
    for (int part = 0; part < parts; part++) {
        const size_t first =
            stage->first_parameter + share_start(stage->parameter_count, part, parts);
        const size_t end =
            stage->first_parameter + share_start(stage->parameter_count, part + 1, parts);
        finite = kernel_set(model->context)
                     ->adam(&step, end - first, trainer->gradient + first, state->mean + first,
                            state->mean_square + first, model->state + first) &&
                 finite;
    }
    return finite;
}

// The loss and the tallies ride behind the gradient, so that a step needs one all-reduce.
static double sum_over_ranks(Trainer *trainer, const TrainingStage *stage, double loss,
                             const Tally *tallies) {
    const Model *model = trainer->run.model;
    float *gradient = trainer->gradient + stage->first_parameter,
          *totals = gradient + stage->parameter_count, *next = totals;
    const int tasks = model->spec.task_count;
    *next++ = (float)loss;
    for (int task = 0; task < tasks; task++) {
        *next++ = (float)tallies[task].samples;
        *next++ = (float)tallies[task].merit;
        *next++ = (float)tallies[task].loss;
    }
    ranks_sum(model->context, gradient, (size_t)(next - gradient));
    next = totals + 1;
    for (Tally *tally = trainer->state.tallies; tally < trainer->state.tallies + tasks; tally++) {
        tally->samples += *next++;
        tally->merit += *next++;
        tally->loss += *next++;
    }
    return *totals;
}

static bool take_step(Trainer *trainer, const TrainingStage *stage, int64_t in_stage) {
    Model *model = trainer->run.model;
    TrainingState *state = &trainer->state;
    const double start = omp_get_wtime();
    const int batch = model->spec.train.batch, rank = own_rank(model->context),
              ranks = rank_count(model->context);
    const Step step = {state->counters.step,
                       in_stage,
                       batch,
                       trainer->picks,
                       (int)share_start(batch, rank, ranks),
                       (int)share_start(batch, rank + 1, ranks)};
    Tally tallies[MAX_TASKS] = {};
    batch_fill(trainer->order, step.index * step.count, step.count, trainer->picks);
    double loss;
    TRY(model->ops->gradient(model, &step, trainer->gradient, tallies, &loss));
    if (!isfinite(sum_over_ranks(trainer, stage, loss, tallies)) ||
        !update_parameters(trainer, stage, in_stage))
        return FAIL(model->context,
                    "training diverged at step %lld; lower train.rate or the weights in the loss",
                    (long long)step.index);
    if (model->ops->after_update)
        model->ops->after_update(model, &step);
    state->counters.step++;
    state->seconds += omp_get_wtime() - start;
    return true;
}

// Tallies that are left at the end of an epoch mean that its row is still owed, which also holds
// after an interruption in the middle of the validation.
static bool close_epoch(Trainer *trainer, const TrainingStage *stage, bool stage_ends) {
    const int64_t step = trainer->state.counters.step;
    double seen = 0;
    for (int task = 0; task < MAX_TASKS; task++)
        seen += trainer->state.tallies[task].samples;
    const bool row_owed =
        seen > 0 && (step % trainer->steps_an_epoch == 0 || (stage_ends && !stage->continues));
    if (row_owed)
        TRY(history_add_row(&trainer->run, trainer->splits, &stage->fidelity,
                            (double)step / (double)trainer->steps_an_epoch, &trainer->state));
    const double wait = row_owed ? LEAST_SECONDS_BETWEEN_CHECKPOINTS : SECONDS_BETWEEN_CHECKPOINTS;
    return omp_get_wtime() - trainer->checkpoint_time < wait || save_progress(trainer);
}

// `first` is the step at which the stage starts.
static bool run_stage(Trainer *trainer, int index, int64_t first) {
    Model *model = trainer->run.model;
    TrainingState *state = &trainer->state;
    const TrainingStage *stage = &trainer->stages[index];
    const int64_t end = first + stage->steps;
    SCOPED_ARENA(arena, model->context);
    if (stage->steps == 0 || state->counters.step > end)
        return true;
    const bool resumed = state->counters.step > first;
    const char *activity = arena_format(&arena, "training (%s)", stage->fidelity.name);
    const double start = omp_get_wtime();
    TRY(activity && model->ops->begin_stage(model, &arena, index, trainer->splits, resumed));

    state->seconds += omp_get_wtime() - start;
    if (!resumed && stage->fresh_optimiser) {
        state->counters.optimiser_step = 0;
        memset(state->mean, 0, model->parameter_count * sizeof(float));
        memset(state->mean_square, 0, model->parameter_count * sizeof(float));
    }
    TRY(!resumed || close_epoch(trainer, stage, state->counters.step == end));
    const int batch = model->spec.train.batch;
    while (state->counters.step < end) {
        TRY(take_step(trainer, stage, state->counters.step - first));
        TRY(context_progress(model->context, activity, (state->counters.step - first) * batch,
                             stage->steps * batch));
        TRY(close_epoch(trainer, stage, state->counters.step == end));
    }
    return true;
}

static bool run_stages(Trainer *trainer) {
    Context *context = trainer->run.model->context;
    int64_t first = 0;
    for (int i = 0; i < trainer->stage_count; first += trainer->stages[i++].steps)
        if (!run_stage(trainer, i, first))
            return context->status == STATUS_INTERRUPTED && save_progress(trainer) &&
                   BLAME(context, "stopped at step %lld of %lld; go on with --resume",
                         (long long)trainer->state.counters.step, (long long)trainer->total_steps);
    return save_progress(trainer);
}

static bool prepare(Arena *arena, Trainer *trainer) {
    const Model *model = trainer->run.model;
    const Spec *spec = &model->spec;
    TrainingState *state = &trainer->state;
    trainer->steps_an_epoch =
        batch_steps_an_epoch(trainer->splits, spec->task_count, spec->train.batch);
    trainer->stage_count = model->ops->plan(model, trainer->steps_an_epoch, trainer->stages);
    for (int i = 0; i < trainer->stage_count; i++)
        trainer->total_steps += trainer->stages[i].steps;
    uint32_t checksum = 0;
    for (int task = 0; task < spec->task_count; task++)
        checksum = samples_checksum(&trainer->splits[task].train, checksum);
    state->counters = (Counters){.data_checksum = checksum, .threads = model->context->threads};
    for (int task = 0; task < spec->task_count && model->ops->prepare; task++) {
        TRY(model->ops->prepare(model, arena, &trainer->splits[task].train));
        TRY(model->ops->prepare(model, arena, &trainer->splits[task].validation));
    }
    TRY(model->state_count <= INT_MAX ||
        REFUSE(arena->context, "the limit is %d parameters", INT_MAX));
    TRY(trainer->order =
            batch_order_create(arena, trainer->splits, spec->task_count, spec->train.seed));
    TRY(trainer->picks = NEW(arena, Pick, spec->train.batch));
    TRY(trainer->gradient = NEW(arena, float, model->parameter_count + TOTALS));
    TRY(state->mean = NEW(arena, float, model->parameter_count));
    TRY(state->mean_square = NEW(arena, float, model->parameter_count));
    TRY(state->origin = origin_describe(arena, model));
    return (state->history = json_hold(arena, json_array()));
}

static bool read_checkpoint(Trainer *trainer, StartMode mode) {
    Context *context = trainer->run.model->context;
    const Counters now = trainer->state.counters, *then = &trainer->state.counters;
    json_t *origin = trainer->state.origin;
    TRY(checkpoint_read(&trainer->run, &trainer->state));
    TRY(origin_check(context, trainer->state.origin, origin, mode) ||
        BLAME(context, "cannot resume %s", trainer->run.folder));
    if (then->data_checksum != now.data_checksum || then->step < 0 ||
        then->step > trainer->total_steps)
        return REFUSE(context,
                      "cannot resume %s: its checkpoint was made with other data or another spec",
                      trainer->run.folder);
    return true;
}

static void take_checkpoints_threads(Trainer *trainer) {
    Context *context = trainer->run.model->context;
    const Counters *then = &trainer->state.counters;
    if (!context->threads_chosen && then->threads >= 1 && then->threads < context->threads)
        context->threads = (int)then->threads;
    context_note(context, "resuming at step %lld of %lld%s", (long long)then->step,
                 (long long)trainer->total_steps,
                 then->threads == context->threads
                     ? ""
                     : ", with another number of threads, so the last bits will differ");
    trainer->state.counters.threads = context->threads;
}

static bool start_from_earlier(Model *model) {
    SCOPED_ARENA(scratch, model->context);
    Run earlier;
    return (run_open(&scratch, model->spec.train.from, nullptr, 0, &earlier) &&
            (earlier.model->ops == model->ops ||
             REFUSE(model->context, "it is another kind of model")) &&
            model->ops->start_from(model, earlier.model)) ||
           (spec_blame(model->context, &model->spec, "train.from"), false);
}

// The stored model may have been edited since, so it is the one to score.
static bool open_finished(Arena *arena, Trainer *trainer) {
    Run finished;
    TRY(run_open(arena, trainer->run.folder, nullptr, 0, &finished));
    trainer->run = finished;
    context_note(arena->context, "%s is already finished, and stays as it is", finished.folder);
    return true;
}

static bool take_folder(Arena *arena, Trainer *trainer, StartMode mode) {
    Run *run = &trainer->run;
    const Spec *spec = &run->model->spec;
    const bool starts = mode == START_NEW || mode == START_OVERWRITE;
    TRY(!starts || !*spec->train.from || start_from_earlier(run->model));
    TRY(run->folder = claim_folder(arena, run->folder, mode, spec));
    if (!folder_holds(run->folder, CHECKPOINT_FILE)) {
        TRY(starts || !*spec->train.from || start_from_earlier(run->model));
        TRY(folder_write_spec(arena->context, run->folder, spec));
        return save_progress(trainer);
    }
    TRY(read_checkpoint(trainer, mode));
    trainer->finished = open_finished(arena, trainer);
    if (trainer->finished)
        return true;
    take_checkpoints_threads(trainer);
    return folder_write_spec(arena->context, run->folder, spec); // its data may have moved
}

// The other ranks need not see the leader's folder.
static void follow_leader(Trainer *trainer) {
    const Model *model = trainer->run.model;
    Context *context = model->context;
    TrainingState *state = &trainer->state;
    ranks_broadcast(context, &state->counters, sizeof state->counters);
    ranks_broadcast(context, state->tallies, sizeof state->tallies);
    ranks_broadcast(context, model->state, model->state_count * sizeof(float));
    ranks_broadcast(context, state->mean, model->parameter_count * sizeof(float));
    ranks_broadcast(context, state->mean_square, model->parameter_count * sizeof(float));
}

// A model that is already there did not open. It may be one that was edited, so it is not lost.
static bool store_model(Run *run) {
    SCOPED_ARENA(scratch, run->arena->context);
    const char *path = run_path(&scratch, run, MODEL_FILE), *copy = nullptr;
    TRY(path);
    if (rank_leads(scratch.context) && path_exists(path))
        TRY(copy = file_keep_copy(&scratch, path));
    TRY(run_store_model(run));
    if (copy && files_are_equal(copy, path))
        unlink(copy);
    else if (copy)
        context_note(scratch.context, "%s is rebuilt, and what it held is kept as %s", path, copy);
    return true;
}

static json_t *finish_training(Arena *arena, Trainer *trainer) {
    Run *run = &trainer->run;
    follow_leader(trainer);
    trainer->checkpoint_time = omp_get_wtime();
    TRY(run_stages(trainer));
    TRY(!run->model->ops->finish || run->model->ops->finish(run->model));
    TRY(store_model(run));
    return evaluate_as_built(arena, run, trainer->splits);
}

// Only the first rank has the run, so the others get no scores.
static json_t *score_finished(Arena *arena, Trainer *trainer) {
    Context *context = arena->context;
    if (!rank_leads(context))
        return json_hold(arena, json_object());
    const Ranks *ranks = context->ranks;
    context->ranks = nullptr;
    json_t *result = evaluate_as_built(arena, &trainer->run, nullptr);
    context->ranks = ranks;
    return result;
}

static bool agree_on_arguments(Context *context, const Spec *spec, const char *folder,
                               StartMode mode) {
    SCOPED_ARENA(scratch, context);
    json_t *keys = spec_describe(&scratch, spec);
    TRY(keys);
    const char *list = arena_adopt(&scratch, json_dumps(keys, 0), free);
    TRY(list);
    const char *text =
        arena_format(&scratch, "train %s %d %d %s", folder, (int)mode, (int)context->device, list);
    TRY(text);
    return ranks_agree(context, text, "their command, spec or options");
}

static bool agree_on_data(Context *context, const Trainer *trainer) {
    if (!context->ranks)
        return true;
    uint32_t checksum = (uint32_t)json_number_at(trainer->state.origin, "inputs");
    for (int task = 0; task < trainer->run.model->spec.task_count; task++)
        checksum = samples_checksum(&trainer->splits[task].test, checksum);
    char text[64];
    snprintf(text, sizeof text, "%lld %u", (long long)trainer->state.counters.data_checksum,
             checksum);
    return ranks_agree(context, text, "their data");
}

static json_t *train_and_score(Arena *arena, const Spec *asked, const char *folder,
                               StartMode mode) {
    Context *context = arena->context;
    const double start = omp_get_wtime();
    const bool leads = rank_leads(context);
    Trainer *trainer = NEW(arena, Trainer, 1);
    Spec *spec = NEW(arena, Spec, 1);
    TRY(trainer && spec);
    *spec = *asked;
    TRY(agree_on_arguments(context, spec, folder, mode));
    TRY(panel_check_before_training(context, spec));
    TRY(!leads || claim_check(context, folder, mode, spec));
    ranks_broadcast(context, &spec->format, sizeof spec->format);
    TaskShape shapes[MAX_TASKS];
    TRY(task_data_load(arena, spec, NEED_ALL, trainer->splits, shapes));
    Run *run = &trainer->run;
    *run = (Run){.arena = arena, .folder = folder};
    TRY(run->model = model_create(arena, spec, shapes, true));
    TRY(prepare(arena, trainer));
    TRY(agree_on_data(context, trainer));
    TRY(!leads || take_folder(arena, trainer, mode));
    ranks_broadcast(context, &trainer->finished, sizeof trainer->finished);
    json_t *result = (trainer->finished ? score_finished : finish_training)(arena, trainer);
    TRY(result);
    TRY(strcmp(run->folder, folder) == 0 || replacement_commit(context, folder));
    const double samples = (double)trainer->total_steps * spec->train.batch;
    json_object_set_new(result, "steps", json_integer(trainer->total_steps));
    json_object_set_new(
        result, "samples_per_second",
        json_real(trainer->state.seconds > 0 ? samples / trainer->state.seconds : 0));
    json_object_set_new(result, "seconds", json_real(omp_get_wtime() - start));
    json_object_set_new(result, "kernels",
                        json_string(arena->context->device == DEVICE_CUDA
                                        ? "cuda"
                                        : ISA_NAMES[arena->context->isa]));
    json_object_set_new(result, "ranks", json_integer(rank_count(arena->context)));
    return result;
}

json_t *train(Arena *arena, const Spec *spec, const char *folder, StartMode mode) {
    const int threads = arena->context->threads; // resuming may take the checkpoint's
    json_t *result = train_and_score(arena, spec, folder, mode);
    arena->context->threads = threads;
    return result;
}
