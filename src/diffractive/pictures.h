// Pictures of a network's masks, and of the light within it.
#ifndef ONN_DIFFRACTIVE_PICTURES_H
#define ONN_DIFFRACTIVE_PICTURES_H

#include "diffractive/network.h"

// Writes <run_folder>/masks/<name>.png, one pixel a pixel, in a cyclic colour map.
[[nodiscard]] bool network_draw(const Model *model, const char *run_folder);

// The mean intensity in each pixel of a plane: 0 is the input, then comes each mask of the task's
// arm, and last the detectors.
[[nodiscard]] bool network_light(Network *network, int task, const Images *images, int image,
                                 int plane, float *intensity);

#endif
