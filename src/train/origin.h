// What a training follows beside its samples. Checkpoints record it, since spec.yaml and the files
// that it names can be edited.
#ifndef ONN_TRAIN_ORIGIN_H
#define ONN_TRAIN_ORIGIN_H

#include "train/claim.h"

[[nodiscard]] json_t *origin_describe(Arena *arena, const Model *model);
// Refuses to go on from `stored` under `wanted`.
[[nodiscard]] bool origin_check(Context *context, json_t *stored, json_t *wanted, StartMode mode);

#endif
