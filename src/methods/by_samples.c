// Training by samples: each goes through the bench, is judged, and sends its adjoint back.
#include "base/numeric.h"
#include "methods/correction.h"
#include "methods/judging.h"
#include "methods/whitening.h"

#include <string.h>

enum { STEPS_A_FRESNEL_BENCH = 4, STEPS_AN_EXACT_BENCH = 64 };

typedef struct {
    Judging judging;
    const float *corrections; // for each sample of the stage, or null
    Shot *shots;              // for each of this rank's samples in a batch
    // With whitening, which needs the readings of the whole batch first.
    Whitening whitenings[MAX_TASKS];
    Buffer readings, gradients;
    bool *chosen;
} BySamples;

static bool applies(const Training *training) {
    return !training->operators;
}

static bool prepare_whitening(Arena *arena, BySamples *state) {
    const Training *training = state->judging.training;
    const size_t readings = (size_t)training->batch * training->setup.detectors->count;
    for (int task = 0; task < training->task_count; task++)
        TRY(whitening_fit(arena, &state->judging.inputs[task], &training->data[task].train,
                          training->whiten, training->batch, &state->whitenings[task]));
    TRY(buffer_create(arena, readings, sizeof(double), &state->readings));
    TRY(buffer_create(arena, readings, sizeof(double), &state->gradients));
    return (state->chosen = NEW(arena, bool, training->batch));
}

static void *begin(Arena *arena, const Training *training) {
    BySamples *state = NEW(arena, BySamples, 1);
    TRY(state);
    if (training->corrected_to)
        TRY(state->corrections = correction_find(arena, training));
    TRY(judging_create(arena, training, true, training->batch, &state->judging));
    TRY(state->shots = NEW(arena, Shot, training->batch));
    return training->whiten == 0 || prepare_whitening(arena, state) ? state : nullptr;
}

static Shot shot_of(const BySamples *state, int slot) {
    const Judging *judging = &state->judging;
    const Training *training = judging->training;
    const Pick pick = judging->step->picks[slot];
    const InputSet *set = &judging->inputs[pick.task].device;
    const double jitter = state->corrections ? 0 : training->tasks[pick.task].jitter;
    const RandomKey key = slot_key(training, judging->step, slot);
    Shot shot = {.set = set,
                 .index = sample_image(&training->data[pick.task].train, pick.sample),
                 .route = plan_route(&judging->simulator->plan, pick.task, set->smooth)};
    for (int axis = 0; axis < 2; axis++)
        shot.shift[axis] = (int)lround(random_between(key, KEY_JITTER + axis, -jitter, jitter));
    return shot;
}

static bool judge(void *user, int shot, double *readings, double *gradient) {
    const BySamples *state = user;
    const Judging *judging = &state->judging;
    const Step *step = judging->step;
    const int slot = step->first + shot, count = judging->training->setup.detectors->count;
    const int64_t sample = step->in_stage * step->count + slot;
    const double power =
        inputs_power(&judging->inputs[step->picks[slot].task], state->shots[shot].index, nullptr);
    const float *corrections = state->corrections ? state->corrections + sample * count : nullptr;
    return judging_judge(judging, slot, power, corrections, readings, gradient);
}

// The true samples are judged, and whitened copies of the chosen ones then go through again.
static bool run_whitened(BySamples *state, int count) {
    const Training *training = state->judging.training;
    const Context *context = training->setup.context;
    const size_t detectors = (size_t)training->setup.detectors->count;
    const Pick *picks = state->judging.step->picks + state->judging.step->first;
    double *gradients = state->gradients.host;
    TRY(simulator_run(
        state->judging.simulator,
        &(Batch){.count = count, .shots = state->shots, .readings = state->readings.device}));
    buffer_download(context, &state->readings, count * detectors * sizeof(double));
#pragma omp parallel for num_threads(context->threads)
    for (int i = 0; i < count; i++) {
        state->chosen[i] = judge(state, i, (double *)state->readings.host + i * detectors,
                                 gradients + i * detectors);
        if (state->chosen[i])
            whitening_apply(&state->whitenings[picks[i].task], i, &state->shots[i]);
    }
    Batch batch = {.shots = state->shots, .reading_gradients = state->gradients.device};
    for (int i = 0; i < count; i++)
        if (state->chosen[i]) {
            memmove(gradients + batch.count * detectors, gradients + i * detectors,
                    detectors * sizeof *gradients);
            state->shots[batch.count++] = state->shots[i];
        }
    for (int task = 0; task < training->task_count; task++)
        whitening_upload(context, &state->whitenings[task], count);
    buffer_upload(context, &state->gradients, batch.count * detectors * sizeof(double));
    return simulator_run(state->judging.simulator, &batch);
}

static bool find_gradient(void *user, const Step *step, float *gradient, Tally *tallies,
                          double *loss) {
    BySamples *state = user;
    Judging *judging = &state->judging;
    const int count = step->end - step->first;
    const bool exact = judging->simulator->plan.method == METHOD_EXACT;
    TRY(judging_begin_step(judging, step, exact ? STEPS_AN_EXACT_BENCH : STEPS_A_FRESNEL_BENCH));
    for (int i = 0; i < count; i++)
        state->shots[i] = shot_of(state, step->first + i);
    const Batch batch = {
        .count = count, .shots = state->shots, .judge = judge, .judge_user = state};
    TRY(judging->training->whiten > 0 ? run_whitened(state, count)
                                      : simulator_run(judging->simulator, &batch));
    return judging_end_step(judging, gradient, tallies, loss);
}

const TrainingMethod BY_SAMPLES = {.applies = applies, .begin = begin, .gradient = find_gradient};
