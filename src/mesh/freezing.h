// The direct method's way onto the voltage grid: phases are fixed a share at a time, nearest to a
// code first, and the rest make up for them.
#ifndef ONN_MESH_FREEZING_H
#define ONN_MESH_FREEZING_H

#include "mesh/chip.h"

void freezing_reset(Chip *chip);
// Freezes phases until `share` of each layer's are frozen. `scratch` holds one layer's phases.
void freezing_advance(Chip *chip, double share, float *scratch);
// After an update: puts frozen phases back, and keeps the others within the heaters' range.
void freezing_enforce(Chip *chip);

#endif
