// Taking a folder for training, without harming a run that is already there.
#ifndef ONN_TRAIN_CLAIM_H
#define ONN_TRAIN_CLAIM_H

#include "run/run.h"

typedef enum { START_NEW, START_RESUME, START_OVERWRITE } StartMode;

// Refuses at once, before any data is read, what `claim_folder` would refuse later.
[[nodiscard]] bool claim_check(Context *context, const char *folder, StartMode mode);
// Creates and locks the folder for as long as `arena` lives, and writes the model's spec.
[[nodiscard]] bool claim_folder(Arena *arena, const Run *run, StartMode mode);

#endif
