#include "diffractive/learner.h"

#include "base/numeric.h"
#include "base/random.h"
#include "diffractive/detectors.h"
#include "diffractive/loss.h"
#include "diffractive/simulator.h"
#include "diffractive/whitening.h"

#include <math.h>

// With `skip_easy`, a sample is always backpropagated above this doubt, and below it with a
// chance in proportion, but never less than the floor.
static const double FULL_DOUBT = 0.3, LEAST_CHANCE = 0.05;

typedef struct {
    double loss;
    bool correct;
} Outcome;

struct Learner {
    Simulator simulator;
    const Splits *data;
    Whitening whitenings[MAX_TASKS];
    Outcome *outcomes; // for each sample of a batch
};

typedef struct {
    View view;
    double share;
} Portion;

// Faithful physics is trained coarse to fine, since a step costs the oversampling squared.
static int portions_of(const Network *network, Portion *portions) {
    const Model *model = &network->base;
    const double fine = model->spec.train.fine_share, finest = model->spec.train.finest_share;
    if (model->view.fineness == 1) {
        portions[0] = (Portion){model->view, 1};
        return 1;
    }
    portions[0] = (Portion){network_view(VIEW_SMOOTHED, 1), 1 - fine - finest};
    portions[1] = (Portion){network_view(PHYSICS_FAITHFUL, 2), fine};
    portions[2] = (Portion){model->view, finest};
    return 3;
}

int learner_plan(const Model *model, int64_t steps_an_epoch, TrainingStage *stages) {
    Portion portions[MAX_TRAINING_STAGES];
    const int count = portions_of((const Network *)model, portions);
    const double total = ceil(model->spec.train.epochs * (double)steps_an_epoch - 1e-9);
    const double rate_a_step = model->spec.train.rate / fmax(total, 1);
    double share = 0, done = 0;
    for (int i = 0; i < count; i++) {
        share += portions[i].share;
        const double end = i == count - 1 ? total : floor(share * total + 1e-9);
        stages[i] = (TrainingStage){portions[i].view,
                                    (int64_t)(end - done),
                                    rate_a_step * (total - done),
                                    rate_a_step * (total - end),
                                    .fresh_optimiser = done == 0,
                                    .parameter_count = model->parameter_count};
        done = end;
    }
    return count;
}

double learner_bytes(const Network *network) {
    Portion portions[MAX_TRAINING_STAGES];
    double most = 0;
    for (int i = portions_of(network, portions) - 1; i >= 0; i--)
        if (portions[i].share > 0)
            most = fmax(most, simulator_bytes(network, &portions[i].view, true));
    return most;
}

bool learner_begin_stage(Model *model, Arena *arena, int stage, const Splits *data, bool resumed) {
    (void)resumed;
    Network *network = (Network *)model;
    Portion portions[MAX_TRAINING_STAGES];
    portions_of(network, portions);
    Learner *learner = network->learner = NEW(arena, Learner, 1);
    TRY(learner && (learner->outcomes = NEW(arena, Outcome, model->spec.train.batch)));
    learner->data = data;
    TRY(simulator_create(arena, network, &portions[stage].view, true, model->spec.train.batch,
                         &learner->simulator));
    for (int task = 0; task < model->spec.task_count; task++)
        TRY(whitening_fit(arena, &learner->simulator.workspaces[0].input, &data[task].train,
                          model->spec.train.whiten, &learner->whitenings[task]));
    return true;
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
    const double jitter = spec->tasks[pick.task].jitter;
    const int shift[2] = {(int)lround(random_between(key, 0, -jitter, jitter)),
                          (int)lround(random_between(key, 1, -jitter, jitter))};
    input_place(&own->input, &samples->images, shift);
    const double power =
        input_encode(&own->input, &samples->images, sample_image(samples, pick.sample));
    simulator_forward(simulator, worker, pick.task);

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
    simulator_load_masks(&learner->simulator);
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
