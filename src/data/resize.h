// Antialiased bilinear resizing, as Pillow and PyTorch define it.
#ifndef ONN_DATA_RESIZE_H
#define ONN_DATA_RESIZE_H

#include "data/samples.h"

// The first of `images`, as `size` floats. With `nearest`, pixels are picked and not blended.
[[nodiscard]] bool image_resize(Context *context, const Images *images, const int size[2],
                                bool nearest, float *values);

// Replaces the samples with a copy in order, as floats, `side` pixels square. Samples that are
// already like that are left alone. Features keep their size.
[[nodiscard]] bool samples_resize(Arena *arena, Samples *samples, int side);

#endif
