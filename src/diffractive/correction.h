// Training on faithful readings at the price of smoothed ones.
//
// While the masks move little, so does the difference between the two views' readings. The linear
// operator finds that difference for thousands of samples at once. Training then adds it to each
// sample's smoothed readings, and takes the gradient through the smoothed view.
#ifndef ONN_DIFFRACTIVE_CORRECTION_H
#define ONN_DIFFRACTIVE_CORRECTION_H

#include "diffractive/network.h"

// Faithful less smoothed readings at the phases `anchor`, [count][detectors], for the samples that
// training meets from `position` on.
[[nodiscard]] float *correction_find(Arena *arena, Network *network, float *anchor,
                                     const Splits *data, int64_t position, int count);

#endif
