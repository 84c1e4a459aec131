#include "run/replacement.h"

#include "base/drafts.h"
#include "run/folder.h"
#include "run/own_files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

const char REPLACEMENT_FOLDER[] = ".optonn-next";
static const char WHOLE_FOLDER[] = ".optonn-whole";
static const char *const DERIVED_PLACES[] = {PICTURES_FOLDER, REPORT_FILE, REPORT_FOLDER,
                                             SWEEPS_FOLDER, nullptr};

static bool move(Context *context, const char *source, const char *target) {
    return rename(source, target) == 0 ||
           FAIL(context, "cannot write %s: %s", target, strerror(errno));
}

static bool remove_file(Arena *arena, const char *folder, const char *name) {
    const char *path = path_in(arena, folder, name);
    TRY(path);
    return unlink(path) == 0 || errno == ENOENT ||
           FAIL(arena->context, "cannot remove %s: %s", path, strerror(errno));
}

static bool remove_run(Context *context, const char *folder) {
    SCOPED_ARENA(scratch, context);
    TRY(folder_check_own(context, folder));
    TRY(lock_for_training(&scratch, folder));
    TRY(lock_for_writing(&scratch, folder));
    TRY(own_files_replace(context, folder, nullptr, DERIVED_PLACES, USERS_FILE_STAYS));
    for (const char *const *name = TRAINING_FILES; *name; name++)
        TRY(remove_file(&scratch, folder, *name));
    own_files_forget(folder);
    lock_remove(folder);
    rmdir(folder);
    return true;
}

// The runs that the old run's sweeps trained.
static void remove_swept_runs(Arena *arena, const char *folder) {
    const char *sweeps = path_in(arena, folder, SWEEPS_FOLDER);
    Listing entries;
    if (!sweeps || !folder_list(arena, sweeps, &entries))
        return;
    for (char **path = entries.paths; path < entries.paths + entries.count; path++)
        if (name_has_checksum(*path, "run+*", "") && folder_holds(*path, SPEC_FILE) &&
            !remove_run(arena->context, *path))
            context_note(arena->context, "%s stays: %s", *path, arena->context->message);
}

// Each step can be repeated. The record goes first and comes last, so no mix passes for a run.
static bool move_into_place(Arena *arena, const char *whole, const char *folder) {
    Context *context = arena->context;
    Spec *spec = NEW(arena, Spec, 1);
    const char *spec_path = path_in(arena, whole, SPEC_FILE);
    TRY(spec && spec_path);
    TRY(spec_read(context, spec_path, spec));
    remove_swept_runs(arena, folder);
    TRY(own_files_replace(context, folder, whole, DERIVED_PLACES, USERS_FILE_STAYS));
    TRY(remove_file(arena, folder, RECORD_FILE));
    TRY(folder_write_spec(context, folder, spec));
    for (const char *const *name = TRAINING_FILES; *name; name++) {
        const char *source = path_in(arena, whole, *name), *target = path_in(arena, folder, *name);
        TRY(source && target);
        if (*name != SPEC_FILE && path_exists(source))
            TRY(move(context, source, target));
    }
    return true;
}

bool replacement_is_pending(const char *folder) {
    return folder_holds(folder, WHOLE_FOLDER);
}

bool replacement_finish(Context *context, const char *folder) {
    if (!replacement_is_pending(folder))
        return true;
    SCOPED_ARENA(scratch, context);
    const char *whole = path_in(&scratch, folder, WHOLE_FOLDER);
    TRY(whole);
    TRY(lock_for_writing(&scratch, folder));
    if (folder_holds(whole, RECORD_FILE))
        TRY(move_into_place(&scratch, whole, folder) ||
            BLAME(context, "the new run is whole in %s, and the next command will move it", whole));
    folder_remove(whole);
    return true;
}

bool replacement_commit(Context *context, const char *folder) {
    SCOPED_ARENA(scratch, context);
    const char *next = path_in(&scratch, folder, REPLACEMENT_FOLDER);
    const char *whole = path_in(&scratch, folder, WHOLE_FOLDER);
    TRY(next && whole);
    TRY(move(context, next, whole));
    return replacement_finish(context, folder);
}
