// From the public header's types to the library's own.
#ifndef ONN_API_ARGUMENTS_H
#define ONN_API_ARGUMENTS_H

#include "optonn.h"
#include "run/run.h"

[[nodiscard]] const Override *overrides_of(Arena *arena, const onn_pair *pairs, int count);
// They may point into the tensor. `task` may be null.
[[nodiscard]] bool images_from_tensor(Arena *arena, const Model *model, const char *task,
                                      const onn_tensor *tensor, Images *images);

#endif
