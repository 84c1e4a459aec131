#include "run/run.h"

#include "base/drafts.h"
#include "base/ranks.h"
#include "diffractive/model.h"
#include "mesh/network.h"
#include "run/own_files.h"
#include "run/replacement.h"
#include "spec/paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

Model *model_create(Arena *arena, const Spec *spec, const TaskShape *shapes, bool training) {
    return (spec->family == FAMILY_MESH ? mesh_network_create
                                        : diffractive_create)(arena, spec, shapes, training);
}

Model *model_derive(Arena *arena, const Model *trained, const Spec *spec) {
    Model *model = model_create(arena, spec, trained->shapes, false);
    return model && model->ops->derive(model, trained) ? model : nullptr;
}

char *run_path(Arena *arena, const Run *run, const char *file) {
    return path_in(arena, run->folder, file);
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
    TRY(run_check_metadata(model->context, stored));
    TRY(model->ops->tensors(model, &scratch, &wanted));
    for (int i = 0; i < wanted.count; i++)
        TRY(safetensors_take(model->context, stored, &wanted.tensors[i]));
    // A tool that edits the tensors writes its own header. Under ours, a change is damage.
    if (has_checksum(run, "header_crc32", stored->header_checksum) &&
        !has_checksum(run, "data_crc32", stored->data_checksum))
        return REFUSE(model->context, "the data does not match its checksum");
    run->stored_tensor_checksum = run->tensor_checksum = safetensors_data_checksum(&wanted);
    return model->ops->check_loaded(model);
}

