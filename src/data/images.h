// Grey images of one size, with values in [0, 1].
#ifndef ONN_DATA_IMAGES_H
#define ONN_DATA_IMAGES_H

#include "formats/array.h"

typedef struct {
    int count;
    int size[2];
    const uint8_t *bytes; // value * 255, or NULL
    const float *values;  // used when `bytes` is NULL
} Images;

static inline size_t image_area(const Images *images) {
    return (size_t)images->size[0] * (size_t)images->size[1];
}

static inline float image_pixel(const Images *images, int image, size_t pixel) {
    const size_t index = (size_t)image * image_area(images) + pixel;
    return images->bytes ? (float)images->bytes[index] / 255 : images->values[index];
}

void image_copy(const Images *images, int image, float *values);

// Copies a float image, moved by a fraction of a pixel. The move is made to first order, along
// central differences, so that it does not blur.
void image_copy_moved(const Images *images, int image, float down, float right, float *values);

// Takes [rows, columns] or [count, rows, columns], with channels last where there are any. Refuses
// values whose scale would be a guess. The images may point into `array`.
bool images_from_array(Arena *arena, const Array *array, Images *images);
// A .npy or PNG file.
bool images_read(Arena *arena, const char *path, Images *images);

#endif
