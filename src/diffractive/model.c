#include "diffractive/model.h"

#include "base/numeric.h"
#include "diffractive/layout.h"
#include "diffractive/pictures.h"
#include "diffractive/sampling.h"
#include "diffractive/tasks.h"
#include "diffractive/training.h"
#include "plan/camera.h"
#include "simulation/readout.h"
#include "simulation/respond.h"

#include <string.h>

static bool gradient(Model *model, const Step *step, float *on_phases, Tally *tallies,
                     double *loss) {
    return methods_gradient(((Network *)model)->methods, step, on_phases, tallies, loss);
}

static void after_update(Model *model, const Step *step) {
    methods_after_update(((Network *)model)->methods, step);
}

static bool respond(Model *model, const Fidelity *fidelity, const Query *queries, int count) {
    if (fidelity->by_training)
        return methods_estimate(((Network *)model)->methods, queries, count);
    const Setup setup = network_setup((Network *)model);
    return setup_respond(&setup, fidelity, queries, count);
}

static void read_out(const Model *model, const Noise *noise, int draw, const Query *query,
                     float *readings) {
    const Setup setup = network_setup((Network *)model);
    readout_draw(&setup, noise, draw, query, readings);
}

static void describe(const Model *model, json_t *result) {
    const Network *network = (const Network *)model;
    json_object_set_new(result, "physics", json_string(PHYSICS_NAMES[model->fidelity.kind]));
    json_object_set_new(result, "oversample", json_integer(model->fidelity.oversampling));
    json_object_set_new(result, "method", json_string(METHOD_NAMES[network->method]));
    json_object_set_new(result, "fresnel_error", json_real(network->fresnel_error));
    json_object_set_new(result, "parts",
                        json_pack("{s:i, s:i}", "masks", network->bench.mask_count, "detectors",
                                  network->detectors.count));
}

static bool add_plane(TensorFile *file, const char *name, ElementType type, const Bench *bench,
                      void *values) {
    file->tensors[file->count++] = (Tensor){.name = name,
                                            .array = {.type = type,
                                                      .rank = 2,
                                                      .shape = {bench->pixels[0], bench->pixels[1]},
                                                      .data = values}};
    return name;
}

static bool list_tensors(Model *model, Arena *arena, TensorFile *file) {
    Network *network = (Network *)model;
    const Bench *bench = &network->bench;
    TRY(file->tensors = NEW(arena, Tensor, 2 * bench->element_count + 1));
    float *const parts[] = {model->state, network->amplitudes};
    for (int part = 0; part < 2 && parts[part]; part++)
        for (int mask = 0; mask < bench->mask_count; mask++) {
            const char *name = arena_format(arena, "%s.%s", part ? "amplitude" : "phase",
                                            network_mask_name(network, mask));
            TRY(add_plane(file, name, TYPE_F32, bench, parts[part] + mask * network->mask_area));
        }
    // As pairs of floats, which every release of the safetensors libraries can read.
    for (const Element *element = bench->elements; element < bench->elements + bench->element_count;
         element++) {
        if (!element->values)
            continue;
        TRY(add_plane(file, arena_format(arena, "%s.%d", element->kind->key, element->index),
                      TYPE_F32, bench, element->values));
        Array *pairs = &file->tensors[file->count - 1].array;
        pairs->shape[pairs->rank++] = 2;
    }
    file->tensors[file->count++] = (Tensor){.name = "detectors",
                                            .array = {.type = TYPE_I32,
                                                      .rank = 2,
                                                      .shape = {network->detectors.count, 4},
                                                      .data = network->detectors.boxes}};
    return true;
}

static bool check_loaded(Model *model) {
    Network *network = (Network *)model;
    network->settled = true;
    return camera_check_regions(model->context, &network->bench.camera, &network->detectors);
}

static bool finish(Model *model) {
    Network *network = (Network *)model;
    for (int mask = 0; mask < network->bench.mask_count; mask++)
        network_settle_mask(network, mask);
    return check_loaded(model);
}

