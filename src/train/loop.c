#include "train/loop.h"

#include "backend/cpu/kernel_set.h"
#include "base/numeric.h"
#include "base/ranks.h"
#include "train/history.h"

#include <omp.h>
#include <string.h>

constexpr double SECONDS_BETWEEN_CHECKPOINTS = 20;
constexpr double LEAST_SECONDS_BETWEEN_CHECKPOINTS = 0.5;
enum { WARM_UP_STEPS = 100, PARAMETERS_A_THREAD = 1 << 15, TOTALS = 1 + 3 * MAX_TASKS };

bool loop_save_progress(Trainer *trainer) {
    if (rank_leads(trainer->run.model->context)) {
        TRY(checkpoint_write(&trainer->run, &trainer->state));
        TRY(history_write(&trainer->run, &trainer->state));
    }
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
    const AdamStep step =
        adam_step(learning_rate(trainer, stage, in_stage), trainer->pace.decays, count);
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
    const int batch = trainer->pace.batch, rank = own_rank(model->context),
              ranks = rank_count(model->context);
    const Step step = {.index = state->counters.step,
                       .in_stage = in_stage,
                       .count = batch,
                       .picks = trainer->picks,
                       .first = (int)share_start(batch, rank, ranks),
                       .end = (int)share_start(batch, rank + 1, ranks)};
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
        seen > 0 && (step % trainer->pace.steps_an_epoch == 0 || (stage_ends && !stage->continues));
    if (row_owed)
        TRY(history_add_row(&trainer->run, trainer->splits, &stage->fidelity,
                            (double)step / (double)trainer->pace.steps_an_epoch, &trainer->state));
    const double wait = row_owed ? LEAST_SECONDS_BETWEEN_CHECKPOINTS : SECONDS_BETWEEN_CHECKPOINTS;
    return omp_get_wtime() - trainer->checkpoint_time < wait || loop_save_progress(trainer);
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
    TRY(activity);
    TRY(model->ops->begin_stage(model, &arena, index, trainer->splits, resumed));

    state->seconds += omp_get_wtime() - start;
    if (!resumed && stage->fresh_optimiser) {
        state->counters.optimiser_step = 0;
        memset(state->mean, 0, model->parameter_count * sizeof(float));
        memset(state->mean_square, 0, model->parameter_count * sizeof(float));
    }
    TRY(!resumed || close_epoch(trainer, stage, state->counters.step == end));
    const int batch = trainer->pace.batch;
    while (state->counters.step < end) {
        TRY(take_step(trainer, stage, state->counters.step - first));
        TRY(context_progress(model->context, activity, (state->counters.step - first) * batch,
                             stage->steps * batch));
        TRY(close_epoch(trainer, stage, state->counters.step == end));
    }
    return true;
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

bool loop_run(Trainer *trainer) {
    Context *context = trainer->run.model->context;
    follow_leader(trainer);
    trainer->checkpoint_time = omp_get_wtime();
    int64_t first = 0;
    for (int i = 0; i < trainer->stage_count; first += trainer->stages[i++].steps) {
        if (run_stage(trainer, i, first))
            continue;
        TRY(context->status == STATUS_INTERRUPTED);
        TRY(loop_save_progress(trainer));
        return BLAME(context, "stopped at step %lld of %lld; go on with --resume",
                     (long long)trainer->state.counters.step, (long long)trainer->total_steps);
    }
    return loop_save_progress(trainer);
}

bool loop_prepare(Arena *arena, Trainer *trainer) {
    const Model *model = trainer->run.model;
    const Spec *spec = &model->spec;
    TrainingState *state = &trainer->state;
    trainer->pace = usual_pace(trainer->splits, spec->task_count, spec->train.batch);
    if (model->ops->choose_pace)
        TRY(model->ops->choose_pace(trainer->run.model, arena, trainer->splits, &trainer->pace));
    trainer->stage_count = model->ops->plan(model, trainer->pace.steps_an_epoch, trainer->stages);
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
    TRY(trainer->picks = NEW(arena, Pick, trainer->pace.batch));
    TRY(trainer->gradient = NEW(arena, float, model->parameter_count + TOTALS));
    TRY(state->mean = NEW(arena, float, model->parameter_count));
    TRY(state->mean_square = NEW(arena, float, model->parameter_count));
    TRY(origin_find(arena, model, &state->origin));
    return (state->history = json_hold(arena, json_array()));
}
