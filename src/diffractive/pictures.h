// Pictures of a network's masks.
#ifndef ONN_DIFFRACTIVE_PICTURES_H
#define ONN_DIFFRACTIVE_PICTURES_H

#include "diffractive/network.h"

// Writes <run_folder>/masks/<name>.png, one pixel a pixel, in a cyclic colour map.
bool network_draw(const Model *model, const char *run_folder);

#endif
