#include "data/images.h"

#include "formats/npy.h"
#include "formats/png.h"

#include <math.h>
#include <string.h>

enum { MOST_CHANNELS = 4 };

void image_copy(const Images *images, int image, float *values) {
    const size_t area = image_area(images);
    if (!images->bytes) {
        memcpy(values, images->values + image * area, area * sizeof *values);
        return;
    }
    const uint8_t *bytes = images->bytes + image * area;
#pragma omp simd
    for (size_t i = 0; i < area; i++)
        values[i] = (float)bytes[i] / 255;
}

void image_copy_moved(const Images *images, int image, float down, float right, float *values) {
    const int columns = images->size[1], area = (int)image_area(images);
    const float *source = images->values + (size_t)image * area;
    image_copy(images, image, values);
    if (down == 0 && right == 0)
        return;
#pragma omp simd
    for (int i = 1; i < area - 1; i++)
        values[i] += right / 2 * (source[i - 1] - source[i + 1]);
    for (int i = 0; i < area; i += columns) { // the edges have no neighbour on one side
        values[i] = source[i];
        values[i + columns - 1] = source[i + columns - 1];
    }
#pragma omp simd
    for (int i = columns; i < area - columns; i++)
        values[i] += down / 2 * (source[i - columns] - source[i + columns]);
}

// Brings a shape to [count, rows, columns, channels].
static bool standard_shape(Context *context, const Array *array, int shape[4]) {
    const int *given = array->shape, rank = array->rank;
    char text[64];
    const bool one_channel_first = rank == 4 && given[1] == 1 && given[3] > MOST_CHANNELS;
    if (rank < 2 || array_count(array) == 0 ||
        (rank == 4 && given[3] > MOST_CHANNELS && !one_channel_first))
        return REFUSE(context,
                      "an array of shape %s is not a set of images; give [rows, columns], "
                      "[count, rows, columns] or [count, rows, columns, channels]",
                      array_shape_text(array, text));
    if (rank == 3 && given[2] <= MOST_CHANNELS && given[1] > MOST_CHANNELS)
        return REFUSE(context,
                      "shape %s could be one image with channels, or many narrow ones; "
                      "give [count, rows, columns, channels]",
                      array_shape_text(array, text));
    const int first = one_channel_first ? 2 : rank > 2;
    shape[0] = rank > 2 ? given[0] : 1;
    shape[1] = given[first];
    shape[2] = given[first + 1];
    shape[3] = rank == 4 && !one_channel_first ? given[3] : 1;
    return true;
}

// The stored value that stands for full brightness.
static bool full_scale(Context *context, const Array *array, double *scale) {
    if (ELEMENTS[array->type].parts == 2)
        return REFUSE(context, "images must be real, not complex");
    TRY(array_check_finite(context, array));
    double low = INFINITY, high = -INFINITY;
    const size_t count = array_count(array);
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, creal(array_value(array, i)));
        high = fmax(high, creal(array_value(array, i)));
    }
    const bool integers = array->type != TYPE_BOOL && array->type < TYPE_F32;
    *scale = integers ? 255 : 1;
    if (array->type == TYPE_U16 && high > 255)
        *scale = 65535;
    if (low < 0 || high > *scale || (integers && array->type != TYPE_U8 && high == 1))
        return REFUSE(context,
                      "the %s values run from %g to %g, so their scale is unclear; give "
                      "uint8 from 0 to 255, or floats from 0 to 1",
                      ELEMENTS[array->type].name, low, high);
    return true;
}

// Rec. 601 luma, over black where the picture is transparent.
static double grey_value(const Array *array, size_t pixel, int channels, double scale) {
    double value[MOST_CHANNELS] = {0};
    for (int channel = 0; channel < channels; channel++)
        value[channel] = creal(array_value(array, pixel * channels + channel));
    const double grey =
        channels >= 3 ? (299 * value[0] + 587 * value[1] + 114 * value[2]) / 1000 : value[0];
    return grey / scale * (channels % 2 == 0 ? value[channels - 1] / scale : 1);
}

// `scale` is zero where the values must tell it.
static bool convert(Arena *arena, const Array *array, const int shape[4], double scale,
                    Images *images) {
    *images = (Images){shape[0], {shape[1], shape[2]}, NULL, NULL};
    if (array->type == TYPE_U8 && shape[3] == 1) {
        images->bytes = array->data;
        return true;
    }
    TRY(scale > 0 || full_scale(arena->context, array, &scale));
    const size_t count = image_area(images) * (size_t)images->count;
    float *values = NEW(arena, float, count);
    TRY(images->values = values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)grey_value(array, i, shape[3], scale);
    return true;
}

bool images_from_array(Arena *arena, const Array *array, Images *images) {
    int shape[4];
    return standard_shape(arena->context, array, shape) && convert(arena, array, shape, 0, images);
}

static bool decode(Arena *arena, Bytes bytes, Images *images) {
    Array array;
    if (npy_recognise(bytes))
        return npy_decode(arena, bytes, &array) && images_from_array(arena, &array, images);
    if (!png_recognise(bytes))
        return REFUSE(arena->context, "not a .npy or PNG file");
    TRY(png_decode(arena, bytes, &array));
    const int shape[4] = {1, array.shape[0], array.shape[1], array.shape[2]};
    return convert(arena, &array, shape, array.type == TYPE_U16 ? 65535 : 255, images);
}

bool images_read(Arena *arena, const char *path, Images *images) {
    SCOPED_ARENA(scratch, arena->context);
    Bytes bytes;
    TRY(file_read(&scratch, path, memory_limit() / 8, &bytes));
    return decode(arena, bytes, images) || BLAME(arena->context, "%s", path);
}
