#include "diffractive/learner.h"

#include "base/numeric.h"
#include "base/random.h"
#include "diffractive/correction.h"
#include "diffractive/detectors.h"
#include "diffractive/loss.h"
#include "diffractive/noise.h"
#include "diffractive/simulator.h"
#include "diffractive/whitening.h"

#include <math.h>
#include <string.h>

// With `skip_easy`, a sample is always backpropagated above this doubt, and below it with a
// chance in proportion, but never less than the floor.
static const double FULL_DOUBT = 0.3, LEAST_CHANCE = 0.05;

static const double SAMPLES_A_ROUND = 25000; // between corrections

typedef struct {
    double loss;
    bool correct;
} Outcome;

struct Learner {
    Simulator simulator;
    const Splits *data;
    Whitening whitenings[MAX_TASKS];
    const float *corrections; // for each sample of the stage, or NULL
    Outcome *outcomes;        // for each sample of a batch
};

// Faithful physics is trained coarse to fine, since a step costs the oversampling squared: first
// smoothed, then in rounds of corrected readings, and last oversampled.
int learner_plan(const Model *model, int64_t steps_an_epoch, TrainingStage *stages) {
    const Spec *spec = &model->spec;
    const double total = ceil(spec->train.epochs * (double)steps_an_epoch - 1e-9);
    const double rate_a_step = spec->train.rate / fmax(total, 1);
    const double finest = floor(spec->train.finest_share * total + 1e-9);
    const double corrected = fmin(total - finest, ceil(spec->train.fine_share * total - 1e-9));
    const int rounds =
        (int)fmin(ceil(corrected * spec->train.batch / SAMPLES_A_ROUND), MAX_TRAINING_STAGES - 2);
    const int count = model->view.fineness > 1 ? rounds + 2 : 1;
    double done = 0;
    for (int i = 0; i < count; i++) {
        const double end = i == count - 1
                               ? total
                               : total - finest - corrected + floor(corrected * i / MAX(rounds, 1));
        stages[i] = (TrainingStage){(int64_t)(end - done),
                                    rate_a_step * (total - done),
                                    rate_a_step * (total - end),
                                    .view = model->view,
                                    .fresh_optimiser = done == 0,
                                    .continues = i > 0 && i < count - 2,
                                    .parameter_count = model->parameter_count};
        if (i == 0 && count > 1)
            stages[i].view = network_view(VIEW_SMOOTHED, 1);
        else if (i < count - 1)
            snprintf(stages[i].view.name, sizeof stages[i].view.name, "corrected to %dx",
                     model->view.fineness);
        done = end;
    }
    return count;
}

double learner_bytes(const Network *network) {
    const Model *model = &network->base;
    const View coarse = network_view(PHYSICS_SAMPLED, 1);
    return simulator_bytes(network, model->spec.train.finest_share > 0 ? &model->view : &coarse,
                           true);
}

static bool begin_correction(Arena *arena, Network *network, const TrainingStage *stages, int stage,
                             bool resumed) {
    Model *model = &network->base;
    float *anchor = model->state + model->parameter_count;
    int64_t first = 0;
    for (int i = 0; i < stage; i++)
        first += stages[i].steps;
    const int64_t batch = model->spec.train.batch, count = stages[stage].steps * batch;
    if (count > INT_MAX)
        return REFUSE(model->context,
                      "too many samples to correct; lower train.epochs or train.fine_share");
    if (!resumed)
        memcpy(anchor, model->state, model->parameter_count * sizeof *anchor);
    return (network->learner->corrections = correction_find(
                arena, network, anchor, network->learner->data, first * batch, (int)count));
}

bool learner_begin_stage(Model *model, Arena *arena, int stage, const Splits *data, bool resumed) {
    Network *network = (Network *)model;
    const Spec *spec = &model->spec;
    TrainingStage stages[MAX_TRAINING_STAGES] = {0};
    const int count = learner_plan(
        model, batch_steps_an_epoch(data, spec->task_count, spec->train.batch), stages);
    const bool corrected = stage > 0 && stage < count - 1;
    Learner *learner = network->learner = NEW(arena, Learner, 1);
    TRY(learner && (learner->outcomes = NEW(arena, Outcome, spec->train.batch)));
    learner->data = data;
    TRY(!corrected || begin_correction(arena, network, stages, stage, resumed));
    TRY(simulator_create(arena, network, &stages[corrected ? 0 : stage].view, true,
                         spec->train.batch, &learner->simulator));
    for (int task = 0; task < spec->task_count; task++)
        TRY(whitening_fit(arena, &learner->simulator.workspaces[0].input, &data[task].train,
                          spec->train.whiten, &learner->whitenings[task]));
    return true;
}

