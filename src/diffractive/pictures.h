// Pictures of a network's masks, and of the light within it.
#ifndef ONN_DIFFRACTIVE_PICTURES_H
#define ONN_DIFFRACTIVE_PICTURES_H

#include "diffractive/network.h"

// Writes <run_folder>/masks/<name>.png, one pixel a pixel, in a cyclic colour map.
[[nodiscard]] bool network_draw(const Model *model, const char *run_folder);

// The mean intensity in each pixel of a plane.
typedef struct {
    int size[2];
    double pitch;
    float *intensity;
} Light;

// Just before an element on the task's way, or with null on the camera.
[[nodiscard]] bool network_light(Arena *arena, Network *network, int task, const Images *images,
                                 int image, const Element *stop, Light *light);

#endif
