#include "run/run.h"

#include "base/team.h"
#include "diffractive/network.h"
#include "mesh/chip.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

const char SPEC_FILE[] = "spec.yaml", MODEL_FILE[] = "model.safetensors",
           RECORD_FILE[] = "run.json", HISTORY_FILE[] = "history.csv",
           CHECKPOINT_FILE[] = "checkpoint.safetensors";

Model *model_create(Arena *arena, const Spec *spec, const TaskShape *shapes, bool training) {
    return (spec->family == FAMILY_MESH ? chip_create : diffractive_create)(arena, spec, shapes,
                                                                            training);
}

Model *model_derive(Arena *arena, const Model *trained, const Spec *spec) {
    Model *model = model_create(arena, spec, trained->shapes, false);
    return model && model->ops->derive(model, trained) ? model : nullptr;
}

char *run_path(Arena *arena, const Run *run, const char *file) {
    return arena_format(arena, "%s/%s", run->folder, file);
}

json_t *run_metadata(Arena *arena) {
    return json_hold(arena, json_pack("{s:o}", "optonn_format", json_sprintf("%d", RUN_FORMAT)));
}

static bool check_format(Context *context, long long format) {
    return format <= RUN_FORMAT || REFUSE(context, "format %lld needs a newer optonn", format);
}

// Other tools drop the metadata when they save a file again.
bool run_check_metadata(Context *context, const TensorFile *file) {
    const char *format = safetensors_text(file, "optonn_format");
    return !format || check_format(context, strtoll(format, nullptr, 10));
}

static bool read_record(Context *context, const Run *run, const Spec *spec, TaskShape *shapes) {
    json_int_t format;
    if (json_unpack(run->record, "{s:I}", "format", &format) != 0)
        return REFUSE(context, "the format version is missing");
    TRY(check_format(context, format));
    TRY(json_is_object(json_object_get(run->record, "results")) ||
        REFUSE(context, "it is damaged"));
    return shapes_read(context, json_object_get(run->record, "tasks"), spec, shapes);
}

static bool has_checksum(const Run *run, const char *name, uint32_t checksum) {
    return json_integer_value(json_object_get(run->record, name)) == checksum;
}

static bool take_tensors(Run *run, const TensorFile *stored) {
    Model *model = run->model;
    SCOPED_ARENA(scratch, model->context);
    TensorFile wanted = {};
    TRY(run_check_metadata(model->context, stored) &&
        model->ops->tensors(model, &scratch, &wanted));
    for (int i = 0; i < wanted.count; i++)
        TRY(safetensors_take(model->context, stored, &wanted.tensors[i]));
    // A tool that edits the tensors writes its own header. Under ours, a change is damage.
    if (has_checksum(run, "header_crc32", stored->header_checksum) &&
        !has_checksum(run, "data_crc32", stored->data_checksum))
        return REFUSE(model->context, "the data does not match its checksum");
    run->tensor_checksum = safetensors_data_checksum(&wanted);
    return model->ops->check_loaded(model);
}

bool run_with_model(const Run *run, Model *model, Run *other) {
    SCOPED_ARENA(scratch, model->context);
    TensorFile tensors = {};
    TRY(model->ops->tensors(model, &scratch, &tensors));
    *other =
        (Run){run->arena, run->folder, model, run->record, safetensors_data_checksum(&tensors)};
    return true;
}

static bool read_model(Arena *arena, Run *run, const Spec *spec, const TaskShape *shapes,
                       const char *path) {
    SCOPED_ARENA(scratch, arena->context);
    TensorFile stored;
    TRY(run->model = model_create(arena, spec, shapes, false));
    return (safetensors_read(&scratch, path, &stored) &&
            (take_tensors(run, &stored) || BLAME(arena->context, "%s", path))) ||
           BLAME(arena->context, "damaged or mismatched model (restore it, or rebuild it from the "
                                 "checkpoint with train --resume)");
}

