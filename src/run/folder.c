#include "run/folder.h"

#include "base/numeric.h"
#include "spec/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

const char SPEC_FILE[] = "spec.yaml", MODEL_FILE[] = "model.safetensors",
           RECORD_FILE[] = "run.json", HISTORY_FILE[] = "history.csv",
           CHECKPOINT_FILE[] = "checkpoint.safetensors", REPORT_FILE[] = "report.html";
const char PICTURES_FOLDER[] = "masks", REPORT_FOLDER[] = "report", SWEEPS_FOLDER[] = "sweeps";
const char *const TRAINING_FILES[] = {SPEC_FILE,  HISTORY_FILE, CHECKPOINT_FILE,
                                      MODEL_FILE, RECORD_FILE,  nullptr};

static const char LOCK_FILE[] = ".optonn-lock";

char *path_in(Arena *arena, const char *folder, const char *name) {
    return arena_format(arena, "%s/%s", folder, name);
}

bool folder_holds(const char *folder, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path_is_taken(path);
}

bool name_has_checksum(const char *path, const char *stem, const char *ending) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s-%s%s", stem,
             "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]", ending);
    return fnmatch(pattern, path_name(path), 0) == 0;
}

static bool file_has(const char *folder, const char *name, const char *mark) {
    constexpr size_t SEARCHED_BYTES = 16 << 20;
    SCOPED_ARENA(scratch, &(Context){});
    const char *path = path_in(&scratch, folder, name);
    Bytes bytes;
    TRY(path);
    TRY(file_map(&scratch, path, &bytes));
    return memmem(bytes.data, MIN(bytes.size, SEARCHED_BYTES), mark, strlen(mark));
}

// The plain text of the folder's spec.yaml, with its paths as they are written there.
static const char *stored_spec_text(Arena *arena, const char *folder) {
    const char *path = path_in(arena, folder, SPEC_FILE);
    Spec *specs = NEW(arena, Spec, 2);
    TRY(path && specs);
    TRY(spec_read_as_written(arena->context, path, &specs[0], &specs[1]));
    return spec_text(arena, &specs[0], TEXT_PLAIN);
}

// Every key in order, and no comment. Earlier formats have fewer keys than are written now.
static bool spec_is_untouched(const char *folder, bool among_run_files) {
    SCOPED_ARENA(scratch, &(Context){});
    const char *text = stored_spec_text(&scratch, folder);
    TRY(text);
    TRY(!file_has(folder, SPEC_FILE, "# "));
    return file_has(folder, SPEC_FILE, text) ||
           (among_run_files && file_has(folder, SPEC_FILE, "format: 1\nmodel: "));
}

static bool refuse_foreign(Context *context, const char *folder, const char *name) {
    return REFUSE(context,
                  "%s/%s was not written by optonn, and a run would replace it; move it, or give "
                  "another folder",
                  folder, name);
}

bool folder_check_own(Context *context, const char *folder) {
    SCOPED_ARENA(scratch, context);
    const bool own_history = file_has(folder, HISTORY_FILE, "epoch,step,stage,");
    // The files of a run that is known by the others may have been edited or damaged.
    const bool is_run = own_history || file_has(folder, RECORD_FILE, "\"header_crc32\"") ||
                        file_has(folder, CHECKPOINT_FILE, "\"optonn_format\"") ||
                        file_has(folder, MODEL_FILE, "\"optonn_format\"");
    for (const char *const *name = TRAINING_FILES; *name; name++) {
        const char *path = path_in(&scratch, folder, *name);
        TRY(path);
        TRY(file_check_replaceable(context, path));
        if (!path_exists(path) || (is_run && (*name != HISTORY_FILE || own_history)))
            continue;
        if (*name != SPEC_FILE || !spec_is_untouched(folder, false))
            return refuse_foreign(context, folder, *name);
    }
    return true;
}

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

typedef enum { TRAINING_BYTE, WRITING_BYTE } LockedByte;

// NFS locks only a regular file that is open for writing, so the folder itself won't do.
static const int *open_lock(Arena *arena, const char *folder) {
    const char *path = path_in(arena, folder, LOCK_FILE);
    int *descriptor = NEW(arena, int, 1);
    TRY(path && descriptor);
    *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    TRY(*descriptor >= 0 || FAIL(arena->context, "cannot write %s: %s", path, strerror(errno)));
    return arena_adopt(arena, descriptor, close_descriptor);
}

// False only if another has it. A file system without locks still serves one command at a time.
static bool try_lock(int descriptor, LockedByte byte) {
    const struct flock range = {
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(descriptor, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool lock_for_training(Arena *arena, const char *folder) {
    const int *descriptor = open_lock(arena, folder);
    TRY(descriptor);
    return try_lock(*descriptor, TRAINING_BYTE) ||
           REFUSE(arena->context, "another training is using %s", folder);
}

bool lock_for_writing(Arena *arena, const char *folder) {
    const int *descriptor = open_lock(arena, folder);
    TRY(descriptor);
    while (!try_lock(*descriptor, WRITING_BYTE)) {
        TRY(context_progress(arena->context, "waiting for another command", 0, 1));
        usleep(5000);
    }
    return true;
}

void lock_remove(const char *folder) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, LOCK_FILE) < PATH_MAX)
        unlink(path);
}

const char *file_keep_copy(Arena *arena, const char *path) {
    const char *extension = strrchr(path, '.');
    for (int number = 1;; number++) {
        const char *copy =
            arena_format(arena, "%.*s.%d%s", (int)(extension - path), path, number, extension);
        TRY(copy);
        if (!path_is_taken(copy))
            return file_copy(arena->context, path, copy) ? copy : nullptr;
    }
}

bool folder_write_spec(Context *context, const char *folder, const Spec *spec) {
    SCOPED_ARENA(scratch, context);
    SCOPED_ARENA(quiet, &(Context){});
    const char *path = path_in(&scratch, folder, SPEC_FILE);
    const char *plain = spec_text(&scratch, spec, TEXT_PLAIN);
    const char *text = spec_text_in(&scratch, spec, folder);
    TRY(path && plain && text);
    if (path_exists(path) && !spec_is_untouched(folder, true)) {
        const char *stored = stored_spec_text(&quiet, folder);
        if (stored && strcmp(stored, plain) == 0)
            return true;
        const char *copy = file_keep_copy(&scratch, path);
        TRY(copy);
        context_note(context, "%s was edited, so it is kept as %s", path, copy);
    }
    return file_write_text(context, path, text);
}
