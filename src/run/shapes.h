// The tasks' shapes as run.json and manifests hold them.
#ifndef ONN_RUN_SHAPES_H
#define ONN_RUN_SHAPES_H

#include "model/model.h"

// A new array.
json_t *shapes_describe(const Model *model);
[[nodiscard]] bool shapes_read(Context *context, json_t *tasks, const Spec *spec,
                               TaskShape *shapes);

#endif
