#include "diffractive/network.h"

#include "base/memory.h"
#include "base/numeric.h"
#include "base/random.h"
#include "diffractive/detectors.h"
#include "diffractive/learner.h"
#include "diffractive/loss.h"
#include "diffractive/noise.h"
#include "diffractive/pictures.h"
#include "diffractive/respond.h"
#include "diffractive/simulator.h"
#include "spec/quantity.h"

#include <math.h>
#include <string.h>

View network_view(int kind, int oversampling) {
    View view = {.kind = kind, .fineness = kind == PHYSICS_FAITHFUL ? oversampling : 1};
    if (kind == PHYSICS_FAITHFUL)
        snprintf(view.name, sizeof view.name, "faithful %dx", oversampling);
    else
        snprintf(view.name, sizeof view.name, "%s",
                 kind == VIEW_SMOOTHED ? "smoothed" : PHYSICS_NAMES[kind]);
    return view;
}

char *network_mask_name(Arena *arena, const Network *network, int mask) {
    const Spec *spec = &network->base.spec;
    const int own = mask - spec->layers.shared, each = spec->layers.per_task;
    return own < 0 ? arena_format(arena, "shared.%d", mask)
                   : arena_format(arena, "%s.%d", spec->tasks[own / each].name, own % each);
}

// Half and twice the oversampling show how far the faithful score has converged.
static int list_views(const Model *model, View *views) {
    const int factor = ((const Network *)model)->oversampling;
    int count = 0;
    views[count++] = network_view(PHYSICS_PERIODIC, 1);
    views[count++] = network_view(PHYSICS_SAMPLED, 1);
    if (factor >= 4)
        views[count++] = network_view(PHYSICS_FAITHFUL, factor / 2);
    views[count++] = network_view(PHYSICS_FAITHFUL, factor);
    views[count++] = network_view(PHYSICS_FAITHFUL, 2 * factor);
    return count;
}

static void describe(const Model *model, json_t *result) {
    const Network *network = (const Network *)model;
    json_object_set_new(result, "physics", json_string(PHYSICS_NAMES[model->view.kind]));
    json_object_set_new(result, "oversample", json_integer(model->view.fineness));
    json_object_set_new(result, "method", json_string(METHOD_NAMES[network->method]));
    json_object_set_new(result, "fresnel_error", json_real(network->fresnel_error));
    json_object_set_new(result, "parts",
                        json_pack("{s:i, s:i}", "masks", network->mask_count, "detectors",
                                  network->detectors.count));
}

static bool list_tensors(Model *model, Arena *arena, TensorFile *file) {
    Network *network = (Network *)model;
    const int *grid = model->spec.optics.grid;
    TRY(file->tensors = NEW(arena, Tensor, 2 * network->mask_count + 1));
    float *const parts[] = {model->state, network->amplitudes};
    for (int part = 0; part < 2 && parts[part]; part++)
        for (int mask = 0; mask < network->mask_count; mask++) {
            const char *name = network_mask_name(arena, network, mask);
            TRY(name && (name = arena_format(arena, "%s.%s", part ? "amplitude" : "phase", name)));
            file->tensors[file->count++] = (Tensor){
                name, {TYPE_F32, 2, {grid[0], grid[1]}, parts[part] + mask * network->mask_area}};
        }
    file->tensors[file->count++] = (Tensor){
        "detectors", {TYPE_I32, 2, {network->detectors.count, 4}, network->detectors.boxes}};
    return true;
}

static bool check_loaded(Model *model) {
    ((Network *)model)->settled = true;
    return detectors_adopt((Network *)model);
}

static bool finish(Model *model) {
    const Network *network = (Network *)model;
    modulator_settle(&network->modulator, model->parameter_count, model->state,
                     network->amplitudes);
    return check_loaded(model);
}

// A mask's mean phase is free, so it is put far from where a device wraps from 2 pi to zero.
static double starting_phase(const Network *network) {
    const Spec *spec = &network->base.spec;
    if (spec->format > 1)
        return network->modulator.middle;
    return network->modulator.lossy || spec->noise.crosstalk > 0 || spec->noise.wavelength > 0 ? PI
                                                                                               : 0;
}

