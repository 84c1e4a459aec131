#include "sweep/trained_runs.h"

#include "sweep/sweep_files.h"
#include "train/trainer.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { NUMBER_DIGITS = 8 };

static bool train_into(Context *context, const Spec *spec, const char *path) {
    SCOPED_ARENA(scratch, context);
    TrainingResult result;
    if (train_run(&scratch, spec, path, START_REUSE, &result))
        return true;
    if (context->status == STATUS_INTERRUPTED)
        context_set_error(context, STATUS_INTERRUPTED,
                          "interrupted; run the same sweep again to go on");
    return false;
}

// Leaves `path` nullptr if no run with this label will do.
static bool reuse(Arena *arena, const Spec *spec, const char *folder, const char *label,
                  const char **path) {
    Context *context = arena->context;
    Listing entries = {};
    const char *like = sweep_path(arena, folder, label, 0);
    TRY(like);
    TRY(!path_exists(folder) || folder_list(arena, folder, &entries));
    for (int i = 0; i < entries.count; i++) {
        *path = entries.paths[i];
        if (strlen(*path) != strlen(like) || !name_has_checksum(*path, "*", "") ||
            strncmp(*path, like, strlen(like) - NUMBER_DIGITS) != 0)
            continue;
        context_note(context, "checking %s", *path);
        if (train_into(context, spec, *path))
            return true;
        TRY(context->status == STATUS_BAD_INPUT);
        context_note(context, "not reused: %s", context->message);
    }
    *path = nullptr;
    return true;
}

static const char *train_anew(Arena *arena, const Spec *spec, const char *folder,
                              const char *label) {
    const char *text = spec_text(arena, spec, TEXT_PLAIN), *path;
    TRY(text);
    uint32_t number = crc32_z(0, (const Bytef *)text, strlen(text));
    do
        TRY(path = sweep_path(arena, folder, label, number++));
    while (path_is_taken(path));
    context_note(arena->context, "training %s", path);
    return train_into(arena->context, spec, path) ? path : nullptr;
}

bool trained_run_get(Arena *arena, const Spec *spec, const char *folder, const char *label,
                     int *format, Run *run, uint32_t *number) {
    Spec *own = NEW(arena, Spec, 1);
    const char *format_text = arena_format(arena, "%d", *format), *path;
    TRY(own && format_text);
    *own = *spec;
    TRY(!*format || spec_set(arena->context, own, "format", format_text, false));
    TRY(reuse(arena, own, folder, label, &path));
    TRY(path || (path = train_anew(arena, own, folder, label)));
    *number = (uint32_t)strtoul(path + strlen(path) - NUMBER_DIGITS, nullptr, 16);
    TRY(run_open(arena, path, nullptr, 0, run));
    *format = run->model->spec.format;
    // A reused run may name the same training data in another place, beside other test data.
    for (int task = 0; task < spec->task_count; task++)
        memcpy(run->model->spec.tasks[task].data, spec->tasks[task].data, PATH_MAX);
    return true;
}