bool run_with_model(const Run *run, Model *model, Run *other) {
    SCOPED_ARENA(scratch, model->context);
    TensorFile tensors = {};
    TRY(model->ops->tensors(model, &scratch, &tensors));
    *other = *run;
    other->model = model;
    other->tensor_checksum = safetensors_data_checksum(&tensors);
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

static bool read_spec(Run *run, const char *path, Spec *spec) {
    SCOPED_ARENA(scratch, run->arena->context);
    Spec *written = NEW(&scratch, Spec, 1);
    TRY(written);
    TRY(spec_read_as_written(scratch.context, path, written, spec));
    TRY(file_checksum(scratch.context, path, &run->spec_file_checksum));
    TRY(run->stated_paths = json_hold(run->arena, json_object()));
    SpecPath stated[MAX_SPEC_PATHS], found[MAX_SPEC_PATHS];
    spec_paths(written, stated);
    for (int i = spec_paths(spec, found) - 1; i >= 0; i--)
        if (strcmp(found[i].path, stated[i].path) != 0)
            json_object_set_new(run->stated_paths, found[i].path, json_string(stated[i].path));
    return true;
}

static bool read_run(Arena *arena, const char *folder, const Override *overrides, int count,
                     Run *run) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    *run = (Run){.arena = arena, .folder = arena_format(arena, "%s", folder)};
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
    TRY(read_spec(run, spec_path, spec));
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

// A replacement brings a new file.
static ino_t model_file_number(const char *folder) {
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s/%s", folder, MODEL_FILE);
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

// Readers take no lock, so they never hold up a training. One that a replacement overtook starts
// again.
bool run_open(Arena *arena, const char *folder, const Override *overrides, int count, Run *run) {
    enum { ATTEMPTS = 5 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const ino_t number = model_file_number(folder);
        TRY(replacement_finish(arena->context, folder));
        const bool opened = read_run(arena, folder, overrides, count, run);
        if (!replacement_is_pending(folder) && model_file_number(folder) == number)
            return opened;
    }
    return FAIL(arena->context, "%s keeps changing while it is read", folder);
}

// The record as it is now in the folder, unless that is another run's.
static json_t *lock_and_reread(Arena *arena, const Run *run) {
    const char *spec_path = run_path(arena, run, SPEC_FILE);
    const char *record_path = run_path(arena, run, RECORD_FILE);
    json_t *own = json_hold(arena, json_copy(run->record));
    uint32_t spec_checksum = 0;
    TRY(spec_path && record_path && own);
    TRY(lock_for_writing(arena, run->folder));
    json_t *record = json_read(arena, record_path);
    TRY(record);
    TRY(file_checksum(arena->context, spec_path, &spec_checksum));
    json_object_set(own, "results", json_object_get(record, "results"));
    TRY((json_equal(own, record) && spec_checksum == run->spec_file_checksum &&
         !replacement_is_pending(run->folder)) ||
        FAIL(arena->context, "%s was replaced or edited in the meantime", run->folder));
    return record;
}

bool run_lock(Arena *arena, const Run *run) {
    return lock_and_reread(arena, run);
}

static bool store_pictures(const Run *run) {
    const Model *model = run->model;
    SCOPED_ARENA(scratch, model->context);
    const char *draft = folder_scratch(&scratch, run->folder, PICTURES_FOLDER);
    TRY(draft);
    TRY(!model->ops->draw || model->ops->draw(model, draft));
    return own_files_replace(model->context, run->folder, draft, NAME_LIST(PICTURES_FOLDER),
                             USERS_FILE_STAYS);
}

static bool store_files(Arena *arena, Run *run, TensorFile *file) {
    const char *spec_path = run_path(arena, run, SPEC_FILE);
    const char *model_path = run_path(arena, run, MODEL_FILE);
    TRY(spec_path && model_path);
    TRY(lock_for_writing(arena, run->folder));
    run->spec_file_checksum = 0;
    TRY(file_checksum(arena->context, spec_path, &run->spec_file_checksum));
    TRY(store_pictures(run));
    return safetensors_write(arena->context, model_path, file);
}

bool run_store_model(Run *run) {
    Model *model = run->model;
    SCOPED_ARENA(scratch, model->context);
    TensorFile file = {.metadata = run_metadata(&scratch)};
    const char *record_path = run_path(&scratch, run, RECORD_FILE);
    TRY(record_path && file.metadata);
    TRY(model->ops->tensors(model, &scratch, &file));
    const bool leads = rank_leads(model->context);
    TRY(!leads || store_files(&scratch, run, &file));
    run->stored_tensor_checksum = run->tensor_checksum = file.data_checksum;
    TRY(run->record =
            json_hold(run->arena, json_pack("{s:i, s:o, s:I, s:I, s:{}}", "format", RUN_FORMAT,
                                            "tasks", shapes_describe(model), "header_crc32",
                                            (json_int_t)file.header_checksum, "data_crc32",
                                            (json_int_t)file.data_checksum, "results")));
    return !leads || json_write(model->context, record_path, run->record);
}

// With the paths that spec.yaml states, so that stored results hold when the project moves.
static const char *result_key(Arena *arena, const Run *run, const char *name) {
    Spec *spec = NEW(arena, Spec, 1);
    TRY(spec);
    *spec = run->model->spec;
    SpecPath paths[MAX_SPEC_PATHS];
    for (int i = spec_paths(spec, paths) - 1; i >= 0; i--) {
        const char *stated = json_text_at(run->stated_paths, paths[i].path);
        if (*stated)
            snprintf(paths[i].path, PATH_MAX, "%s", stated);
    }
    const char *text = spec_text(arena, spec, TEXT_OF_SCORES);
    TRY(text);
    return arena_format(arena, "%s, tensors %08x, spec %08lx, device %d", name,
                        run->tensor_checksum, crc32_z(0, (const Bytef *)text, strlen(text)),
                        (int)arena->context->device);
}

json_t *run_recall(const Run *run, const char *name) {
    SCOPED_ARENA(scratch, run->arena->context);
    const char *key = result_key(&scratch, run, name);
    json_t *result = key ? json_object_get(json_object_get(run->record, "results"), key) : nullptr;
    return json_is_object(result) ? result : nullptr;
}

// Into the record as it is now, which other commands may have added to.
static bool write_result(const Run *run, const char *key, json_t *result) {
    SCOPED_ARENA(scratch, run->arena->context);
    const char *path = run_path(&scratch, run, RECORD_FILE);
    TRY(path);
    json_t *record = lock_and_reread(&scratch, run);
    TRY(record);
    json_object_set(json_object_get(record, "results"), key, result);
    return json_write(scratch.context, path, record);
}

bool run_keep(Run *run, const char *name, json_t *result) {
    Context *context = run->arena->context;
    SCOPED_ARENA(scratch, context);
    const char *key = result_key(&scratch, run, name);
    TRY(key);
    json_object_set(json_object_get(run->record, "results"), key, result);
    // The result stands even where it cannot be stored, as in a read-only run.
    if (rank_leads(context) && !write_result(run, key, result))
        context_note(context, "the result was not stored: %s", context->message);
    return true;
}

bool run_draft(Arena *arena, Model *model, const char *folder, Run *run) {
    *run = (Run){.arena = arena, .model = model};
    TRY(run->folder = folder_draft(arena, folder));
    const char *path = run_path(arena, run, SPEC_FILE),
               *text = spec_text_in(arena, &model->spec, folder);
    TRY(path && text);
    TRY(file_write_text(arena->context, path, text));
    return run_store_model(run);
}