static bool copy_phases(Model *model, const Model *earlier) {
    const int *grid = model->spec.optics.grid, *old = earlier->spec.optics.grid;
    const int count = ((Network *)model)->mask_count,
              old_count = ((const Network *)earlier)->mask_count;
    if (grid[0] != old[0] || grid[1] != old[1] || count != old_count)
        return REFUSE(model->context, "that run has %d masks of %dx%d, not %d of %dx%d", old_count,
                      old[0], old[1], count, grid[0], grid[1]);
    memcpy(model->state, earlier->state, model->parameter_count * sizeof(float));
    return true;
}

// Format 1 left masks on the wrap.
static bool start_from(Model *model, const Model *earlier) {
    TRY(copy_phases(model, earlier));
    if (starting_phase((const Network *)earlier) == 0)
        for (size_t i = 0; i < model->parameter_count; i++)
            model->state[i] += (float)starting_phase((const Network *)model);
    return true;
}

static bool same_masks(const MaskSpec *a, const MaskSpec *b) {
    bool same = a->levels == b->levels && a->extinction == b->extinction &&
                (a->extinction == 0 || a->index == b->index) &&
                a->response.count == b->response.count;
    for (const ResponseRow *x = a->response.rows, *y = b->response.rows;
         same && x < a->response.rows + a->response.count; x++, y++)
        same = x->phase == y->phase && x->amplitude == y->amplitude;
    return same;
}

// On another device, the phases are rounded to it.
static bool derive(Model *model, const Model *trained) {
    Network *network = (Network *)model;
    const Network *source = (const Network *)trained;
    network->detectors = source->detectors;
    TRY(copy_phases(model, trained));
    if (!same_masks(&model->spec.masks, &trained->spec.masks))
        return finish(model);
    if (network->amplitudes)
        memcpy(network->amplitudes, source->amplitudes, model->parameter_count * sizeof(float));
    return check_loaded(model);
}

static const ModelOps OPS = {
    .plan = learner_plan,
    .begin_stage = learner_begin_stage,
    .gradient = learner_gradient,
    .after_update = learner_after_update,
    .finish = finish,
    .start_from = start_from,
    .derive = derive,
    .respond = network_respond,
    .read_out = noise_read_out,
    .outputs_of = detectors_of,
    .decide = detectors_decide,
    .views = list_views,
    .describe = describe,
    .tensors = list_tensors,
    .check_loaded = check_loaded,
    .draw = network_draw,
};

static bool settle_layout(Network *network) {
    Context *context = network->base.context;
    Spec *spec = &network->base.spec;
    const int depth = network_depth(network),
              side = MIN(spec->optics.grid[0], spec->optics.grid[1]);
    if (depth < 1 || depth > MAX_LAYERS)
        return REFUSE_KEY(context, spec, "layers.shared",
                          "shared and per_task add up to %d masks; use 1 to %d", depth, MAX_LAYERS);
    Lengths *distance = &spec->optics.distance;
    if (distance->count == 0) // light then spreads over the same share of the grid as at 30 cm
        *distance = (Lengths){1,
                              {number_settle(0.3 * side / 200 * square(spec->optics.pitch / 36e-6) *
                                             532e-9 / spec->optics.wavelength)}};
    if (distance->count != 1 && distance->count != depth + 1)
        return REFUSE_KEY(
            context, spec, "optics.distance",
            "%d lengths are given, but %d masks in a row have %d gaps; give one, or %d",
            distance->count, depth, depth + 1, depth + 1);
    if (spec->input.size == AUTOMATIC)
        spec->input.size = MAX(1, (int)lround(0.42 * side));
    if (spec->input.size > side)
        return REFUSE_KEY(context, spec, "input.size", "%d is larger than the grid; use at most %d",
                          spec->input.size, side);
    network->mask_count = spec->layers.shared + spec->layers.per_task * spec->task_count;
    network->mask_area = (size_t)spec->optics.grid[0] * (size_t)spec->optics.grid[1];
    return detectors_place(network);
}

