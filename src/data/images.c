#include "data/images.h"

#include "base/memory.h"
#include "base/numeric.h"

#include <math.h>
#include <string.h>

enum { MOST_CHANNELS = 4, LEAST_GUESSED_SIDE = 8, MNIST_SIDE = 28, CHUNK = 256 };
constexpr double LARGEST_FIELD = 1e12;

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
    bool planar, lights_strokes;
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
    *layout = (Layout){.count = rank > 2 ? given[0] : 1,
                       .rows = given[first],
                       .columns = given[first + 1],
                       .channels = rank == 4 ? given[planar ? 1 : 3] : 1,
                       .planar = planar};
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

int brightest_to_two(const Array *array) {
    int brightest = 0;
    for (size_t i = 0, count = array_count(array); i < count && brightest < 2; i++)
        brightest |= array->type == TYPE_U8 ? ((const uint8_t *)array->data)[i]
                                            : ((const uint16_t *)array->data)[i];
    return MIN(brightest, 2);
}

// The stored value that stands for full brightness. Whole numbers of only 0 and 1 are a mask.
static double usual_scale(const Array *array, double high, bool format_1) {
    if (!array_is_integer(array) || (high == 1 && !(format_1 && array->type == TYPE_U8)))
        return 1;
    return array->type == TYPE_U16 && high > 255 ? 65535 : 255;
}

static bool find_scale(Context *context, const Array *array, double stated, bool format_1,
                       double *scale) {
    double low = 0, high;
    if (array->type == TYPE_U8 && stated <= 0)
        high = brightest_to_two(array);
    else
        TRY(find_range(context, array, &low, &high));
    *scale = stated > 0 ? stated : usual_scale(array, high, format_1);
    if (low >= 0 && high <= *scale)
        return true;
    size_t index = 0;
    char place[64];
    while (creal(array_value(array, index)) != (low < 0 ? low : high))
        index++;
    return REFUSE(
        context,
        "the %s values run from %g to %g (see %s), so their scale is unclear; give uint8 "
        "from 0 to 255 or floats from 0 to 1, or set tasks.full_scale to the brightest value",
        ELEMENTS[array->type].name, low, high, array_place_text(array, index, place));
}

// Rec. 601 luma, or with `inverted` its opposite, over black where the picture is transparent.
// Returns the number of clear pixels.
static size_t convert_image(const Array *array, Layout layout, size_t image, double scale,
                            bool inverted, float *greys) {
    size_t clear = 0;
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
            const double alpha = channels % 2 == 0 ? pixel[(channels - 1) * apart] / scale : 1;
            greys[first + i] = (float)((inverted ? 1 - grey / scale : grey / scale) * alpha);
            clear += alpha == 0;
        }
    }
    return clear;
}

// A drawing that would be all but black over black.
static bool is_dark_drawing(const float *greys, size_t area, size_t clear) {
    float brightest = 0;
    for (size_t i = 0; clear > 0 && i < area; i++)
        brightest = MAX(brightest, greys[i]);
    return clear > 0 && (brightest == 0 || (brightest < 1.0F / 3 && 4 * clear >= area));
}

static bool convert(Arena *arena, const Array *array, Layout layout, double scale, Images *images) {
    *images = (Images){.count = layout.count, .size = {layout.rows, layout.columns}};
    if (layout.channels == 1 && array->type == TYPE_U8 && scale == 255)
        return (images->bytes = array->data);
    if (layout.channels == 1 && array->type == TYPE_F32 && scale == 1)
        return (images->values = array->data);
    const size_t area = image_area(images), count = area * (size_t)images->count;
    TRY(count < 1 << 24 || memory_check(arena->context, 4.0 * (double)count, "the data",
                                        "use fewer or smaller images"));
    float *values = NEW(arena, float, count);
    TRY(images->values = values);
#pragma omp parallel for num_threads(arena->context->threads) if (layout.count > 256)
    for (size_t image = 0; image < (size_t)layout.count; image++) {
        float *greys = values + image * area;
        const size_t clear = convert_image(array, layout, image, scale, false, greys);
        if (layout.lights_strokes && is_dark_drawing(greys, area, clear))
            convert_image(array, layout, image, scale, true, greys);
    }
    return true;
}

static bool convert_as_requested(Arena *arena, const Array *array, const DataRequest *request,
                                 Layout layout, Images *images) {
    double scale;
    TRY(find_scale(arena->context, array, request->reading.full_scale, request->format_1, &scale));
    layout.lights_strokes = !request->format_1;
    return convert(arena, array, layout, scale, images);
}

