// Making, editing and saving a network.
#include "api/network.h"

#include "api/arguments.h"
#include "api/spec.h"
#include "base/drafts.h"
#include "run/task_data.h"

#include <stdlib.h>
#include <string.h>

static bool adopt(onn_network *network, Model *model) {
    TRY(model);
    Network *inner = network->inner = (Network *)model;
    TRY(network->mask_names = NEW(&network->arena, const char *, inner->bench.mask_count));
    TRY(network->settled_phases = NEW(&network->arena, float, model->parameter_count));
    for (int mask = 0; mask < inner->bench.mask_count; mask++)
        network->mask_names[mask] = network_mask_name(inner, mask);
    memcpy(network->settled_phases, model->state, model->parameter_count * sizeof(float));
    return true;
}

static bool check_family(Context *context, const Spec *spec) {
    return spec->family == FAMILY_DIFFRACTIVE ||
           REFUSE(context,
                  "%s is a mesh, which has no masks or fields; only model: diffractive has",
                  spec->source);
}

static Model *model_from_spec(Arena *arena, const Spec *spec) {
    Splits splits[MAX_TASKS];
    TaskShape shapes[MAX_TASKS];
    TRY(check_family(arena->context, spec));
    TRY(spec->task_count == 0 || task_data_load(arena, spec, NEED_ALL, splits, shapes));
    Model *model = model_create(arena, spec, shapes, true);
    TRY(model);
    return model->ops->finish(model) ? model : nullptr;
}

static Model *model_from_run(Arena *arena, const char *folder, const onn_pair *pairs, int count) {
    const Override *overrides = overrides_of(arena, pairs, count);
    Run run;
    TRY(overrides);
    TRY(run_open(arena, folder, overrides, count, &run));
    TRY(check_family(arena->context, &run.model->spec));
    return run.model;
}

static onn_network *allocate(onn_context *context) {
    onn_network *network = malloc(sizeof *network);
    TRY(network || FAIL(&context->inner, "out of memory"));
    *network = (onn_network){.context = context, .arena = {.context = &context->inner}};
    return network;
}

static onn_status end_with_network(Call *call, Model *model, onn_network **network) {
    if (*network && !adopt(*network, model)) {
        onn_network_destroy(*network);
        *network = nullptr;
    }
    return call_end(call, *network);
}

onn_status onn_network_create(onn_context *context, const onn_spec *spec, onn_network **network) {
    Call call = call_begin(context);
    *network = allocate(context);
    return end_with_network(
        &call, *network ? model_from_spec(&(*network)->arena, &spec->inner) : nullptr, network);
}

onn_status onn_network_open(onn_context *context, const char *folder, const onn_pair *overrides,
                            int override_count, onn_network **network) {
    Call call = call_begin(context);
    *network = allocate(context);
    return end_with_network(
        &call,
        *network ? model_from_run(&(*network)->arena, folder, overrides, override_count) : nullptr,
        network);
}

void onn_network_destroy(onn_network *network) {
    if (network)
        arena_release(&network->arena);
    free(network);
}

void onn_network_layout(onn_network *network, onn_layout *layout) {
    const Network *inner = network->inner;
    const Bench *bench = &inner->bench;
    *layout = (onn_layout){
        .wavelength = bench->wavelength,
        .grid = {.rows = bench->pixels[0], .columns = bench->pixels[1], .pitch = bench->pitch},
        .camera = {.rows = bench->camera.size[0],
                   .columns = bench->camera.size[1],
                   .pitch = bench->camera.pitch},
        .mask_count = bench->mask_count,
        .mask_names = network->mask_names,
        .phases = inner->base.state,
        .detector_count = inner->detectors.count,
        .detectors = inner->detectors.boxes[0]};
}

bool network_take_edits(onn_network *network) {
    Network *inner = network->inner;
    const size_t bytes = inner->mask_area * sizeof(float);
    for (int mask = 0; mask < inner->bench.mask_count; mask++) {
        float *phases = inner->base.state + mask * inner->mask_area,
              *settled = network->settled_phases + mask * inner->mask_area;
        if (memcmp((const void *)phases, settled, bytes) == 0)
            continue;
        const Array array = {.type = TYPE_F32,
                             .rank = 2,
                             .shape = {inner->bench.pixels[0], inner->bench.pixels[1]},
                             .data = phases};
        TRY(array_check_finite(inner->base.context, &array) ||
            BLAME(inner->base.context, "mask %s", network->mask_names[mask]));
        network_settle_mask(inner, mask);
        memcpy(settled, phases, bytes);
    }
    return true;
}

static bool save(Arena *arena, onn_network *network, const char *folder) {
    Run run;
    TRY(network_take_edits(network));
    TRY(folder_check_free(arena->context, folder));
    TRY(run_draft(arena, &network->inner->base, folder, &run));
    return folder_publish(arena->context, run.folder, folder);
}

onn_status onn_network_save(onn_network *network, const char *folder) {
    Call call = call_begin(network->context);
    return call_end(&call, save(&call.scratch, network, folder));
}
