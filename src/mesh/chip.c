#include "mesh/chip.h"

#include "mesh/blocks.h"

#include "base/memory.h"
#include "mesh/heater_table.h"
#include "mesh/learner.h"
#include "mesh/perceptron.h"

#include <string.h>

Fidelity chip_fidelity(int kind) {
    Fidelity fidelity = {.kind = kind};
    snprintf(fidelity.name, sizeof fidelity.name, "%s", kind == FIDELITY_FLOAT ? "float" : "chip");
    return fidelity;
}

static int list_fidelities(const Model *model, Fidelity *fidelities) {
    fidelities[0] = chip_fidelity(FIDELITY_FLOAT);
    fidelities[1] = model->fidelity;
    return 2;
}

static void describe(const Model *model, json_t *result) {
    const Chip *chip = (const Chip *)model;
    const float *phases = chip_section(chip, 0, SECTION_PHASES);
    int depth = 0;
    double volts_squared = 0;
    for (int layer = 0; layer < chip->layer_count; layer++)
        depth += 2 * chip->layers[layer].layout.depth;
    for (size_t i = 0; i < chip->heater_count; i++)
        volts_squared += phases[i] / chip->gammas[i];
    json_object_set_new(result, "chip",
                        json_pack("{s:s, s:I, s:i, s:f}", "topology",
                                  TOPOLOGY_NAMES[model->spec.mesh.topology], "mzis",
                                  (json_int_t)chip->heater_count, "depth", depth, "heater_watts",
                                  volts_squared / model->spec.control.resistance));
}

static bool list_tensors(Model *model, Arena *arena, TensorFile *file) {
    const Chip *chip = (Chip *)model;
    TRY(file->tensors = NEW(arena, Tensor, 2 + 5 * (size_t)chip->layer_count));
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        const BlockArrays arrays = chip_arrays(chip, index, model->state);
        const int n = layer->layout.size, rows = layer->block_rows, columns = layer->block_columns;
        Tensor own[] = {{"weight", {TYPE_F32, 2, {rows * n, layer->stride}, arrays.weights}},
                        {"code",
                         {TYPE_I32,
                          4,
                          {2, layer->layout.count, rows, columns},
                          chip->codes + layer->first_heater}},
                        {"sign", {TYPE_F32, 4, {2, n, rows, columns}, arrays.signs}},
                        {"gain", {TYPE_F32, 3, {n, rows, columns}, arrays.gains}},
                        {"gamma",
                         {TYPE_F32,
                          4,
                          {2, layer->layout.count, rows, columns},
                          chip->gammas + layer->first_heater}}};
        if (!chip_has_codes(chip))
            own[1] = (Tensor){
                "phase", {TYPE_F32, 4, {2, layer->layout.count, rows, columns}, arrays.phases}};
        for (int i = 0; i < COUNT_OF(own) - !*model->spec.control.gammas; i++) {
            TRY(own[i].name = arena_format(arena, "%s.%d", own[i].name, index));
            file->tensors[file->count++] = own[i];
        }
    }
    for (int i = 0; chip->scaling.scales && i < 2; i++)
        file->tensors[file->count++] =
            (Tensor){.name = i ? "input.scale" : "input.offset",
                     .array = {.type = TYPE_F32,
                               .rank = 1,
                               .shape = {model_features(model)},
                               .data = i ? chip->scaling.scales : chip->scaling.offsets}};
    return true;
}

// The codes are the model, so the phases are always taken from them.
static bool check_loaded(Model *model) {
    const Chip *chip = (Chip *)model;
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        const BlockArrays arrays = chip_arrays(chip, index, model->state);
        for (size_t i = 0; i < layer->size[SECTION_SIGNS]; i++)
            if (fabsf(arrays.signs[i]) != 1)
                return REFUSE(model->context, "sign.%d holds %g, not 1 or -1", index,
                              arrays.signs[i]);
    }
    for (int i = 0; chip->scaling.scales && i < model_features(model); i++)
        if (!isfinite(chip->scaling.offsets[i]) || !isfinite(chip->scaling.scales[i]))
            return REFUSE(model->context, "the offset or scale of input %d is too large", i);
    float *phases = chip_section(chip, 0, SECTION_PHASES);
    for (size_t i = 0; i < chip->heater_count; i++) {
        if (!(chip->gammas[i] > 0))
            return REFUSE(model->context, "a gamma is %g, not positive", chip->gammas[i]);
        if (chip->codes[i] < 0 || chip->codes[i] > chip->heater.last_code)
            return REFUSE(model->context, "a code is %d, which the DAC lacks", chip->codes[i]);
        const Heater heater = chip_heater(chip, i);
        phases[i] = chip_has_codes(chip) ? (float)heater_phase(&heater, chip->codes[i]) : phases[i];
    }
    return true;
}

