// Training by samples: each goes through the bench, is judged, and sends its adjoint back.
#include "base/numeric.h"
#include "methods/correction.h"
#include "methods/whitening.h"
#include "simulation/readout.h"
#include "simulation/simulator.h"

#include <string.h>

// With `skip_easy`, a sample is always backpropagated above this doubt, and below it with a
// chance in proportion, but never less than the floor.
constexpr double FULL_DOUBT = 0.3;
constexpr double LEAST_CHANCE = 0.05;
// Steps that share one draw of the gaps and the wavelength, since its kernels must be found.
enum { STEPS_A_FRESNEL_BENCH = 4, STEPS_AN_EXACT_BENCH = 64 };
// The branches of a sample's key.
enum { KEY_JITTER, KEY_CHANCE = 2, KEY_READOUT };

typedef struct {
    const Training *training;
    const Step *step;
    Simulator *simulator;
    Inputs inputs[MAX_TASKS];
    Pose *poses;
    const float *corrections; // for each sample of the stage, or null
    // For each of this process's samples in a batch.
    Shot *shots;
    Verdict *verdicts;
    // With whitening, which needs the readings of the whole batch first.
    Whitening whitenings[MAX_TASKS];
    Buffer readings, gradients;
    bool *chosen;
} BySamples;

PlanRequest training_request(const Setup *setup, const Fidelity *fidelity, int batch) {
    PlanRequest request = setup_request(setup, fidelity, batch);
    request.differentiable = true;
    request.freedom = noise_freedom(&setup->noise);
    return request;
}

static bool prepare_whitening(Arena *arena, BySamples *state) {
    const Training *training = state->training;
    const size_t readings = (size_t)training->batch * training->setup.detectors->count;
    for (int task = 0; task < training->task_count; task++)
        TRY(whitening_fit(arena, &state->inputs[task], &training->data[task].train,
                          training->whiten, training->batch, &state->whitenings[task]));
    TRY(buffer_create(arena, readings, sizeof(double), &state->readings));
    TRY(buffer_create(arena, readings, sizeof(double), &state->gradients));
    return (state->chosen = NEW(arena, bool, training->batch));
}

static void *begin(Arena *arena, const Training *training) {
    const Setup *setup = &training->setup;
    BySamples *state = NEW(arena, BySamples, 1);
    TRY(state);
    state->training = training;
    if (training->corrected_to)
        TRY(state->corrections = correction_find(arena, training));
    PlanRequest request = training_request(setup, &training->fidelity, training->batch);
    request.takes_flat = false;
    for (int task = 0; task < training->task_count; task++) {
        TRY(inputs_create(arena, setup, &training->data[task].train.images, true,
                          &state->inputs[task]));
        *(state->inputs[task].host.smooth ? &request.takes_smooth : &request.takes_flat) = true;
    }
    TRY(state->simulator = simulator_create(arena, setup->bench, &request, setup->cache));
    TRY(state->poses = NEW(arena, Pose, setup->bench->element_count));
    TRY(state->shots = NEW(arena, Shot, training->batch));
    TRY(state->verdicts = NEW(arena, Verdict, training->batch));
    return training->whiten == 0 || prepare_whitening(arena, state) ? state : nullptr;
}

static RandomKey sample_key(const BySamples *state, int slot) {
    return random_bits(
        random_key(state->training->setup.seed, RANDOM_SAMPLE_CHANCES, state->step->index), slot);
}

static Shot shot_of(const BySamples *state, int slot) {
    const Training *training = state->training;
    const Pick pick = state->step->picks[slot];
    const InputSet *set = &state->inputs[pick.task].device;
    const double jitter = state->corrections ? 0 : training->tasks[pick.task].jitter;
    Shot shot = {.set = set,
                 .index = sample_image(&training->data[pick.task].train, pick.sample),
                 .route = plan_route(&state->simulator->plan, pick.task, set->smooth)};
    for (int axis = 0; axis < 2; axis++)
        shot.shift[axis] = (int)lround(
            random_between(sample_key(state, slot), KEY_JITTER + axis, -jitter, jitter));
    return shot;
}

