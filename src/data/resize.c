#include "data/resize.h"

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

bool samples_resize(Arena *arena, Samples *samples, int side) {
    const Images *images = &samples->images;
    const int rows = images->size[0], columns = images->size[1], threads = arena->context->threads;
    if (samples->count == 0 ||
        (!images->bytes && !samples->chosen && rows == side && columns == side))
        return true;
    SCOPED_ARENA(scratch, arena->context);
    const size_t area = image_area(images), resized = (size_t)side * side,
                 each = area + (size_t)side * columns;
    TRY(memory_check(arena->context, 4.0 * samples->count * (double)resized, "the resized data",
                     "lower input.size"));
    const float *down = resize_matrix(&scratch, rows, side),
                *across = resize_matrix(&scratch, columns, side);
    float *values = NEW(arena, float, samples->count *resized),
          *buffers = NEW(&scratch, float, threads *each);
    int *labels = NEW(arena, int, samples->count);
    TRY(down && across && values && buffers && labels);
#pragma omp parallel for num_threads(threads) if (samples->count > 64)
    for (int i = 0; i < samples->count; i++) {
        float *image = buffers + omp_get_thread_num() * each, *shortened = image + area;
        image_copy(images, sample_image(samples, i), image);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, side, columns, rows, 1, down, rows,
                    image, columns, 0, shortened, columns);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, side, side, columns, 1, shortened,
                    columns, across, columns, 0, values + i * resized, side);
        labels[i] = samples->labels ? sample_label(samples, i) : 0;
    }
    *samples = samples_of((Images){samples->count, {side, side}, NULL, values}, labels);
    return true;
}
