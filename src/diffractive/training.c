#include "diffractive/training.h"

#include "base/numeric.h"
#include "methods/coarse_to_fine.h"

int network_plan_training(const Model *model, int64_t steps_an_epoch, TrainingStage *stages) {
    const Spec *spec = &model->spec;
    const CoarseToFine recipe = {.epochs = spec->train.epochs,
                                 .rate = spec->train.rate,
                                 .corrected_share = spec->train.fine_share,
                                 .finest_share = spec->train.finest_share,
                                 .batch = spec->train.batch,
                                 .parameter_count = model->parameter_count,
                                 .coarse = ((const Network *)model)->coarse,
                                 .fine = model->fidelity};
    return coarse_to_fine_stages(&recipe, steps_an_epoch, stages);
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
    const int count = network_plan_training(
        model, batch_steps_an_epoch(data, spec->task_count, spec->train.batch), stages);
    const bool corrected = stage > 0 && stage < count - 1;
    if (stages[stage].fresh_optimiser)
        note_poor_steering(network);
    Training training = {.setup = network_setup(network),
                         .phases = model->state,
                         .task_count = spec->task_count,
                         .data = data,
                         .batch = spec->train.batch,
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