// Adds the correction and the detectors' noise, but keeps the readings positive for the loss.
static void adjust_readings(const BySamples *state, int slot, double power, double *readings) {
    const Setup *setup = &state->training->setup;
    const int count = setup->detectors->count;
    const int64_t sample = state->step->in_stage * state->step->count + slot;
    double least[MAX_DETECTORS];
    for (int i = 0; i < count; i++) {
        least[i] = readings[i] / 10;
        if (state->corrections)
            readings[i] = fmax(readings[i] + state->corrections[sample * count + i], least[i]);
    }
    readout_add_noise(setup->detectors, &setup->noise,
                      random_bits(sample_key(state, slot), KEY_READOUT), power, readings);
    for (int i = 0; i < count; i++)
        readings[i] = fmax(readings[i], least[i]);
}

static double weight_of(const BySamples *state, int task) {
    return step_sample_weight(state->step, state->training->tasks[task].weight,
                              state->training->task_count);
}

static bool judge(void *user, int shot, double *readings, double *gradient) {
    const BySamples *state = user;
    const Training *training = state->training;
    const int slot = state->step->first + shot;
    const Pick pick = state->step->picks[slot];
    const Objective *objective = training->tasks[pick.task].objective;
    const double power = inputs_power(&state->inputs[pick.task], state->shots[shot].index, nullptr);
    adjust_readings(state, slot, power, readings);
    const Verdict verdict = state->verdicts[shot] = objective->kind->judge(
        objective, &training->data[pick.task].train, pick.sample, power, readings, gradient);
    const double chance =
        training->skip_easy ? fmin(1, fmax(LEAST_CHANCE, verdict.doubt / FULL_DOUBT)) : 1;
    const bool chosen = power > 0 && random_uniform(sample_key(state, slot), KEY_CHANCE) < chance;
    for (int i = 0; i < objective->output_count; i++)
        gradient[i] = chosen ? gradient[i] * weight_of(state, pick.task) / chance : 0;
    return chosen;
}

// The true samples are judged, and whitened copies of the chosen ones then go through again.
static bool run_whitened(BySamples *state, int count) {
    const Training *training = state->training;
    const Context *context = training->setup.context;
    const size_t detectors = (size_t)training->setup.detectors->count;
    const Pick *picks = state->step->picks + state->step->first;
    double *gradients = state->gradients.host;
    TRY(simulator_run(
        state->simulator,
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
    return simulator_run(state->simulator, &batch);
}

static bool draw_bench(BySamples *state) {
    const Setup *setup = &state->training->setup;
    const int64_t step = state->step->index;
    const int64_t bench =
        step / (state->simulator->plan.method == METHOD_EXACT ? STEPS_AN_EXACT_BENCH
                                                              : STEPS_A_FRESNEL_BENCH);
    Conditions conditions = setup_conditions(setup);
    bench_draw(setup->bench, &setup->noise, random_key(setup->seed, RANDOM_TRAINING_NOISE, step),
               random_key(setup->seed, RANDOM_TRAINING_NOISE, bench), state->poses, &conditions);
    return simulator_set(state->simulator, &conditions);
}

static bool find_gradient(void *user, const Step *step, float *gradient, Tally *tallies,
                          double *loss) {
    BySamples *state = user;
    const int count = step->end - step->first;
    state->step = step;
    TRY(draw_bench(state));
    for (int i = 0; i < count; i++)
        state->shots[i] = shot_of(state, step->first + i);
    const Batch batch = {
        .count = count, .shots = state->shots, .judge = judge, .judge_user = state};
    TRY(state->training->whiten > 0 ? run_whitened(state, count)
                                    : simulator_run(state->simulator, &batch));
    for (int i = 0; i < count; i++) {
        const int task = step->picks[step->first + i].task;
        tallies[task].samples++;
        tallies[task].merit += state->verdicts[i].merit;
        tallies[task].loss += state->verdicts[i].loss;
        *loss += weight_of(state, task) * state->verdicts[i].loss;
    }
    return simulator_collect(state->simulator, gradient, nullptr);
}

const TrainingMethod BY_SAMPLES = {.begin = begin, .gradient = find_gradient};
