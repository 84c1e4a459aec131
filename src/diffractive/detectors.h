// Where the detectors lie, which task reads which, and how readings become a class.
#ifndef ONN_DIFFRACTIVE_DETECTORS_H
#define ONN_DIFFRACTIVE_DETECTORS_H

#include "diffractive/network.h"

// Takes the spec's regions, or lays out a grid of squares and settles their size.
[[nodiscard]] bool detectors_place(Network *network);
// Checks regions that came from a user or a file, and measures them.
[[nodiscard]] bool detectors_adopt(Network *network);
OutputRange detectors_of(const Model *model, int task);
int detectors_decide(const Model *model, int task, const float *all_readings);

#endif
