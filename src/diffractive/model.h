// A diffractive network as a Model.
#ifndef ONN_DIFFRACTIVE_MODEL_H
#define ONN_DIFFRACTIVE_MODEL_H

#include "diffractive/network.h"

// With `fresh`, the phases get their start and the plates are read; it is then checked that
// training, and not only scoring, fits in memory.
[[nodiscard]] Model *diffractive_create(Arena *arena, const Spec *spec, const TaskShape *shapes,
                                        bool fresh);

#endif