// Masks go by their names if all are found so. Otherwise they go by their order, which must not
// contradict a name.
static bool copy_masks(Network *network, const Network *from, bool with_amplitudes) {
    const Bench *bench = &network->bench, *old = &from->bench;
    if (bench->pixels[0] != old->pixels[0] || bench->pixels[1] != old->pixels[1] ||
        bench->mask_count != old->mask_count)
        return REFUSE(network->base.context, "that run has %d masks of %dx%d, not %d of %dx%d",
                      old->mask_count, old->pixels[0], old->pixels[1], bench->mask_count,
                      bench->pixels[0], bench->pixels[1]);
    Context unused = {};
    bool named = true;
    int element;
    for (int mask = 0; mask < bench->mask_count; mask++)
        named &= bench_find_mask(&unused, old, network_mask_name(network, mask), &element);
    for (int mask = 0; mask < bench->mask_count; mask++) {
        const bool found =
            bench_find_mask(&unused, old, network_mask_name(network, mask), &element);
        if (found && !named && old->elements[element].index != mask)
            return REFUSE(
                network->base.context,
                "mask %s has moved, and others have new names; keep that run's names, or its order",
                network_mask_name(network, mask));
        const size_t area = network->mask_area,
                     source = (found ? old->elements[element].index : mask) * area;
        memcpy(network->base.state + mask * area, from->base.state + source, area * sizeof(float));
        if (with_amplitudes && network->amplitudes)
            memcpy(network->amplitudes + mask * area, from->amplitudes + source,
                   area * sizeof(float));
    }
    return true;
}

// Format 1 left masks on the wrap.
static bool start_from(Model *model, const Model *earlier) {
    TRY(copy_masks((Network *)model, (const Network *)earlier, false));
    if (network_starting_phase((const Network *)earlier) == 0)
        for (size_t i = 0; i < model->parameter_count; i++)
            model->state[i] += (float)network_starting_phase((const Network *)model);
    return true;
}

static bool same_levels(const MaskSpec *a, const MaskSpec *b) {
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
    const bool rounds = !same_levels(&model->spec.masks, &trained->spec.masks);
    TRY(copy_masks(network, source, !rounds));
    TRY(network_read_plates(network, source));
    network_move_detectors(network, source);
    TRY(network_choose_sampling(network, false));
    return (rounds ? finish : check_loaded)(model);
}

static const ModelOps OPS = {
    .choose_pace = network_choose_pace,
    .plan = network_plan_training,
    .begin_stage = network_begin_stage,
    .gradient = gradient,
    .after_update = after_update,
    .finish = finish,
    .start_from = start_from,
    .derive = derive,
    .respond = respond,
    .read_out = read_out,
    .fidelities = network_list_fidelities,
    .describe = describe,
    .tensors = list_tensors,
    .check_loaded = check_loaded,
    .draw = network_draw,
};

static bool settle_device(Arena *arena, Network *network) {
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
    network->device = (MaskDevice){.wavelength = spec->optics.wavelength,
                                   .fill_factor = masks->fill_factor,
                                   .unmodulated = masks->unmodulated};
    return modulator_create(arena, masks, &network->device.modulator);
}

Model *diffractive_create(Arena *arena, const Spec *spec, const TaskShape *shapes, bool fresh) {
    Network *network = NEW(arena, Network, 1);
    TRY(network);
    Model *model = &network->base;
    model_init(model, &OPS, arena->context, spec, shapes);
    network->cache.arena = arena;
    TRY(network_lay_out(arena, network));
    TRY(settle_device(arena, network));
    TRY(network_set_tasks(arena, network));
    TRY(network_check_noise(network));
    TRY(spec->train.fine_share + spec->train.finest_share <= 1 ||
        REFUSE_KEY(model->context, spec, "train.fine_share", "with finest_share, it exceeds 1"));
    model->has_efficiency = true;
    model->usual_draws = 10;
    model->outputs_ignore_task =
        spec->readout.arms == ARMS_COMBINED || bench_arm_count(&network->bench) == 1;
    model->parameter_count = network->mask_area * network->bench.mask_count;
    TRY(network_choose_sampling(network, fresh));
    TRY(model->state = NEW(arena, float, model->state_count));
    if (network->device.modulator.lossy)
        TRY(network->amplitudes = NEW(arena, float, model->parameter_count));
    TRY(network->passes = passes_create(arena));
    if (!fresh)
        return model;
    network_start_phases(network);
    return network_read_plates(network, nullptr) ? model : nullptr;
}
