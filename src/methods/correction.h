// Training on faithful readings at the price of coarse ones.
//
// While the masks move little, so does the difference between the two. The linear operator finds
// that difference for thousands of samples at once. Training then adds it to each sample's coarse
// readings, and takes the gradient through the coarse passes.
#ifndef ONN_METHODS_CORRECTION_H
#define ONN_METHODS_CORRECTION_H

#include "methods/method.h"

// Faithful less coarse readings, [sample][detector], for the samples that the stage meets. Unless
// it was resumed, it takes the present phases as its anchor.
[[nodiscard]] float *correction_find(Arena *arena, const Training *training);

#endif
