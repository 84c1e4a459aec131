#include "data/images.h"

#include "base/memory.h"
#include "base/numeric.h"

#include <math.h>
#include <string.h>

enum { MOST_CHANNELS = 4, LEAST_GUESSED_SIDE = 8, CHUNK = 256 };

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

typedef struct {
    int count, rows, columns, channels;
    bool planar;
} Layout;

static bool find_layout(Context *context, const Array *array, Layout *layout) {
    const int *given = array->shape, rank = array->rank;
    char text[64];
    const bool planar = rank == 4 && given[1] <= MOST_CHANNELS && given[3] > MOST_CHANNELS;
    if (rank < 2 || array_count(array) == 0 || (rank == 4 && given[3] > MOST_CHANNELS && !planar))
        return REFUSE(context,
                      "an array of shape %s is not a set of images; give [rows, columns], [count, "
                      "rows, columns] or [count, rows, columns, channels]",
                      array_shape_text(array, text));
    if (rank == 3 && given[2] <= MOST_CHANNELS && given[1] > MOST_CHANNELS)
        return REFUSE(context,
                      "shape %s could be one image with channels, or many narrow ones; give "
                      "[count, rows, columns, channels]",
                      array_shape_text(array, text));
    const int first = planar ? 2 : rank > 2;
    *layout = (Layout){rank > 2 ? given[0] : 1, given[first], given[first + 1],
                       rank == 4 ? given[planar ? 1 : 3] : 1, planar};
    return true;
}

static bool find_range(Context *context, const Array *array, double *least, double *most) {
    if (ELEMENTS[array->type].parts == 2)
        return REFUSE(context, "the values must be real, not complex");
    TRY(array_check_finite(context, array));
    double low = INFINITY, high = -INFINITY;
    const size_t count = array_count(array);
#pragma omp parallel for num_threads(context->threads) reduction(min : low)                        \
    reduction(max : high) if (count > 1 << 20)
    for (size_t first = 0; first < count; first += CHUNK) {
        const size_t size = MIN(CHUNK, count - first);
        double values[CHUNK];
        array_to_doubles(array, first, size, values);
#pragma omp simd reduction(min : low) reduction(max : high) simdlen(8)
        for (size_t i = 0; i < size; i++) {
            low = MIN(low, values[i]);
            high = MAX(high, values[i]);
        }
    }
    *least = low;
    *most = high;
    return true;
}

// The stored value that stands for full brightness; zero if that would be a guess.
static double full_scale(const Array *array, double low, double high) {
    const bool integers = array->type != TYPE_BOOL && array->type < TYPE_F32;
    const double scale = array->type == TYPE_U16 && high > 255 ? 65535 : (integers ? 255 : 1);
    return low < 0 || high > scale || (integers && array->type != TYPE_U8 && high == 1) ? 0 : scale;
}

static bool find_scale(Context *context, const Array *array, double *scale) {
    double low = 0, high = 255;
    TRY(array->type == TYPE_U8 || find_range(context, array, &low, &high));
    if ((*scale = full_scale(array, low, high)) > 0)
        return true;
    size_t index = 0;
    char place[64];
    while (creal(array_value(array, index)) != (low < 0 ? low : high))
        index++;
    return REFUSE(context,
                  "the %s values run from %g to %g (see %s), so their scale is unclear; give uint8 "
                  "from 0 to 255, or floats from 0 to 1",
                  ELEMENTS[array->type].name, low, high, array_place_text(array, index, place));
}

// Rec. 601 luma, over black where the picture is transparent.
static void convert_image(const Array *array, Layout layout, size_t image, double scale,
                          float *greys) {
    const size_t area = (size_t)layout.rows * layout.columns, channels = (size_t)layout.channels;
    const size_t step = layout.planar ? 1 : channels, apart = layout.planar ? CHUNK : 1;
    for (size_t first = 0; first < area; first += CHUNK) {
        const size_t size = MIN(CHUNK, area - first);
        double values[CHUNK * MOST_CHANNELS];
        for (size_t plane = 0; plane < (layout.planar ? channels : 1); plane++)
            array_to_doubles(array, (image * channels + plane) * area + first * step, size * step,
                             values + plane * CHUNK);
        for (size_t i = 0; i < size; i++) {
            const double *pixel = values + i * step;
            const double grey =
                channels >= 3
                    ? (299 * pixel[0] + 587 * pixel[apart] + 114 * pixel[2 * apart]) / 1000
                    : pixel[0];
            greys[first + i] =
                (float)(grey / scale *
                        (channels % 2 == 0 ? pixel[(channels - 1) * apart] / scale : 1));
        }
    }
}

static bool convert(Arena *arena, const Array *array, Layout layout, double scale, Images *images) {
    *images = (Images){layout.count, .size = {layout.rows, layout.columns}};
    if (layout.channels == 1 && array->type == TYPE_U8 && scale == 255)
        return (images->bytes = array->data);
    if (layout.channels == 1 && array->type == TYPE_F32)
        return (images->values = array->data);
    const size_t area = image_area(images), count = area * (size_t)images->count;
    TRY(count < 1 << 24 || memory_check(arena->context, 4.0 * (double)count, "the data",
                                        "use fewer or smaller images"));
    float *values = NEW(arena, float, count);
    TRY(images->values = values);
#pragma omp parallel for num_threads(arena->context->threads) if (layout.count > 256)
    for (size_t image = 0; image < (size_t)layout.count; image++)
        convert_image(array, layout, image, scale, values + image * area);
    return true;
}

bool images_from_array(Arena *arena, const Array *array, Images *images) {
    Layout layout;
    double scale;
    return find_layout(arena->context, array, &layout) &&
           find_scale(arena->context, array, &scale) &&
           convert(arena, array, layout, scale, images);
}

bool features_from_array(Arena *arena, const Array *array, Images *images) {
    char text[64];
    double low, high;
    if (array->rank < 1 || array->rank > 2 || array_count(array) == 0)
        return REFUSE(arena->context, "an array of shape %s is not a table; give [count, features]",
                      array_shape_text(array, text));
    TRY(find_range(arena->context, array, &low, &high));
    TRY(fmax(-low, high) <= 1e15 ||
        REFUSE(arena->context, "the features run from %g to %g; scale them down", low, high));
    TRY(convert(arena, array,
                (Layout){array->rank == 2 ? array->shape[0] : 1, 1, array->shape[array->rank - 1],
                         1, false},
                1, images));
    return (images->is_table = true);
}

int image_side_of_row(int values) {
    const int side = (int)sqrt(values);
    return side >= LEAST_GUESSED_SIDE && side * side == values ? side : 0;
}

bool images_from_stack(Arena *arena, const Array *array, Images *images) {
    const int *shape = array->shape, side = array->rank == 2 ? image_side_of_row(shape[1]) : 0;
    if (array->rank == 2 && side == 0)
        return features_from_array(arena, array, images);
    if (array->rank != 2 && array->rank != 3)
        return images_from_array(arena, array, images);
    double scale;
    TRY(array_count(array) > 0 || REFUSE(arena->context, "it holds no images"));
    return find_scale(arena->context, array, &scale) &&
           convert(arena, array,
                   (Layout){shape[0], side ? side : shape[1], side ? side : shape[2], 1, false},
                   scale, images);
}

bool image_from_picture(Arena *arena, const Array *picture, Images *images) {
    const int *shape = picture->shape;
    return convert(arena, picture, (Layout){1, shape[0], shape[1], shape[2], false},
                   picture->type == TYPE_U16 ? 65535 : 255, images);
}