// Adds the correction and the detectors' noise, but keeps the readings positive for the loss.
static void adjust_readings(const Learner *learner, int64_t sample, RandomKey key,
                            double *readings) {
    const Network *network = learner->simulator.network;
    const int count = network->detectors.count;
    double total = 0;
    for (int i = 0; i < count; i++) {
        if (learner->corrections)
            readings[i] =
                fmax(readings[i] + learner->corrections[sample * count + i], readings[i] / 10);
        total += readings[i];
    }
    for (int i = 0; i < count; i++)
        readings[i] =
            fmax(readings[i] + noise_of_reading(network, key, i, total), readings[i] / 10);
}

static Outcome learn_sample(const Learner *learner, int worker, const Step *step, int slot) {
    const Simulator *simulator = &learner->simulator;
    const Model *model = &simulator->network->base;
    const Spec *spec = &model->spec;
    Workspace *own = &simulator->workspaces[worker];
    const Pick pick = step->picks[slot];
    const Samples *samples = &learner->data[pick.task].train;
    const RandomKey key =
        random_bits(random_key(spec->train.seed, RANDOM_SAMPLE_CHANCES, step->index), slot);
    const double jitter = learner->corrections ? 0 : spec->tasks[pick.task].jitter;
    const int shift[2] = {(int)lround(random_between(key, 0, -jitter, jitter)),
                          (int)lround(random_between(key, 1, -jitter, jitter))};
    input_place(&own->input, &samples->images, shift);
    const double power =
        input_encode(&own->input, &samples->images, sample_image(samples, pick.sample));
    simulator_forward(simulator, worker, pick.task);

    adjust_readings(learner, step->in_stage * step->count + slot, random_bits(key, 3),
                    own->readings);

    const int label = sample_label(samples, pick.sample);
    const SampleLoss loss =
        loss_of_sample(model, pick.task, label, power, own->readings, own->slopes);
    const double chance =
        spec->train.skip_easy ? fmin(1, fmax(LEAST_CHANCE, loss.doubt / FULL_DOUBT)) : 1;
    float readings[MAX_DETECTORS];
    for (int i = 0; i < model->output_count; i++) {
        readings[i] = (float)own->readings[i];
        own->slopes[i] *= step_sample_weight(model, step, pick.task) / chance;
    }
    if (power > 0 && random_uniform(key, 2) < chance) {
        if (learner->whitenings[pick.task].count > 0) {
            whitening_apply(&learner->whitenings[pick.task], &own->input);
            simulator_forward(simulator, worker, pick.task);
        }
        simulator_backward(simulator, worker, pick.task);
    }
    return (Outcome){loss.value, detectors_decide(model, pick.task, readings) == label};
}

double learner_gradient(Model *model, const Step *step, float *gradient, Tally *tallies) {
    const Network *network = (Network *)model;
    const Learner *learner = network->learner;
    const int workers = learner->simulator.engine->workers;
    const RandomKey key = random_key(model->spec.train.seed, RANDOM_TRAINING_NOISE, step->index);
    simulator_load_masks(&learner->simulator, &key);
    // Fixed shares keep the order of every sum, and so the result's bits, the same each time.
#pragma omp parallel for num_threads(workers) if (workers > 1)
    for (int worker = 0; worker < workers; worker++) {
        const int end = (int)share_start(step->count, worker + 1, workers);
        for (int slot = (int)share_start(step->count, worker, workers); slot < end; slot++)
            learner->outcomes[slot] = learn_sample(learner, worker, step, slot);
    }
    simulator_collect(&learner->simulator, gradient);
    double loss = loss_of_phases(network, gradient);
    for (int slot = 0; slot < step->count; slot++) {
        const int task = step->picks[slot].task;
        const Outcome outcome = learner->outcomes[slot];
        tallies[task].samples++;
        tallies[task].correct += outcome.correct;
        tallies[task].loss += outcome.loss;
        loss += step_sample_weight(model, step, task) * outcome.loss;
    }
    return loss;
}
