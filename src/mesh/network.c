#include "mesh/network.h"

#include "mesh/heater_table.h"
#include "mesh/learner.h"
#include "mesh/perceptron.h"

#include <string.h>

static ChipTraining training_of(const Spec *spec) {
    ChipTraining training = {.method = spec->train.method,
                             .epochs = spec->train.epochs,
                             .rate = spec->train.rate,
                             .float_epochs = spec->train.float_epochs,
                             .float_rate = spec->train.float_rate,
                             .starts_trained = *spec->train.from != 0,
                             .batch = spec->train.batch,
                             .lasso = spec->train.lasso,
                             .cooling = spec->train.cooling,
                             .shrink = spec->train.shrink,
                             .task_count = spec->task_count};
    for (int task = 0; task < spec->task_count; task++) {
        training.tasks[task].weight = spec->tasks[task].weight;
        training.tasks[task].jitter = spec->tasks[task].jitter;
    }
    return training;
}

static int plan(const Model *model, int64_t steps_an_epoch, TrainingStage *stages) {
    const ChipTraining training = training_of(&model->spec);
    return chip_plan((const Chip *)model, &training, steps_an_epoch, stages);
}

static bool begin_stage(Model *model, Arena *arena, int stage, const Splits *data, bool resumed) {
    const ChipTraining training = training_of(&model->spec);
    return chip_begin_stage(arena, (Chip *)model, &training, stage, data, resumed);
}

