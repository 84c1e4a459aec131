// From a spec's tasks and readout, to objectives and the detectors that they read.
#ifndef ONN_DIFFRACTIVE_TASKS_H
#define ONN_DIFFRACTIVE_TASKS_H

#include "diffractive/network.h"

// Settles the detectors' size and the temperature in the spec.
[[nodiscard]] bool network_set_tasks(Arena *arena, Network *network);
// Takes a trained network's. On another camera they keep their places and sizes, as near as its
// pixels allow.
void network_move_detectors(Network *network, const Network *trained);

#endif
