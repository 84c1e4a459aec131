#include "diffractive/training.h"

#include "base/numeric.h"
#include "methods/coarse_to_fine.h"

// Between corrections.
constexpr double SAMPLES_A_ROUND = 25000;
constexpr double OPERATOR_STEPS_A_ROUND = 48;
enum { MOST_OPERATOR_ROUNDS = 8 };
enum { FINE_LEVELS = 32 };
// The operator's steps are few and sure, so they are longer, and need a smooth start.
constexpr double OPERATOR_RATE = 6;
constexpr double OPERATOR_ROUGHNESS = 0.6;
constexpr double USUAL_ROUGHNESS = 1.5;

// Hardening needs many draws of the bench, and freezing onto a device many small steps. The
// operator's steps are few.
static bool needs_many_steps(const Network *network) {
    const Noise *noise = &network->base.spec.noise;
    const Modulator *modulator = &network->device.modulator;
    return noise_freedom(noise) != FREE_NOTHING || noise->wavelength > 0 || modulator->lossy ||
           (modulator->count > 0 && modulator->count < FINE_LEVELS);
}

static bool choose_operators(Arena *arena, Network *network, const Splits *data) {
    Model *model = &network->base;
    const Spec *spec = &model->spec;
    const OperatorRequest request = {.setup = network_setup(network),
                                     .task_count = spec->task_count,
                                     .data = data,
                                     .coarse = network->coarse,
                                     .fine = model->fidelity,
                                     .epochs = spec->train.epochs,
                                     .patterns =
                                         spec->train.inputs == AUTOMATIC ? 0 : spec->train.inputs,
                                     .insists = spec->train.by == BY_THE_OPERATOR};
    for (int task = 0; task < spec->task_count; task++)
        if (spec->tasks[task].jitter > 0)
            return !request.insists || REFUSE_KEY(model->context, spec, "train.by",
                                                  "the operator cannot move task %s's images by "
                                                  "its jitter; set that to 0, or train by samples",
                                                  spec->tasks[task].name);
    if (spec->train.by == BY_EACH_SAMPLE ||
        (!request.insists && (needs_many_steps(network) || spec->format == 1)))
        return true;
    return operators_choose(arena, &request, &network->operators);
}

bool network_choose_pace(Model *model, Arena *arena, const Splits *data, Pace *pace) {
    Network *network = (Network *)model;
    Spec *spec = &model->spec;
    TRY(choose_operators(arena, network, data));
    const Operators *operators = network->operators;
    spec->train.by = operators ? BY_THE_OPERATOR : BY_EACH_SAMPLE;
    if (operators) {
        *pace = operators->pace;
        spec->train.inputs = operators->most_patterns;
        context_note(model->context,
                     "training by the operator on %d principal inputs, with %d samples a step",
                     operators->each->principal.count, pace->batch);
    }
    network->pace = *pace;
    if (spec->train.roughness == AUTOMATIC) {
        spec->train.roughness = operators ? OPERATOR_ROUGHNESS : USUAL_ROUGHNESS;
        network_start_phases(network);
    }
    return true;
}

int network_plan_training(const Model *model, int64_t steps_an_epoch, TrainingStage *stages) {
    const Network *network = (const Network *)model;
    const Spec *spec = &model->spec;
    const bool by_operator = network->operators;
    const CoarseToFine recipe = {
        .epochs = spec->train.epochs,
        .rate = spec->train.rate * (by_operator ? OPERATOR_RATE : 1),
        .corrected_share = spec->train.fine_share,
        .finest_share = spec->train.finest_share,
        .steps_a_round = by_operator ? OPERATOR_STEPS_A_ROUND : SAMPLES_A_ROUND / spec->train.batch,
        .most_rounds = by_operator ? MOST_OPERATOR_ROUNDS : MAX_TRAINING_STAGES - 2,
        .parameter_count = model->parameter_count,
        .coarse = network->coarse,
        .fine = model->fidelity};
    const int count = coarse_to_fine_stages(&recipe, steps_an_epoch, stages);
    for (int i = 0; i < count; i++)
        stages[i].fidelity.by_training = by_operator;
    return count;
}

