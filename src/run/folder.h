// The files of a run folder, and the locks that keep commands out of each other's way.
#ifndef ONN_RUN_FOLDER_H
#define ONN_RUN_FOLDER_H

#include "spec/spec.h"

extern const char SPEC_FILE[], MODEL_FILE[], RECORD_FILE[], HISTORY_FILE[], CHECKPOINT_FILE[],
    REPORT_FILE[];
extern const char PICTURES_FOLDER[], REPORT_FOLDER[], SWEEPS_FOLDER[];
// What training writes beside the pictures. The record comes last, and then nullptr.
extern const char *const TRAINING_FILES[];

[[nodiscard]] char *path_in(Arena *arena, const char *folder, const char *name);
bool folder_holds(const char *folder, const char *name);

// Whether the path's last part is the glob `stem`, a dash, eight hex digits and `ending`, as the
// names of a sweep's files and runs are.
bool name_has_checksum(const char *path, const char *stem, const char *ending);

// Refuses a folder where something under one of those names is not a run's.
[[nodiscard]] bool folder_check_own(Context *context, const char *folder);

// Locks last as long as the arena. One training at a time may have a folder; another is refused.
[[nodiscard]] bool lock_for_training(Arena *arena, const char *folder);
// Held briefly, to change a finished run. This one waits.
[[nodiscard]] bool lock_for_writing(Arena *arena, const char *folder);
void lock_remove(const char *folder);

// Copies a file to the first free name like "spec.1.yaml", and returns that path.
[[nodiscard]] const char *file_keep_copy(Arena *arena, const char *path);

// Leaves a spec.yaml that already says the same. Keeps a copy of one that someone else has typed.
[[nodiscard]] bool folder_write_spec(Context *context, const char *folder, const Spec *spec);

#endif
