// Antialiased bilinear resizing, as Pillow and PyTorch define it.
#ifndef ONN_DATA_RESIZE_H
#define ONN_DATA_RESIZE_H

#include "data/dataset.h"

// Which of `from` pixels holds the centre of one of `to`: floor((index + 0.5) * from / to).
static inline int nearest_pixel(int index, int from, int to) {
    return (int)((2 * (int64_t)index + 1) * from / (2 * (int64_t)to));
}

// The first of `images`, as `size` floats. With `nearest`, pixels are picked and not blended.
[[nodiscard]] bool image_resize(Context *context, const Images *images, const int size[2],
                                bool nearest, float *values);

// Replaces the samples with a copy in order, as floats, `side` pixels square. Samples that are
// already like that are left alone. Features keep their size.
[[nodiscard]] bool samples_resize(Arena *arena, Samples *samples, int side);

#endif
