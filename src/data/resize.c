#include "data/resize.h"

#include "base/memory.h"
#include "base/nearest.h"
#include "base/numeric.h"

#include <cblas.h>
#include <math.h>
#include <omp.h>

// [to][from]: a triangle, widened by the scale when shrinking, and normalised at the edges.
static float *resize_matrix(Arena *arena, int from, int to) {
    float *matrix = NEW(arena, float, (size_t)from *to);
    TRY(matrix);
    const double scale = (double)from / to, width = fmax(scale, 1);
    for (int i = 0; i < to; i++) {
        float *row = matrix + (size_t)i * from;
        for (int j = 0; j < from; j++)
            row[j] = (float)fmax(0, 1 - fabs(j + 0.5 - (i + 0.5) * scale) / width);
        cblas_sscal(from, 1 / cblas_sasum(from, row, 1), row, 1);
    }
    return matrix;
}

typedef struct {
    const Images *images;
    int size[2];
    const float *down, *across;
    float *buffers;
    size_t each;
} Resizer;

static bool resizer_create(Arena *arena, const Images *images, const int size[2], int threads,
                           Resizer *resizer) {
    *resizer = (Resizer){.images = images,
                         .size = {size[0], size[1]},
                         .each = image_area(images) + (size_t)size[0] * images->size[1]};
    if (size[0] == images->size[0] && size[1] == images->size[1])
        return true;
    TRY(resizer->down = resize_matrix(arena, images->size[0], size[0]));
    TRY(resizer->across = resize_matrix(arena, images->size[1], size[1]));
    return (resizer->buffers = NEW(arena, float, threads * resizer->each));
}

static void resize(const Resizer *resizer, int thread, int index, float *values) {
    const int *from = resizer->images->size, *to = resizer->size;
    float *image = resizer->buffers ? resizer->buffers + thread * resizer->each : values;
    image_copy(resizer->images, index, image);
    if (!resizer->buffers)
        return;
    float *shortened = image + image_area(resizer->images);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, to[0], from[1], from[0], 1,
                resizer->down, from[0], image, from[1], 0, shortened, from[1]);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, to[0], to[1], from[1], 1, shortened,
                from[1], resizer->across, from[1], 0, values, to[1]);
}

bool image_resize(Context *context, const Images *images, const int size[2], bool nearest,
                  float *values) {
    for (int row = 0; nearest && row < size[0]; row++)
        for (int column = 0; column < size[1]; column++) {
            const size_t at =
                (size_t)nearest_neighbour(row, images->size[0], size[0]) * images->size[1] +
                nearest_neighbour(column, images->size[1], size[1]);
            *values++ = images->bytes ? (float)images->bytes[at] / 255 : images->values[at];
        }
    if (nearest)
        return true;
    SCOPED_ARENA(scratch, context);
    Resizer resizer;
    TRY(resizer_create(&scratch, images, size, 1, &resizer));
    resize(&resizer, 0, 0, values);
    return true;
}

bool samples_resize(Arena *arena, Samples *samples, int side) {
    const Images *images = &samples->images;
    const int size[2] = {images->is_table ? 1 : side, images->is_table ? images->size[1] : side},
              threads = arena->context->threads;
    if (samples->count == 0 || (!images->bytes && !samples->chosen && images->size[0] == size[0] &&
                                images->size[1] == size[1]))
        return true;
    SCOPED_ARENA(scratch, arena->context);
    const size_t area = (size_t)size[0] * size[1];
    TRY(memory_check(arena->context, 4.0 * samples->count * (double)area, "the resized data",
                     "lower input.size"));
    float *values = NEW(arena, float, samples->count *area);
    int *labels = NEW(arena, int, samples->count);
    Resizer resizer;
    TRY(values && labels);
    TRY(resizer_create(&scratch, images, size, threads, &resizer));
#pragma omp parallel for num_threads(threads) if (samples->count > 64)
    for (int i = 0; i < samples->count; i++) {
        resize(&resizer, omp_get_thread_num(), sample_image(samples, i), values + i * area);
        labels[i] = samples->labels ? sample_label(samples, i) : 0;
    }
    *samples = samples_of((Images){.count = samples->count,
                                   .size = {size[0], size[1]},
                                   .values = values,
                                   .is_table = images->is_table},
                          labels);
    return true;
}