static void round_gains(const Chip *chip) {
    for (int layer = 0; layer < chip->layer_count; layer++) {
        float *gains = chip_section(chip, layer, SECTION_GAINS);
        const float step = chip_gain_step(chip, layer);
        for (size_t i = 0; step > 0 && i < chip->layers[layer].size[SECTION_GAINS]; i++)
            gains[i] = rintf(gains[i] / step) * step;
    }
}

bool chip_settle(Chip *chip) {
    const float *phases = chip_section(chip, 0, SECTION_PHASES);
    for (size_t i = 0; i < chip->heater_count; i++) {
        const Heater heater = chip_heater(chip, i);
        chip->codes[i] = heater_nearest_code(&heater, phases[i]);
    }
    round_gains(chip);
    return check_loaded(&chip->base);
}

static void copy_scaling(const Chip *chip, Scaling source) {
    if (!chip->scaling.scales || !source.scales)
        return;
    const size_t bytes = model_features(&chip->base) * sizeof(float);
    memcpy(chip->scaling.offsets, source.offsets, bytes);
    memcpy(chip->scaling.scales, source.scales, bytes);
}

// On a chip with other gammas, each heater takes the code that comes nearest to its trained phase.
static bool derive(Model *model, const Model *trained) {
    Chip *chip = (Chip *)model;
    const Chip *source = (const Chip *)trained;
    memcpy(model->state, trained->state, model->state_count * sizeof(float));
    copy_scaling(chip, source->scaling);
    const Spec *spec = &model->spec, *old = &trained->spec;
    if (strcmp(spec->control.gammas, old->control.gammas) != 0 ||
        spec_was_set(spec, "control.gammas") > spec_was_set(old, "control.gammas"))
        return gammas_read(chip) && chip_settle(chip);
    memcpy(chip->gammas, source->gammas, chip->heater_count * sizeof(float));
    memcpy(chip->codes, source->codes, chip->heater_count * sizeof(int));
    round_gains(chip);
    return true;
}

// Changes the first layer's weights so that they do to this chip's inputs what they did to the
// earlier chip's, which were scaled otherwise or not at all.
static void rescale_weights(const Chip *chip, Scaling earlier) {
    const ChipLayer *layer = &chip->layers[0];
    const int features = layer->inputs - 1;
    for (size_t row = 0; row < (size_t)layer->outputs; row++) {
        float *weights = chip_section(chip, 0, SECTION_WEIGHTS) + row * layer->stride;
        double bias = earlier.scales ? weights[features] : 0;
        for (int i = 0; i < features; i++) {
            const double slope = (double)weights[i] * (earlier.scales ? earlier.scales[i] : 1);
            bias += slope * (chip->scaling.offsets[i] - (earlier.scales ? earlier.offsets[i] : 0));
            weights[i] =
                chip->scaling.scales[i] > 0 ? (float)(slope / chip->scaling.scales[i]) : weights[i];
        }
        weights[features] = (float)bias;
    }
}

static bool start_from(Model *model, const Model *earlier_model) {
    const Chip *chip = (Chip *)model, *earlier = (const Chip *)earlier_model;
    if (earlier->layer_count != chip->layer_count)
        return REFUSE(model->context, "that run has %d layers, not %d", earlier->layer_count,
                      chip->layer_count);
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index], *old = &earlier->layers[index];
        const bool gains_bias = index == 0 && chip->scaling.scales && !earlier->scaling.scales;
        if (old->inputs + gains_bias != layer->inputs || old->outputs != layer->outputs)
            return REFUSE(model->context, "layer %d of that run is %d to %d, not %d to %d", index,
                          old->inputs, old->outputs, layer->inputs - gains_bias, layer->outputs);
        for (size_t row = 0; row < (size_t)layer->outputs; row++)
            memcpy(chip_section(chip, index, SECTION_WEIGHTS) + row * layer->stride,
                   chip_section(earlier, index, SECTION_WEIGHTS) + row * old->stride,
                   old->inputs * sizeof(float));
    }
    if (chip->scaling.scales)
        rescale_weights(chip, earlier->scaling);
    return true;
}

