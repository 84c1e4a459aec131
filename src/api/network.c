// Making, editing and saving a network.
#include "api/network.h"

#include "api/arguments.h"
#include "api/spec.h"
#include "base/drafts.h"
#include "run/task_data.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool adopt(onn_network *network, Model *model) {
    TRY(model);
    Network *inner = network->inner = (Network *)model;
    TRY(network->mask_names = NEW(&network->arena, const char *, inner->bench.mask_count));
    TRY(network->settled_phases = NEW(&network->arena, float, model->parameter_count));
    TRY(network->shapes = NEW(&network->arena, FieldShape, inner->bench.element_count + 1));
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

bool network_check_mask(const onn_network *network, int mask, const float *phases) {
    const int *grid = network->inner->bench.pixels;
    const Array array = {
        .type = TYPE_F32, .rank = 2, .shape = {grid[0], grid[1]}, .data = (void *)phases};
    return array_check_finite(&network->context->inner, &array) ||
           BLAME(&network->context->inner, "mask %s", network->mask_names[mask]);
}

// A mask that is as it was keeps its amplitudes, which an imported run may have set freely.
static bool take_mask(onn_network *network, int mask, const float *given) {
    Network *inner = network->inner;
    const size_t bytes = inner->mask_area * sizeof(float);
    float *phases = inner->base.state + mask * inner->mask_area,
          *settled = network->settled_phases + mask * inner->mask_area;
    const bool changed = memcmp((const void *)given, settled, bytes) != 0;
    TRY(!changed || network_check_mask(network, mask, given));
    if (given != phases)
        memmove(phases, given, bytes);
    if (changed) {
        network_settle_mask(inner, mask);
        memcpy(settled, phases, bytes);
    }
    return true;
}

bool network_take_edits(onn_network *network) {
    const Network *inner = network->inner;
    for (int mask = 0; mask < inner->bench.mask_count; mask++)
        TRY(take_mask(network, mask, inner->base.state + mask * inner->mask_area));
    return true;
}

static bool set_mask(onn_network *network, const char *name, const float *phases) {
    Context *context = &network->context->inner;
    const Bench *bench = &network->inner->bench;
    int element;
    TRY((name && phases) || REFUSE(context, "give a mask's name and its phases"));
    TRY(bench_find_mask(context, bench, name, &element));
    return take_mask(network, bench->elements[element].index, phases);
}

onn_status onn_network_set_mask(onn_network *network, const char *name, const float *phases) {
    Call call = call_begin(network->context);
    return call_end(&call, set_mask(network, name, phases));
}

static bool move_data(Context *context, Spec *spec, const onn_pair *data) {
    int task;
    TRY(spec_find_task(context, spec, data->key, &task));
    char *path = spec->tasks[task].data;
    return snprintf(path, PATH_MAX, "%s", data->value) < PATH_MAX ||
           REFUSE(context, "the path of task %s's data is too long", data->key);
}

static bool write_run(Arena *arena, Model *model, const char *folder, const onn_pair *data,
                      int data_count) {
    Run run;
    for (int i = 0; i < data_count; i++)
        TRY(move_data(arena->context, &model->spec, &data[i]));
    TRY(folder_check_free(arena->context, folder));
    TRY(run_draft(arena, model, folder, &run));
    return folder_publish(arena->context, run.folder, folder);
}

static bool save(Arena *arena, onn_network *network, const char *folder, const onn_pair *data,
                 int data_count) {
    Model *model = &network->inner->base;
    Spec *own = NEW(arena, Spec, 1);
    TRY(own);
    TRY(folder || REFUSE(arena->context, "give a folder"));
    TRY(network_take_edits(network));
    *own = model->spec;
    const bool written = write_run(arena, model, folder, data, data_count);
    model->spec = *own;
    return written;
}

onn_status onn_network_save(onn_network *network, const char *folder, const onn_pair *data,
                            int data_count) {
    Call call = call_begin(network->context);
    return call_end(&call, save(&call.scratch, network, folder, data, data_count));
}
