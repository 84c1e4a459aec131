#include "train/claim.h"

#include "base/drafts.h"
#include "run/replacement.h"
#include "spec/describe.h"
#include "spec/keys.h"

static bool resumes(StartMode mode) {
    return mode == START_RESUME || mode == START_REUSE;
}

// nullptr if there is none.
static const char *first_run_file(const char *folder) {
    const char *const *name = TRAINING_FILES;
    while (*name && !folder_holds(folder, *name))
        name++;
    return *name;
}

static bool check_resumable(Context *context, const char *folder) {
    return !folder_holds(folder, MODEL_FILE) || folder_holds(folder, CHECKPOINT_FILE) ||
           REFUSE(context,
                  "%s holds a model but no checkpoint to resume from; use --overwrite to train "
                  "it again",
                  folder);
}

static bool check_folder(Context *context, const char *folder, StartMode mode) {
    if (!*folder || (path_is_taken(folder) && !path_is_folder(folder)))
        return REFUSE(context, "'%s' is not a folder", folder);
    TRY(replacement_finish(context, folder));
    TRY(folder_check_own(context, folder));
    if (mode == START_NEW && first_run_file(folder))
        return REFUSE(context,
                      "%s already holds a run (%s); use --resume to go on with it, "
                      "--overwrite to replace it, or another folder",
                      folder, first_run_file(folder));
    return !resumes(mode) || folder_holds(folder, REPLACEMENT_FOLDER) ||
           check_resumable(context, folder);
}

static const Spec *stored_spec(Arena *arena, const char *folder) {
    const char *path = path_in(arena, folder, SPEC_FILE);
    Spec *spec = NEW(arena, Spec, 1);
    TRY(path && spec);
    return spec_read(arena->context, path, spec) ? spec : nullptr;
}

bool claim_check(Context *context, const char *folder, StartMode mode, Spec *spec) {
    TRY(check_folder(context, folder, mode));
    if (!resumes(mode) || spec->lines[key_find("format", spec->family) - KEYS])
        return true;
    SCOPED_ARENA(quiet, &(Context){});
    const char *next = path_in(&quiet, folder, REPLACEMENT_FOLDER);
    const Spec *stored = stored_spec(&quiet, next && folder_holds(next, SPEC_FILE) ? next : folder);
    if (stored)
        spec->format = stored->format;
    return true;
}

static bool refuse_key(Context *context, const char *key, json_t *stored, json_t *wanted) {
    SCOPED_ARENA(scratch, context);
    const char *was = described_text(&scratch, json_object_get(stored, key));
    const char *now = described_text(&scratch, json_object_get(wanted, key));
    TRY(was && now);
    return REFUSE(context, "it has '%s: %.200s' where this has '%s: %.200s'", key, was, key, now);
}

bool check_same_keys(Context *context, json_t *stored, json_t *wanted) {
    const char *key;
    const json_t *value;
    json_object_foreach(stored, key, value) {
        if (!json_equal(value, json_object_get(wanted, key)))
            return refuse_key(context, key, stored, wanted);
    }
    return true;
}

static bool check_same_spec(Context *context, const char *folder, const Spec *spec) {
    if (!folder_holds(folder, SPEC_FILE))
        return true;
    SCOPED_ARENA(scratch, context);
    const Spec *other = stored_spec(&scratch, folder);
    TRY(other);
    json_t *stored = spec_describe(&scratch, other), *wanted = spec_describe(&scratch, spec);
    TRY(stored && wanted);
    json_t *all = json_hold(&scratch, json_copy(stored));
    TRY(all);
    const char *key;
    const json_t *value;
    json_object_foreach(wanted, key, value) {
        if (!json_object_get(all, key))
            json_object_set_new(all, key, json_string("(absent)"));
    }
    return check_same_keys(context, all, wanted) ||
           BLAME(context, "cannot resume %s with another spec", folder);
}

// An interrupted overwrite comes before the run that it was to replace.
static const char *choose_resumed(Context *context, const char *folder, const char *next,
                                  const Spec *spec) {
    const bool started = folder_holds(next, SPEC_FILE);
    if (started && check_same_spec(context, next, spec))
        return next;
    if (check_resumable(context, folder) && check_same_spec(context, folder, spec)) {
        if (started)
            context_note(context, "to go on with the interrupted --overwrite instead, give %s/%s",
                         next, SPEC_FILE);
        return folder;
    }
    TRY(path_exists(next));
    return check_same_spec(context, next, spec) ? next : nullptr;
}

static bool remove_partials(Context *context, const char *folder) {
    SCOPED_ARENA(scratch, context);
    const char *pictures = path_in(&scratch, folder, PICTURES_FOLDER);
    TRY(pictures);
    TRY(lock_for_writing(&scratch, folder));
    partials_remove(context, folder, "file");
    partials_remove(context, folder, PICTURES_FOLDER);
    partials_remove(context, pictures, "file");
    return true;
}

const char *claim_folder(Arena *arena, const char *folder, StartMode mode, const Spec *spec) {
    Context *context = arena->context;
    const char *next = path_in(arena, folder, REPLACEMENT_FOLDER);
    TRY(next);
    TRY(folder_create(context, folder));
    TRY(lock_for_training(arena, folder));
    TRY(check_folder(context, folder, mode));
    TRY(remove_partials(context, folder));
    if (resumes(mode))
        return choose_resumed(context, folder, next, spec);
    folder_remove(next);
    if (!first_run_file(folder))
        return folder;
    return folder_create(context, next) ? next : nullptr;
}
