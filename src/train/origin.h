// What a training follows beside its samples. Checkpoints record it, since spec.yaml and the files
// that it names can be edited.
#ifndef ONN_TRAIN_ORIGIN_H
#define ONN_TRAIN_ORIGIN_H

#include "train/claim.h"

typedef struct {
    bool known;      // not in a checkpoint of format 1
    json_t *keys;    // of the spec
    uint32_t inputs; // a checksum of the names of classes and columns, and of the gammas
    uint32_t from;   // a checksum of the model that it started from, or zero
} Origin;

[[nodiscard]] bool origin_find(Arena *arena, const Model *model, Origin *origin);

// Its form in a checkpoint. `text` may be nullptr.
[[nodiscard]] const char *origin_to_text(Arena *arena, const Origin *origin);
[[nodiscard]] bool origin_from_text(Arena *arena, const char *text, Origin *origin);

// Refuses to go on from `stored` under `wanted`.
[[nodiscard]] bool origin_check(Context *context, const Origin *stored, const Origin *wanted,
                                StartMode mode);

#endif
