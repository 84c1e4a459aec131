#include "train/claim.h"

#include "base/numeric.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

// The record goes first, so that a run that is half removed is never taken for a whole one.
static const char *const OWN_FILES[] = {RECORD_FILE, MODEL_FILE, CHECKPOINT_FILE, HISTORY_FILE,
                                        SPEC_FILE};

static bool holds(const char *folder, const char *file) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    return path_exists(path);
}

bool claim_check(Context *context, const char *folder, StartMode mode) {
    if (!*folder || (path_exists(folder) && !path_is_folder(folder)))
        return REFUSE(context, "'%s' is not a folder", folder);
    if (mode == START_RESUME && holds(folder, MODEL_FILE) && !holds(folder, CHECKPOINT_FILE))
        return REFUSE(context,
                      "%s holds a model but no checkpoint to resume from; use --overwrite "
                      "to train it again",
                      folder);
    for (int i = 0; mode == START_NEW && i < COUNT_OF(OWN_FILES); i++)
        if (holds(folder, OWN_FILES[i]))
            return REFUSE(context,
                          "%s already holds a run (%s); use --resume to go on with it, "
                          "--overwrite to replace it, or another folder",
                          folder, OWN_FILES[i]);
    return true;
}

static void close_folder(void *folder) {
    closedir(folder);
}

static void remove_matching(const char *path, const char *pattern) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

static bool check_same_spec(Arena *arena, const Run *run, const char *path, const char *wanted) {
    Spec *spec = NEW(arena, Spec, 1);
    TRY(spec && spec_read(arena->context, path, spec));
    const char *stored = spec_text(arena, spec, TEXT_PLAIN);
    TRY(stored);
    for (; *wanted || *stored;
         wanted += strcspn(wanted, "\n") + 1, stored += strcspn(stored, "\n") + 1)
        if (strncmp(wanted, stored, strcspn(wanted, "\n") + 1) != 0)
            return REFUSE(arena->context,
                          "cannot resume %s with another spec: it has '%.*s' where this has '%.*s'",
                          run->folder, (int)strcspn(stored, "\n"), stored,
                          (int)strcspn(wanted, "\n"), wanted);
    return true;
}

bool claim_folder(Arena *arena, const Run *run, StartMode mode) {
    Context *context = arena->context;
    TRY(folder_create(context, run->folder));
    DIR *folder = opendir(run->folder);
    if (!folder)
        return FAIL(context, "cannot open %s: %s", run->folder, strerror(errno));
    TRY(arena_adopt(arena, folder, close_folder));
    if (flock(dirfd(folder), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return REFUSE(context, "another training is using %s", run->folder);
    TRY(claim_check(context, run->folder, mode));
    const char *path = run_path(arena, run, SPEC_FILE), *masks = run_path(arena, run, "masks");
    const char *text = spec_text(arena, &run->model->spec, TEXT_PLAIN);
    TRY(path && masks && text);
    remove_matching(run->folder, "*.[0-9]*.partial");
    remove_matching(masks, "*.png.[0-9]*.partial");
    if (mode == START_RESUME && path_exists(path))
        return check_same_spec(arena, run, path, text);
    if (mode == START_OVERWRITE) {
        for (int i = 0; i < COUNT_OF(OWN_FILES); i++)
            if (unlinkat(dirfd(folder), OWN_FILES[i], 0) != 0 && errno != ENOENT)
                return FAIL(context, "cannot remove %s/%s: %s", run->folder, OWN_FILES[i],
                            strerror(errno));
        remove_matching(masks, "*.[0-9].png");
        remove_matching(masks, "*.[0-9][0-9].png");
    }
    return file_write_text(context, path, text);
}
