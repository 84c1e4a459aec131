// Taking a folder for training, without harming a run that is already there.
#ifndef ONN_TRAIN_CLAIM_H
#define ONN_TRAIN_CLAIM_H

#include "run/run.h"

typedef enum {
    START_NEW,
    START_RESUME,
    START_OVERWRITE,
    START_REUSE // resumes only what a new start would give again, so train.from must be unchanged
} StartMode;

// Refuses at once, before any data is read, what `claim_folder` would refuse later. A spec that
// states no format takes that of the run which it resumes.
[[nodiscard]] bool claim_check(Context *context, const char *folder, StartMode mode, Spec *spec);

// Creates and locks the folder for as long as `arena` lives. Returns where to train: the folder
// itself, or that of its replacement. Any checkpoint there is to be resumed.
[[nodiscard]] const char *claim_folder(Arena *arena, const char *folder, StartMode mode,
                                       const Spec *spec);

// Refuses the first of the `stored` keys that `wanted` lacks or changes; see `spec_describe`.
[[nodiscard]] bool check_same_keys(Context *context, json_t *stored, json_t *wanted);

#endif
