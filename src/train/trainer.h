// A training from spec to stored run: it takes the folder, starts or resumes the loop, and scores.
#ifndef ONN_TRAIN_TRAINER_H
#define ONN_TRAIN_TRAINER_H

#include "study/results.h"
#include "train/claim.h"

[[nodiscard]] bool train_run(Arena *arena, const Spec *spec, const char *folder, StartMode mode,
                             TrainingResult *result);
// The same, with the result as JSON.
[[nodiscard]] json_t *train(Arena *arena, const Spec *spec, const char *folder, StartMode mode);

#endif
