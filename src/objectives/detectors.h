// Laying out square detectors where the light can reach them.
#ifndef ONN_OBJECTIVES_DETECTORS_H
#define ONN_OBJECTIVES_DETECTORS_H

#include "base/limits.h"
#include "elements/bench.h"

// The most pixels a side that `count` of them can have on the camera. They come in groups of
// `each`, which stay side by side.
int detectors_largest(const Camera *camera, int count, int each);
// Settles an automatic `size`, which must be at most that. Returns false if they had to spread
// beyond where the last mask can steer light.
bool detectors_lay_out(const Bench *bench, int count, int each, int *size, Regions *regions);

#endif