bool run_open(Arena *arena, const char *folder, const Override *overrides, int count, Run *run) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    *run = (Run){arena, .folder = arena_format(arena, "%s", folder)};
    TRY(run->folder);
    const char *spec_path = run_path(&scratch, run, SPEC_FILE);
    const char *model_path = run_path(&scratch, run, MODEL_FILE);
    const char *record_path = run_path(&scratch, run, RECORD_FILE);
    Spec *spec = NEW(&scratch, Spec, 2), *changed = spec + 1;
    TRY(spec_path && model_path && record_path && spec);
    if (!path_exists(spec_path))
        return REFUSE(context, "%s is not a run folder: it has no %s", folder, SPEC_FILE);
    if (!path_exists(record_path) || !path_exists(model_path))
        return REFUSE(context,
                      "%s is missing; finish the run with: optonn train %s --out %s --resume",
                      path_exists(model_path) ? record_path : model_path, spec_path, folder);
    TRY(spec_read(context, spec_path, spec));
    *changed = *spec;
    for (int i = 0; i < count; i++)
        TRY(spec_set(context, changed, overrides[i].key, overrides[i].value, true));
    TaskShape shapes[MAX_TASKS];
    TRY(run->record = json_read(arena, record_path));
    TRY(read_record(context, run, spec, shapes) || BLAME(context, "%s", record_path));
    spec->optics = changed->optics; // the stored physics may not fit in this machine's memory
    TRY(read_model(count > 0 ? &scratch : arena, run, spec, shapes, model_path));
    if (count == 0)
        return true;
    Model *derived = model_derive(arena, run->model, changed);
    return derived && run_with_model(run, derived, run);
}

static bool write_record(const Run *run) {
    if (!team_leads(run->arena->context))
        return true;
    SCOPED_ARENA(scratch, run->arena->context);
    const char *path = run_path(&scratch, run, RECORD_FILE);
    return path && json_write(scratch.context, path, run->record);
}

bool run_store_model(Run *run) {
    Model *model = run->model;
    SCOPED_ARENA(scratch, model->context);
    TensorFile file = {.metadata = run_metadata(&scratch)};
    const char *path = run_path(&scratch, run, MODEL_FILE);
    TRY(path && file.metadata && model->ops->tensors(model, &scratch, &file));
    const bool leads = team_leads(model->context);
    TRY(!leads || safetensors_write(model->context, path, &file));
    run->tensor_checksum = file.data_checksum;
    TRY(run->record =
            json_hold(run->arena, json_pack("{s:i, s:o, s:I, s:I, s:{}}", "format", RUN_FORMAT,
                                            "tasks", shapes_describe(model), "header_crc32",
                                            (json_int_t)file.header_checksum, "data_crc32",
                                            (json_int_t)file.data_checksum, "results")));
    return write_record(run) &&
           (!leads || !model->ops->draw || model->ops->draw(model, run->folder));
}

static const char *result_key(Arena *arena, const Run *run, const char *name) {
    const char *spec = spec_text(arena, &run->model->spec, TEXT_OF_SCORES);
    TRY(spec);
    return arena_format(arena, "%s, tensors %08x, spec %08lx, device %d", name,
                        run->tensor_checksum, crc32_z(0, (const Bytef *)spec, strlen(spec)),
                        (int)arena->context->device);
}

json_t *run_recall(const Run *run, const char *name) {
    SCOPED_ARENA(scratch, run->arena->context);
    const char *key = result_key(&scratch, run, name);
    json_t *result = key ? json_object_get(json_object_get(run->record, "results"), key) : nullptr;
    return json_is_object(result) ? result : nullptr;
}

bool run_keep(Run *run, const char *name, json_t *result) {
    Context *context = run->arena->context;
    SCOPED_ARENA(scratch, context);
    const char *key = result_key(&scratch, run, name);
    TRY(key);
    json_object_set(json_object_get(run->record, "results"), key, result);
    // The result stands even where it cannot be kept, as in a read-only run.
    if (!write_record(run))
        context_note(context, "the result was not kept: %s", context->message);
    return true;
}
