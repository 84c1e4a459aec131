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
constexpr double FULL_DOUBT = 0.3;
constexpr double LEAST_CHANCE = 0.05;

constexpr double SAMPLES_A_ROUND = 25000; // between corrections
// Steps that share one draw of the gaps and the wavelength, since its kernels must be built.
enum { STEPS_A_FRESNEL_BENCH = 4, STEPS_AN_EXACT_BENCH = 64 };
// Between these shares of the steps, more and more phases are held on the device's levels.
constexpr double HOLDING_STARTS = 0.3;
constexpr double HOLDING_ENDS = 0.97;

// Rounding to closer levels costs next to nothing, and holding there would only stop the learning.
constexpr float LEAST_HELD_GAP = 0.25F;

typedef struct {
    double power, loss;
    bool correct;
} Outcome;

struct Learner {
    Arena bench_arena; // holds the simulator
    int64_t bench;     // the draw of the gaps that it has
    View view;
    Simulator simulator;
    int64_t total_steps;
    int *slots; // of a batch, with those that take one route together
    const Splits *data;
    Whitening whitenings[MAX_TASKS];
    const float *corrections; // for each sample of the stage, or nullptr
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
    return simulator_bytes(network,
                           (Simulation){model->spec.train.finest_share > 0 ? &model->view : &coarse,
                                        model->spec.train.batch, true, .bench = &(RandomKey){}});
}

static bool build_bench(Network *network, int64_t step) {
    Learner *learner = network->learner;
    const Spec *spec = &network->base.spec;
    const int64_t bench = noise_moves_gaps(&spec->noise)
                              ? step / (network->method == METHOD_EXACT ? STEPS_AN_EXACT_BENCH
                                                                        : STEPS_A_FRESNEL_BENCH)
                              : 0;
    if (learner->bench == bench)
        return true;
    learner->bench = bench;
    arena_release(&learner->bench_arena);
    const RandomKey key = random_key(spec->train.seed, RANDOM_TRAINING_NOISE, bench);
    return simulator_create(&learner->bench_arena, network,
                            (Simulation){&learner->view, spec->train.batch, true, .bench = &key},
                            &learner->simulator);
}