static bool settle_physics(Network *network) {
    Model *model = &network->base;
    const Spec *spec = &model->spec;
    const double wavelength = spec->optics.wavelength, pitch = spec->optics.pitch;
    const int pixels = MAX(spec->optics.grid[0], spec->optics.grid[1]);
    network->oversampling = 2;
    for (int gap = 0; gap <= network_depth(network); gap++) {
        const double distance = network_distance(network, gap);
        network->fresnel_error =
            fmax(network->fresnel_error, fresnel_error(wavelength, pitch, distance));
        if (distance > 0)
            network->oversampling = MAX(network->oversampling,
                                        oversampling_needed(wavelength, pitch, distance, pixels));
    }
    if (spec->optics.oversample != AUTOMATIC)
        network->oversampling = spec->optics.oversample;
    model->view = network_view(spec->optics.physics, network->oversampling);
    model->true_view = network_view(PHYSICS_FAITHFUL, network->oversampling);
    return method_choose(model->context, spec->optics.method, network->fresnel_error,
                         &network->method) ||
           (spec_blame(model->context, spec, "optics.method"), false);
}

static bool settle_masks(Arena *arena, Network *network) {
    Context *context = arena->context;
    const Spec *spec = &network->base.spec;
    const MaskSpec *masks = &spec->masks;
    if (masks->levels == 1)
        return REFUSE_KEY(context, spec, "masks.levels",
                          "one level is a flat plate; use 2 or more");
    if ((masks->index > 0 || masks->extinction > 0) && masks->index <= 1)
        return REFUSE_KEY(context, spec, "masks.index", "a plate needs a refractive index above 1");
    if (masks->response.count > 0 && masks->index > 0)
        return REFUSE_KEY(context, spec, "masks.response",
                          "masks are either an SLM or plates; give this or masks.index");
    TRY(modulator_create(arena, masks, &network->modulator));
    network->transmission = pow(network->modulator.mean_power, network_depth(network));
    return true;
}

static bool check_memory(const Network *network, bool training) {
    const Model *model = &network->base;
    const double copies =
        (training ? 4 : 2) +
        network->modulator.lossy; // with Adam's three, or with the file being read
    double bytes = simulator_bytes(network, (Simulation){.view = &model->view, INT_MAX});
    if (training)
        bytes = fmax(bytes + learner_bytes(network),
                     simulator_bytes(network, (Simulation){.view = &model->true_view, INT_MAX}));
    return memory_check(model->context, bytes + copies * sizeof(float) * (double)model->state_count,
                        "this network", "use a smaller grid, fewer layers or fewer threads") ||
           (spec_blame(model->context, &model->spec, "optics.grid"), false);
}

Model *diffractive_create(Arena *arena, const Spec *spec, const TaskShape *shapes, bool training) {
    Network *network = NEW(arena, Network, 1);
    TRY(network);
    Model *model = &network->base;
    model_init(model, &OPS, arena->context, spec, shapes);
    network->arena = arena;
    for (int task = 0; task < spec->task_count; task++)
        TRY(!shapes[task].is_table ||
            REFUSE_KEY(model->context, spec, "tasks.data",
                       "task %s is a table of %d features, and masks need images; use model: mesh, "
                       "or name the columns pixel0, pixel1, ...",
                       spec->tasks[task].name, shapes[task].image_size[1]));
    TRY(settle_layout(network) && settle_masks(arena, network) && settle_physics(network) &&
        noise_check(network));
    TRY(spec->train.fine_share + spec->train.finest_share <= 1 ||
        REFUSE_KEY(model->context, spec, "train.fine_share", "with finest_share, it exceeds 1"));
    if (spec->train.temperature == AUTOMATIC)
        model->spec.train.temperature = loss_default_temperature(model);
    model->has_efficiency = true;
    model->usual_draws = 10;
    model->outputs_ignore_task =
        spec->readout.arms == ARMS_COMBINED || network_arm_count(network) == 1;
    model->parameter_count = network->mask_area * network->mask_count;
    model->state_count = model->parameter_count * (training && model->view.fineness > 1 ? 2 : 1);
    TRY(check_memory(network, training));
    TRY(model->state = NEW(arena, float, model->state_count));
    TRY(!network->modulator.lossy ||
        (network->amplitudes = NEW(arena, float, model->parameter_count)));
    const double centre = starting_phase(network);
    const RandomKey key = random_key(spec->train.seed, RANDOM_INITIAL_VALUES, 0);
    for (size_t i = 0; training && i < model->parameter_count; i++)
        model->state[i] =
            (float)(centre + random_between(key, i, -spec->train.roughness, spec->train.roughness));
    return model;
}
