// The one trainer, for every family of model.
#ifndef ONN_TRAIN_TRAINER_H
#define ONN_TRAIN_TRAINER_H

#include "train/claim.h"

// Trains into `folder`, and returns the test scores and the speed.
[[nodiscard]] json_t *train(Arena *arena, const Spec *spec, const char *folder, StartMode mode);

#endif