void network_start_phases(Network *network) {
    Model *model = &network->base;
    const double asked = model->spec.train.roughness,
                 roughness = asked == AUTOMATIC ? USUAL_ROUGHNESS : asked;
    const double middle = network_starting_phase(network);
    const RandomKey key = random_key(model->spec.train.seed, RANDOM_INITIAL_VALUES, 0);
    for (size_t i = 0; i < model->parameter_count; i++)
        model->state[i] = (float)(middle + random_between(key, i, -roughness, roughness));
}

double network_starting_phase(const Network *network) {
    const Spec *spec = &network->base.spec;
    if (spec->format > 1)
        return network->device.modulator.middle;
    return network->device.modulator.lossy || spec->noise.crosstalk > 0 ||
                   spec->noise.wavelength > 0
               ? PI
               : 0;
}

// Pixels steer light no further than the grid's highest frequency walks off.
static void note_poor_steering(const Network *network) {
    const Bench *bench = &network->bench;
    const int side = MIN(bench->pixels[0], bench->pixels[1]);
    double length = 0;
    bool lenses = false;
    for (int i = bench->mask_count > 0 ? (int)(bench_mask(bench, 0) - bench->elements) : 0;
         i < bench->element_count; i++) {
        const Element *element = &bench->elements[i];
        length += element->kind->has_length && bench_on_way(bench, i, 0) ? element->lengths[0] : 0;
        lenses |= element_is_lens(element);
    }
    const double reach = bench->wavelength * length / (2 * square(bench->pitch));
    if (!network->detectors_are_lit)
        context_note(network->base.context,
                     "the masks can steer light over too few of the camera's pixels to reach every "
                     "detector, so expect a poor score; use a smaller camera.pitch or "
                     "readout.size, or a longer lens");
    else if (reach < side / 2.0 && !lenses)
        context_note(network->base.context,
                     "the masks can steer light by only %.1f of the grid's %d pixels, so expect a "
                     "poor score; lengthen %s",
                     reach, side,
                     network->base.spec.path.count > 0 ? "the gaps" : "optics.distance");
}

// Eq. 5 has lambda2 / lambda1; with more tasks, the mean of the later weights is lambda2.
static double l2_weight(const Spec *spec) {
    double ratio = spec->task_count == 1;
    for (int task = 1; task < spec->task_count; task++)
        ratio += spec->tasks[task].weight / spec->tasks[0].weight / (spec->task_count - 1);
    return spec->train.l2 * ratio;
}

bool network_begin_stage(Model *model, Arena *arena, int stage, const Splits *data, bool resumed) {
    Network *network = (Network *)model;
    const Spec *spec = &model->spec;
    TrainingStage stages[MAX_TRAINING_STAGES] = {};
    const int count = network_plan_training(model, network->pace.steps_an_epoch, stages);
    const bool corrected = stage > 0 && stage < count - 1;
    if (stages[stage].fresh_optimiser)
        note_poor_steering(network);
    Training training = {.setup = network_setup(network),
                         .phases = model->state,
                         .task_count = spec->task_count,
                         .data = data,
                         .operators = network->operators,
                         .batch = network->pace.batch,
                         .steps = stages[stage].steps,
                         .resumed = resumed,
                         .fidelity = stages[corrected ? 0 : stage].fidelity,
                         .corrected_to = corrected ? &model->fidelity : nullptr,
                         .anchor = model->state + model->parameter_count,
                         .skip_easy = spec->train.skip_easy,
                         .whiten = spec->train.whiten,
                         .l2 = l2_weight(spec),
                         .l2_rest = spec->format > 1 ? network_starting_phase(network) : 0,
                         .modulator = &network->device.modulator};
    for (int i = 0; i < count; i++) {
        training.first_step += i < stage ? stages[i].steps : 0;
        training.total_steps += stages[i].steps;
    }
    for (int task = 0; task < spec->task_count; task++)
        training.tasks[task] = (TrainingTask){.objective = model->objectives[task],
                                              .weight = spec->tasks[task].weight,
                                              .jitter = spec->tasks[task].jitter};
    return (network->methods = methods_begin(arena, &training));
}
