// A run folder: a trained model, and what is known about it.
#ifndef ONN_RUN_RUN_H
#define ONN_RUN_RUN_H

#include "run/folder.h"
#include "run/shapes.h"

enum { RUN_FORMAT = 2 };

typedef struct {
    const char *key, *value;
} Override;

typedef struct {
    Arena *arena; // holds the model and the record
    const char *folder;
    Model *model;
    json_t *record; // run.json: the tasks' shapes, checksums, and stored results
    uint32_t tensor_checksum;
    uint32_t stored_tensor_checksum; // before any override
    uint32_t spec_file_checksum;
    json_t *stated_paths; // for each path that followed a move, the one in spec.yaml; or nullptr
} Run;

[[nodiscard]] Model *model_create(Arena *arena, const Spec *spec, const TaskShape *shapes,
                                  bool training);

// The trained model under a spec that differs only in keys that training did not fix.
[[nodiscard]] Model *model_derive(Arena *arena, const Model *trained, const Spec *spec);

[[nodiscard]] char *run_path(Arena *arena, const Run *run, const char *file);
[[nodiscard]] bool run_open(Arena *arena, const char *folder, const Override *overrides, int count,
                            Run *run);

// The same folder and stored results, for another model.
[[nodiscard]] bool run_with_model(const Run *run, Model *model, Run *other);

// Locks the folder for writing, and fails if the run there is no longer this one.
[[nodiscard]] bool run_lock(Arena *arena, const Run *run);

// Stores a model that was not trained here, in a draft that `folder_publish` can move to `folder`.
[[nodiscard]] bool run_draft(Arena *arena, Model *model, const char *folder, Run *run);
// Writes the model, its pictures and a new record, beside a spec.yaml that is already there.
[[nodiscard]] bool run_store_model(Run *run);

// The format version that stored tensor files carry, and its check.
[[nodiscard]] json_t *run_metadata(Arena *arena);
[[nodiscard]] bool run_check_metadata(Context *context, const TensorFile *file);

// Results are stored under a name, and hold only for the same tensors, spec and device.
json_t *run_recall(const Run *run, const char *name);
[[nodiscard]] bool run_keep(Run *run, const char *name, json_t *result);

#endif