static const ModelOps OPS = {
    .plan = chip_plan,
    .begin_stage = chip_begin_stage,
    .gradient = chip_gradient,
    .after_update = chip_after_update,
    .finish = chip_finish,
    .start_from = start_from,
    .derive = derive,
    .prepare = chip_prepare,
    .respond = chip_respond,
    .fidelities = list_fidelities,
    .describe = describe,
    .tensors = list_tensors,
    .check_loaded = check_loaded,

};

static bool settle_spec(Model *model) {
    Spec *spec = &model->spec;
    const int classes = model_most_classes(model);
    if (spec->mesh_layer_count == 0) { // the paper's network
        const MeshLayerSpec usual[] = {{64, 8}, {64, 8}, {40, 10}, {AUTOMATIC, AUTOMATIC}};
        memcpy(spec->mesh_layers, usual, sizeof usual);
        spec->mesh_layer_count = COUNT_OF(usual);
    }
    MeshLayerSpec *last = &spec->mesh_layers[spec->mesh_layer_count - 1];
    for (MeshLayerSpec *layer = spec->mesh_layers; layer <= last; layer++) {
        if (layer->outputs == AUTOMATIC)
            layer->outputs = layer == last ? classes : 64;
        if (layer->block == AUTOMATIC)
            layer->block = layer->outputs % 10 == 0 ? 10 : 8;
    }
    if (last->outputs < classes)
        return REFUSE_KEY(model->context, spec, "layers.outputs",
                          "the last layer has %d outputs, but the data has %d classes",
                          last->outputs, classes);
    model->output_count = last->outputs;
    const bool direct = spec->train.method == RECIPE_DIRECT;
    if (spec->train.epochs == AUTOMATIC)
        spec->train.epochs = direct ? 250 : (is_roq(spec->train.method) ? 100 : 30);
    if (spec->train.float_epochs == AUTOMATIC)
        spec->train.float_epochs = fmin(spec->train.epochs, direct ? 2 : 20);
    if (spec->train.rate == AUTOMATIC)
        spec->train.rate = direct ? 0.025 : 0.005;
    if (spec->train.shrink == AUTOMATIC)
        spec->train.shrink = *spec->train.from ? 1 : 0.3;
    const int features = model_features(model);
    for (int task = 0; task < spec->task_count; task++) {
        const TaskShape *shape = &model->shapes[task];
        double *jitter = &spec->tasks[task].jitter;
        if ((shape->is_table ? shape->image_size[1] : 0) != features)
            return REFUSE_KEY(model->context, spec, "tasks.data",
                              "the tasks must all be images, or all tables of the same features");
        if (*jitter == AUTOMATIC)
            *jitter = direct && !features ? 0.5 : 0;
        if (features && *jitter > 0)
            return REFUSE_KEY(model->context, spec, "tasks.jitter",
                              "features cannot be moved; set it to 0");
    }
    return true;
}

