// A network of meshes as a model. Only network.c reads the spec; it hands the other files of this
// folder what each needs.
#ifndef ONN_MESH_NETWORK_H
#define ONN_MESH_NETWORK_H

#include "model/model.h"

// The result is the start of a Chip.
[[nodiscard]] Model *mesh_network_create(Arena *arena, const Spec *spec, const TaskShape *shapes,
                                         bool training);

#endif
