// From a spec's path or layers, source and camera, to a bench.
#ifndef ONN_DIFFRACTIVE_LAYOUT_H
#define ONN_DIFFRACTIVE_LAYOUT_H

#include "diffractive/network.h"

// Settles the automatic gaps and the input's size in the spec. Plates are left dark.
[[nodiscard]] bool network_lay_out(Arena *arena, Network *network);
// Reads those that `known`, which may be null, does not have from the same file.
[[nodiscard]] bool network_read_plates(Network *network, const Network *known);
// Refuses noise that this bench cannot have.
[[nodiscard]] bool network_check_noise(const Network *network);

#endif