static bool lay_out(Arena *arena, Chip *chip, bool training) {
    Model *model = &chip->base;
    const Spec *spec = &model->spec;
    double bytes = 0;
    chip->layer_count = spec->mesh_layer_count;
    for (int index = 0; index < chip->layer_count; index++) {
        ChipLayer *layer = &chip->layers[index];
        const int block = spec->mesh_layers[index].block;
        const int inputs = model_features(model)
                               ? model_features(model) + (chip->scaling.scales != nullptr)
                               : spec->input.size * spec->input.size;
        layer->inputs = index ? layer[-1].outputs : inputs;
        layer->outputs = spec->mesh_layers[index].outputs;
        layer->block_rows = divide_up(layer->outputs, block);
        layer->block_columns = divide_up(layer->inputs, block);
        layer->stride = layer->block_columns * block;
        // Some 35 floats a weight, with the optimiser's and the kernels' own, and 11 a spare lane.
        const double blocks = (double)layer->block_rows * layer->block_columns;
        bytes +=
            4 * square(block) * (blocks * (training ? 35 + model->context->threads : 20) + 11 * 16);
        if (!memory_check(model->context, bytes, "this network", "use smaller layers") ||
            (blocks * square(block) > 1 << 27 &&
             !REFUSE(model->context, "the limit is %d weights a layer", 1 << 27)))
            return spec_blame(model->context, spec, "layers.outputs"), false;
        layer->block_count = (int)blocks;
        TRY(mesh_layout_create(arena, spec->mesh.topology, block, &layer->layout));
        const size_t n = (size_t)block, heaters = 2 * (size_t)layer->layout.count;
        const size_t each[SECTION_COUNT] = {n * n, 2 * n * n, n, heaters, 2 * n, heaters, 1};
        for (int section = 0; section < SECTION_COUNT; section++)
            layer->size[section] = each[section] * layer->block_count;
        layer->first_heater = chip->heater_count;
        chip->heater_count += layer->size[SECTION_PHASES];
    }
    for (int section = 0; section < SECTION_COUNT; section++) {
        for (ChipLayer *layer = chip->layers; layer < chip->layers + chip->layer_count; layer++) {
            layer->start[section] = model->state_count;
            model->state_count += layer->size[section];
        }
        chip->section_start[section + 1] = model->state_count;
    }
    model->parameter_count = chip->section_start[SECTION_SIGNS];
    TRY(chip->gammas = NEW(arena, float, chip->heater_count));
    TRY(chip->top_phases = NEW(arena, float, chip->heater_count));
    TRY(chip->codes = NEW(arena, int, chip->heater_count));
    for (size_t i = 0; i < chip->heater_count; i++)
        chip->gammas[i] = (float)chip->heater.gamma;
    return (model->state = NEW(arena, float, model->state_count));
}

// He's initialisation. The padding stays zero.
static void start_weights(const Chip *chip) {
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        const RandomKey key = random_key(chip->base.spec.train.seed, RANDOM_INITIAL_VALUES, index);
        const double bound = sqrt(6.0 / layer->inputs);
        float *weights = chip_section(chip, index, SECTION_WEIGHTS);
        for (size_t i = 0; i < (size_t)layer->outputs * layer->inputs; i++)
            weights[i / layer->inputs * layer->stride + i % layer->inputs] =
                (float)random_between(key, i, -bound, bound);
    }
}

Model *chip_create(Arena *arena, const Spec *spec, const TaskShape *shapes, bool training) {
    Context *context = arena->context;
    TRY(context->device == DEVICE_CPU || REFUSE(context, "meshes run only on the device cpu"));
    Chip *chip = NEW(arena, Chip, 1);
    TRY(chip);
    Model *model = &chip->base;
    model_init(model, &OPS, context, spec, shapes);
    chip->heater = heater_of(spec->control.bits, spec->control.v_max, spec->control.v_pi);
    TRY(chip->heater.top_code >= 1 || !chip_has_codes(chip) ||
        REFUSE_KEY(context, spec, "control.v_max",
                   "at %d bits one step is %.3g V, past the %.3g V of 2 pi, so no code "
                   "but 0 is usable; lower v_max or raise bits",
                   spec->control.bits, chip->heater.volts_a_code, sqrt(2) * spec->control.v_pi));
    TRY(settle_spec(model));
    for (int task = 0; task < spec->task_count; task++) { // each reads the first outputs
        TRY(!shapes[task].has_fields ||
            REFUSE_KEY(context, spec, "tasks.data",
                       "task %s has complex fields, which only masks can take",
                       spec->tasks[task].name));
        const Classification settings = {.classes = shapes[task].classes};
        TRY(model->objectives[task] = classify_create(arena, &settings, 0, model->output_count));
    }
    if (model_features(model) && spec->format > 1) {
        TRY(chip->scaling.offsets = NEW(arena, float, model_features(model)));
        TRY(chip->scaling.scales = NEW(arena, float, model_features(model)));
    }
    TRY(lay_out(arena, chip, training));
    model->fidelity = model->true_fidelity = chip_fidelity(FIDELITY_CHIP);
    model->outputs_ignore_task = true;
    model->usual_draws = 100;
    if (!training)
        return model;
    TRY(spec->noise.bits == 0 ||
        REFUSE_KEY(context, spec, "noise.bits",
                   "it is for sweeps; to train for a DAC, set control.bits"));
    TRY(gammas_read(chip));
    for (size_t i = 0; i < chip->heater_count; i++) {
        const Heater heater = chip_heater(chip, i);
        chip->top_phases[i] = (float)heater_phase(&heater, heater.top_code);
    }
    copy_scaling(chip, shapes[0].scaling);
    start_weights(chip);
    return model;
}