static void release_arena(void *arena) {
    arena_release(arena);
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

// Pixels steer light no further than the grid's highest frequency walks off.
static void note_short_gaps(const Network *network) {
    const Spec *spec = &network->base.spec;
    const int side = MIN(spec->optics.grid[0], spec->optics.grid[1]);
    double reach = 0;
    for (int gap = 1; gap <= network_depth(network); gap++)
        reach += spec->optics.wavelength * network_distance(network, gap) /
                 (2 * square(spec->optics.pitch));
    if (reach < side / 2.0)
        context_note(network->base.context,
                     "the masks can steer light by only %.1f of the grid's %d pixels, so expect a "
                     "poor score; lengthen optics.distance",
                     reach, side);
}

bool learner_begin_stage(Model *model, Arena *arena, int stage, const Splits *data, bool resumed) {
    Network *network = (Network *)model;
    const Spec *spec = &model->spec;
    TrainingStage stages[MAX_TRAINING_STAGES] = {};
    const int count = learner_plan(
        model, batch_steps_an_epoch(data, spec->task_count, spec->train.batch), stages);
    const bool corrected = stage > 0 && stage < count - 1;
    if (stages[stage].fresh_optimiser)
        note_short_gaps(network);
    Learner *learner = network->learner = NEW(arena, Learner, 1);
    TRY(learner);
    *learner = (Learner){{arena->context, nullptr},
                         -1,
                         stages[corrected ? 0 : stage].view,
                         .data = data,
                         .slots = NEW(arena, int, spec->train.batch),
                         .outcomes = NEW(arena, Outcome, spec->train.batch)};
    TRY(learner->slots && learner->outcomes &&
        arena_adopt(arena, &learner->bench_arena, release_arena));
    for (int i = 0; i < count; i++)
        learner->total_steps += stages[i].steps;
    TRY(!corrected || begin_correction(arena, network, stages, stage, resumed));
    Input input;
    TRY(input_create(arena, spec, 1, &input));
    for (int task = 0; task < spec->task_count; task++)
        TRY(whitening_fit(arena, &input, &data[task].train, spec->train.whiten,
                          &learner->whitenings[task]));
    return true;
}

// Adds the correction and the detectors' noise, but keeps the readings positive for the loss.
static void adjust_readings(const Learner *learner, int64_t sample, RandomKey key, double power,
                            double *readings) {
    const Network *network = learner->simulator.network;
    const int count = network->detectors.count;
    double least[MAX_DETECTORS];
    for (int i = 0; i < count; i++) {
        least[i] = readings[i] / 10;
        if (learner->corrections)
            readings[i] = fmax(readings[i] + learner->corrections[sample * count + i], least[i]);
    }
    noise_on_readings(network, &network->base.spec.noise, key, power, readings);
    for (int i = 0; i < count; i++)
        readings[i] = fmax(readings[i], least[i]);
}

static RandomKey sample_key(const Spec *spec, const Step *step, int slot) {
    return random_bits(random_key(spec->train.seed, RANDOM_SAMPLE_CHANCES, step->index), slot);
}

static void show_sample(const Learner *learner, const Step *step, int slot, Input *input) {
    const Spec *spec = input->spec;
    const Pick pick = step->picks[slot];
    const Samples *samples = &learner->data[pick.task].train;
    const RandomKey key = sample_key(spec, step, slot);
    const double jitter = learner->corrections ? 0 : spec->tasks[pick.task].jitter;
    const int shift[2] = {(int)lround(random_between(key, 0, -jitter, jitter)),
                          (int)lround(random_between(key, 1, -jitter, jitter))};
    input_place(input, &samples->images, shift);
    learner->outcomes[slot].power =
        input_encode(input, &samples->images, sample_image(samples, pick.sample));
}

// Fills in the sample's outcome and slopes, and returns whether to backpropagate it.
static bool judge_sample(const Learner *learner, const Step *step, int slot, double *readings,
                         double *slopes) {
    const Model *model = &learner->simulator.network->base;
    const Pick pick = step->picks[slot];
    const RandomKey key = sample_key(&model->spec, step, slot);
    const double power = learner->outcomes[slot].power;
    adjust_readings(learner, step->in_stage * step->count + slot, random_bits(key, 3), power,
                    readings);
    const int label = sample_label(&learner->data[pick.task].train, pick.sample);
    const SampleLoss loss = loss_of_sample(model, pick.task, label, power, readings, slopes);
    const double chance =
        model->spec.train.skip_easy ? fmin(1, fmax(LEAST_CHANCE, loss.doubt / FULL_DOUBT)) : 1;
    const bool chosen = power > 0 && random_uniform(key, 2) < chance;
    float rounded[MAX_DETECTORS];
    for (int i = 0; i < model->output_count; i++) {
        rounded[i] = (float)readings[i];
        slopes[i] = chosen ? slopes[i] * step_sample_weight(model, step, pick.task) / chance : 0;
    }
    learner->outcomes[slot] =
        (Outcome){power, loss.value, detectors_decide(model, pick.task, rounded) == label};
    return chosen;
}

static void learn_tile(const Learner *learner, int worker, const Step *step, const int *slots,
                       int count) {
    const Simulator *simulator = &learner->simulator;
    const Workspace *own = &simulator->workspaces[worker];
    const size_t detectors = (size_t)simulator->path.window_count;
    const int route = step->picks[slots[0]].task;
    const bool whitens = simulator->network->base.spec.train.whiten > 0;
    if (count == 1) {
        show_sample(learner, step, *slots, own->inputs);
    } else { // a GPU's tile, which the host's threads prepare together
#pragma omp parallel for num_threads(simulator->network->base.context->threads)
        for (int i = 0; i < count; i++)
            show_sample(learner, step, slots[i], &own->inputs[i]);
    }
    simulator_forward(simulator, worker, route, count);
    int chosen = 0;
    for (int i = 0; i < count; i++) {
        // Whitened samples go forward again, so only the chosen ones keep a place in the tile.
        const int place = whitens ? chosen : i;
        if (!judge_sample(learner, step, slots[i], own->readings + i * detectors,
                          own->slopes + place * detectors))
            continue;
        chosen++;
        if (place != i)
            show_sample(learner, step, slots[i], &own->inputs[place]);
        whitening_apply(&learner->whitenings[step->picks[slots[i]].task], &own->inputs[place]);
    }
    if (chosen > 0 && whitens)
        simulator_forward(simulator, worker, route, chosen);
    if (chosen > 0)
        simulator_backward(simulator, worker, route, whitens ? chosen : count);
}

static int route_of(const Model *model, const Step *step, int slot) {
    return model->outputs_ignore_task ? 0 : step->picks[slot].task;
}

static void learn_share(const Learner *learner, int worker, const Step *step) {
    const Model *model = &learner->simulator.network->base;
    const Engine *engine = learner->simulator.engine;
    const int first =
        step->first + (int)share_start(step->end - step->first, worker, engine->workers);
    const int end =
        step->first + (int)share_start(step->end - step->first, worker + 1, engine->workers);
    int *slots = learner->slots + first;
    for (int route = 0; route < model->spec.task_count; route++) {
        int count = 0;
        for (int slot = first; slot < end; slot++)
            if (route_of(model, step, slot) == route)
                slots[count++] = slot;
        for (int done = 0; done < count; done += engine->tile)
            learn_tile(learner, worker, step, slots + done, MIN(engine->tile, count - done));
    }
}

bool learner_gradient(Model *model, const Step *step, float *gradient, Tally *tallies,
                      double *loss) {
    Network *network = (Network *)model;
    Learner *learner = network->learner;
    TRY(build_bench(network, step->index));
    Engine *engine = learner->simulator.engine;
    masks_load(&learner->simulator.masks, engine,
               random_key(model->spec.train.seed, RANDOM_TRAINING_NOISE, step->index));
    // Fixed shares keep the order of every sum, and so the result's bits, the same each time.
#pragma omp parallel num_threads(model->context->threads) if (engine -> workers > 1)
    {
#pragma omp for
        for (int worker = 0; worker < engine->workers; worker++)
            learn_share(learner, worker, step);
#pragma omp for nowait
        for (int worker = 0; worker < engine->workers; worker++)
            if (engine->workers > 1)
                engine->ops->add_up(engine, worker);
    }
    masks_collect(&learner->simulator.masks, engine, gradient);
    *loss = step_leads(step) ? loss_of_phases(network, gradient) : 0;
    for (int slot = step->first; slot < step->end; slot++) {
        const int task = step->picks[slot].task;
        const Outcome outcome = learner->outcomes[slot];
        tallies[task].samples++;
        tallies[task].correct += outcome.correct;
        tallies[task].loss += outcome.loss;
        *loss += step_sample_weight(model, step, task) * outcome.loss;
    }
    return engine_check(engine);
}

// A phase near a level is put on it after every update, and so stays there. The others make up for
// it. The last ones have the fewest to do that, so they go slowest.
void learner_after_update(Model *model, const Step *step) {
    const Network *network = (Network *)model;
    const double done = (double)(step->index + 1) / (double)network->learner->total_steps;
    const double part = fmin(1, (done - HOLDING_STARTS) / (HOLDING_ENDS - HOLDING_STARTS));
    if (network->modulator.count == 0 || part <= 0)
        return;
#pragma omp parallel for num_threads(model->context->threads)
    for (int mask = 0; mask < network->mask_count; mask++)
        modulator_attract(&network->modulator, (float)(1 - square(1 - part)), LEAST_HELD_GAP,
                          network->mask_area, model->state + mask * network->mask_area);
}