bool fields_from_array(Arena *arena, const Array *array, Images *images) {
    char text[64];
    const size_t count = array_count(array);
    if ((array->rank != 2 && array->rank != 3) || count == 0)
        return REFUSE(arena->context,
                      "the shape is %s; give [rows, columns] or [count, rows, columns]",
                      array_shape_text(array, text));
    Array single = *array;
    single.type = TYPE_C64;
    if (array->type != TYPE_C64)
        TRY(single.data = NEW(arena, float complex, count));
    for (size_t i = 0; single.data != array->data && i < count; i++)
        ((float complex *)single.data)[i] = (float complex)array_value(array, i);
    *images = (Images){.count = array->rank == 3 ? array->shape[0] : 1,
                       .size = {array->shape[array->rank - 2], array->shape[array->rank - 1]},
                       .fields = single.data};
    if (array_check_finite(arena->context, &single))
        return true;
    TRY(array_check_finite(arena->context, array));
    return BLAME(arena->context, "in single precision");
}

// Powers are summed in single precision, where they must neither overflow nor vanish.
static bool check_field_scale(Context *context, const Images *images) {
    const float *parts = (const float *)images->fields;
    const size_t count = 2 * image_area(images) * images->count;
    float largest = 0;
#pragma omp simd reduction(max : largest)
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, fabsf(parts[i]));
    return largest == 0 || (largest >= 1 / LARGEST_FIELD && largest <= LARGEST_FIELD) ||
           REFUSE(context, "the fields reach %g; scale them to between %g and %g", largest,
                  1 / LARGEST_FIELD, LARGEST_FIELD);
}

bool images_from_array(Arena *arena, const Array *array, const DataRequest *request,
                       Images *images) {
    if (ELEMENTS[array->type].parts == 2) {
        TRY(fields_from_array(arena, array, images));
        return check_field_scale(arena->context, images);
    }
    Layout layout;
    TRY(find_layout(arena->context, array, &layout));
    return convert_as_requested(arena, array, request, layout, images);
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
                (Layout){.count = array->rank == 2 ? array->shape[0] : 1,
                         .rows = 1,
                         .columns = array->shape[array->rank - 1],
                         .channels = 1},
                1, images));
    return (images->is_table = true);
}

int image_side_of_row(int values) {
    const int side = (int)sqrt(values);
    return side >= LEAST_GUESSED_SIDE && side * side == values ? side : 0;
}

bool rows_are_images(Context *context, const DataRequest *request, int values, ValueRange range,
                     bool *images) {
    const int side = image_side_of_row(values);
    const SampleKind kind = requested_kind(request);
    *images =
        stated_kind(&request->reading) == KIND_OF_IMAGES || (side > 0 && kind != KIND_OF_FEATURES);
    if (!*images || kind == KIND_OF_IMAGES || request->format_1 || request->reading.full_scale > 0)
        return true;
    *images = range.low >= 0 && range.high <= (range.whole ? 255 : 1);
    return !*images || range.high > 127 || side == MNIST_SIDE ||
           REFUSE(context,
                  "rows of %d values up to %g could be %dx%d images or features; set tasks.columns "
                  "to pixels or to features",
                  values, range.high, side, side);
}

bool images_from_stack(Arena *arena, const Array *array, const DataRequest *request,
                       Images *images) {
    Context *context = arena->context;
    const int *shape = array->shape;
    const bool is_complex = ELEMENTS[array->type].parts == 2;
    char text[64];
    if (is_complex && array->rank != 3)
        return REFUSE(context,
                      "the complex array has shape %s; give fields as [count, rows, columns]",
                      array_shape_text(array, text));
    if (is_complex || (array->rank != 2 && array->rank != 3))
        return images_from_array(arena, array, request, images);
    TRY(array_count(array) > 0 || REFUSE(context, "it holds no images"));
    Layout layout = {.count = shape[0], .rows = shape[1], .columns = shape[2], .channels = 1};
    if (array->rank == 2) {
        ValueRange range = {.whole = array_is_integer(array)};
        bool are_images;
        TRY(find_range(context, array, &range.low, &range.high));
        // Floats up to 255 of MNIST's size are pixels, whose scale is then asked for.
        range.whole |= shape[1] == MNIST_SIDE * MNIST_SIDE;
        TRY(rows_are_images(context, request, shape[1], range, &are_images));
        if (!are_images)
            return features_from_array(arena, array, images);
        layout.rows = layout.columns = (int)sqrt(shape[1]);
        TRY(layout.rows * layout.columns == shape[1] ||
            REFUSE(context, "%d pixels make no square; give [count, rows, columns]", shape[1]));
    }
    return convert_as_requested(arena, array, request, layout, images);
}

bool image_from_picture(Arena *arena, const Array *picture, double full_scale, bool lights_strokes,
                        Images *images) {
    const int *shape = picture->shape;
    const bool holds_any = (picture->type == TYPE_U8 && full_scale == 255) ||
                           (picture->type == TYPE_U16 && full_scale == 65535);
    TRY(holds_any || find_scale(arena->context, picture, full_scale, false, &full_scale));
    const Layout layout = {.count = 1,
                           .rows = shape[0],
                           .columns = shape[1],
                           .channels = shape[2],
                           .lights_strokes = lights_strokes};
    return convert(arena, picture, layout, full_scale, images);
}
