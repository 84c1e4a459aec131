// Grey images of one size, with values in [0, 1]; or rows of features, with any values, and
// NaN where one is missing; or complex fields.
#ifndef ONN_DATA_IMAGES_H
#define ONN_DATA_IMAGES_H

#include "data/request.h"
#include "formats/array.h"

typedef struct {
    int count;
    int size[2];
    const uint8_t *bytes;        // value * 255, or nullptr
    const float *values;         // used when `bytes` is nullptr
    const float complex *fields; // used when both are nullptr
    bool is_table;               // of features, each an image of one row
} Images;

static inline size_t image_area(const Images *images) {
    return (size_t)images->size[0] * (size_t)images->size[1];
}

// Of one image, as it is stored.
static inline size_t image_bytes(const Images *images) {
    return image_area(images) *
           (images->bytes ? 1 : (images->fields ? sizeof(float complex) : sizeof(float)));
}

static inline const void *images_data(const Images *images) {
    if (images->bytes)
        return images->bytes;
    return images->fields ? (const void *)images->fields : images->values;
}

static inline Images images_part(const Images *images, int first, int count) {
    const size_t skipped = first * image_area(images);
    Images part = *images;
    part.count = count;
    part.bytes = images->bytes ? images->bytes + skipped : nullptr;
    part.values = images->values ? images->values + skipped : nullptr;
    part.fields = images->fields ? images->fields + skipped : nullptr;
    return part;
}

void image_copy(const Images *images, int image, float *values);

// Copies a float image, moved by a fraction of a pixel. The move is made to first order, along
// central differences, so that it does not blur.
void image_copy_moved(const Images *images, int image, float down, float right, float *values);

// Takes [rows, columns] or [count, rows, columns], with channels last where there are any. Refuses
// values whose scale would be a guess. The images may point into `array`.
[[nodiscard]] bool images_from_array(Arena *arena, const Array *array, const DataRequest *request,
                                     Images *images);
// The same for [count, ...], where rows of values may be square images or features.
[[nodiscard]] bool images_from_stack(Arena *arena, const Array *array, const DataRequest *request,
                                     Images *images);

// Takes [count, rows, columns] or one field, real or complex. They may point into `array`.
[[nodiscard]] bool fields_from_array(Arena *arena, const Array *array, Images *images);

// Takes [count, features] or one row of them, as they are.
[[nodiscard]] bool features_from_array(Arena *arena, const Array *array, Images *images);

// The side of the square image that an unnamed row of this many values could be, or zero.
int image_side_of_row(int values);

typedef struct {
    double low, high;
    bool whole;
} ValueRange;

// Whether unnamed rows are square images. Refuses rows that could as well be features.
[[nodiscard]] bool rows_are_images(Context *context, const DataRequest *request, int values,
                                   ValueRange range, bool *images);

// The largest of an array's bytes or 16-bit values, as far as 2.
int brightest_to_two(const Array *array);

// Takes the result of `picture_read_stored`. A `full_scale` of zero is worked out as for an array.
// With `lights_strokes`, dark strokes on a transparent ground become bright.
[[nodiscard]] bool image_from_picture(Arena *arena, const Array *picture, double full_scale,
                                      bool lights_strokes, Images *images);

#endif