static bool finish(Model *model) {
    return chip_finish((Chip *)model, model->spec.train.method);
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
        const Array codes = {.type = TYPE_I32,
                             .rank = 4,
                             .shape = {2, layer->layout.count, rows, columns},
                             .data = chip->codes + layer->first_heater};
        Array phases = codes, gammas = codes;
        phases.type = gammas.type = TYPE_F32;
        phases.data = arrays.phases;
        gammas.data = chip->gammas + layer->first_heater;
        Tensor own[] = {{.name = "weight",
                         .array = {.type = TYPE_F32,
                                   .rank = 2,
                                   .shape = {rows * n, layer->stride},
                                   .data = arrays.weights}},
                        {.name = "code", .array = codes},
                        {.name = "sign",
                         .array = {.type = TYPE_F32,
                                   .rank = 4,
                                   .shape = {2, n, rows, columns},
                                   .data = arrays.signs}},
                        {.name = "gain",
                         .array = {.type = TYPE_F32,
                                   .rank = 3,
                                   .shape = {n, rows, columns},
                                   .data = arrays.gains}},
                        {.name = "gamma", .array = gammas}};
        if (!chip_has_codes(chip))
            own[1] = (Tensor){.name = "phase", .array = phases};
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

static bool read_gammas(Chip *chip) {
    const Spec *spec = &chip->base.spec;
    return !*spec->control.gammas || gammas_read_file(chip, spec->control.gammas) ||
           BLAME_KEY(chip->base.context, spec, "control.gammas");
}

// On a chip with other gammas, each heater takes the code that comes nearest to its trained phase.
static bool derive(Model *model, const Model *trained) {
    Chip *chip = (Chip *)model;
    const Chip *source = (const Chip *)trained;
    const Spec *spec = &model->spec, *old = &trained->spec;
    chip_copy_state(chip, source);
    if (strcmp(spec->control.gammas, old->control.gammas) != 0 ||
        spec_was_set(spec, "control.gammas") > spec_was_set(old, "control.gammas")) {
        TRY(read_gammas(chip));
        return chip_settle(chip);
    }
    chip_copy_heaters(chip, source);
    return true;
}

static const ModelOps OPS = {
    .plan = plan,
    .begin_stage = begin_stage,
    .gradient = chip_gradient,
    .after_update = chip_after_update,
    .finish = finish,
    .start_from = chip_start_from,
    .derive = derive,
    .prepare = chip_prepare,
    .respond = chip_respond,
    .fidelities = list_fidelities,
    .describe = describe,
    .tensors = list_tensors,
    .check_loaded = chip_check_loaded,
};

static bool settle_spec(Model *model) {
    Spec *spec = &model->spec;
    const int classes = model_most_classes(model);
    if (spec->mesh_layer_count == 0) { // the paper's network
        const MeshLayerSpec usual[] = {{.outputs = 64, .block = 8},
                                       {.outputs = 64, .block = 8},
                                       {.outputs = 40, .block = 10},
                                       {.outputs = AUTOMATIC, .block = AUTOMATIC}};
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

static bool set_control(Chip *chip) {
    const Spec *spec = &chip->base.spec;
    chip->control = (ChipControl){.has_codes = spec->train.method != RECIPE_FLOAT,
                                  .gain_bits = spec->control.gain_bits,
                                  .v_max = spec->control.v_max,
                                  .v_pi = spec->control.v_pi};
    chip->heater = heater_of(spec->control.bits, spec->control.v_max, spec->control.v_pi);
    return chip->heater.top_code >= 1 || !chip_has_codes(chip) ||
           REFUSE_KEY(chip->base.context, spec, "control.v_max",
                      "at %d bits one step is %.3g V, past the %.3g V of 2 pi, so no code "
                      "but 0 is usable; lower v_max or raise bits",
                      spec->control.bits, chip->heater.volts_a_code, sqrt(2) * spec->control.v_pi);
}

// Each task reads the first outputs.
static bool set_objectives(Arena *arena, Model *model) {
    const Spec *spec = &model->spec;
    for (int task = 0; task < spec->task_count; task++) {
        TRY(!model->shapes[task].has_fields ||
            REFUSE_KEY(model->context, spec, "tasks.data",
                       "task %s has complex fields, which only masks can take",
                       spec->tasks[task].name));
        const Classification settings = {.classes = model->shapes[task].classes};
        TRY(model->objectives[task] = classify_create(arena, &settings, 0, model->output_count));
    }
    return true;
}

static bool set_layers(Arena *arena, Chip *chip, bool training) {
    const Spec *spec = &chip->base.spec;
    const int features = model_features(&chip->base);
    const bool scaled = features && spec->format > 1; // and then given a bias
    if (scaled) {
        TRY(chip->scaling.offsets = NEW(arena, float, features));
        TRY(chip->scaling.scales = NEW(arena, float, features));
    }
    chip->image_side = spec->input.size;
    const ChipShape shape = {.inputs =
                                 features ? features + scaled : chip->image_side * chip->image_side,
                             .layer_count = spec->mesh_layer_count,
                             .layers = spec->mesh_layers,
                             .topology = spec->mesh.topology};
    TRY(chip_size_layers(chip, &shape, training) ||
        BLAME_KEY(arena->context, spec, "layers.outputs"));
    return chip_lay_out(arena, chip, &shape);
}

Model *mesh_network_create(Arena *arena, const Spec *spec, const TaskShape *shapes, bool training) {
    Context *context = arena->context;
    TRY(context->device == DEVICE_CPU || REFUSE(context, "meshes run only on the device cpu"));
    Chip *chip = NEW(arena, Chip, 1);
    TRY(chip);
    Model *model = &chip->base;
    model_init(model, &OPS, context, spec, shapes);
    chip->noise = spec->noise;
    chip->seed = spec->train.seed;
    TRY(set_control(chip));
    TRY(settle_spec(model));
    TRY(set_objectives(arena, model));
    TRY(set_layers(arena, chip, training));
    model->fidelity = model->true_fidelity = chip_fidelity(FIDELITY_CHIP);
    model->outputs_ignore_task = true;
    model->usual_draws = 100;
    if (!training)
        return model;
    TRY(spec->noise.bits == 0 ||
        REFUSE_KEY(context, spec, "noise.bits",
                   "it is for sweeps; to train for a DAC, set control.bits"));
    TRY(read_gammas(chip));
    chip_start(chip, shapes[0].scaling);
    return model;
}
