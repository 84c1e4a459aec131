#include "study/export.h"

#include "study/evaluate.h"

#include <errno.h>
#include <ftw.h>
#include <string.h>
#include <unistd.h>

enum { EXPORT_FORMAT = 1 };

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void remove_folder(void *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

json_t *export_run(Arena *arena, Run *run, const char *format, const char *folder) {
    Context *context = arena->context;
    const Model *model = run->model;
    TRY(model->ops->export_files || REFUSE(context, "only mesh runs can be exported"));
    int length = (int)strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    char *partial = arena_format(arena, "%.*s.%ld.partial", length, folder, (long)gettid());
    const char *spec = spec_text(arena, &model->spec, TEXT_PLAIN);
    TRY(partial && spec && folder_create(context, partial) &&
        arena_adopt(arena, partial, remove_folder));
    json_t *manifest = json_hold(arena, json_pack("{s:i, s:s?, s:s}", "format", EXPORT_FORMAT,
                                                  "kind", format, "spec", spec));
    const char *path = arena_format(arena, "%s/manifest.json", partial);
    TRY(manifest && path && model->ops->export_files(model, format, partial, manifest));
    json_t *scores = evaluate(arena, run, NULL, 0);
    TRY(scores);
    json_object_update(manifest, scores);
    TRY(json_write(context, path, manifest));
    if (rename(partial, folder) == 0)
        return manifest;
    const int cause = errno;
    const bool taken = cause == ENOTEMPTY || cause == EEXIST || cause == ENOTDIR || cause == EBUSY;
    context_set_error(context, taken ? STATUS_BAD_INPUT : STATUS_FAILURE, "cannot write %s: %s",
                      folder, taken ? "it is in use; give a new or empty folder" : strerror(cause));
    return NULL;
}
