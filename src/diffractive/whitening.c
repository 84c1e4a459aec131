#include "diffractive/whitening.h"

#include "base/numeric.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

enum { MOST_SAMPLES = 600, LEAST_ROWS_A_DIRECTION = 8 };

// Each image at unit power, since the loss ignores brightness; real and imaginary parts are rows.
static void fill_rows(Input *input, const Samples *samples, int count, int parts, size_t size,
                      float *rows) {
    for (int i = 0; i < count; i++) {
        input_encode(input, &samples->images, sample_image(samples, i));
        const float norm = cblas_scnrm2((int)size, input->values, 1);
        for (int part = 0; part < parts && norm > 0; part++)
            cblas_saxpy((int)size, 1 / norm, (const float *)input->values + part, 2,
                        rows + (i * parts + part) * size, 1);
    }
}

bool whitening_fit(Arena *arena, Input *input, const Samples *samples, int count,
                   Whitening *whitening) {
    SCOPED_ARENA(scratch, arena->context);
    input_place(input, &samples->images, (int[2]){});
    const int size = input->source.size[0] * input->source.size[1];
    const int parts = input->spec->input.encoding == ENCODING_PHASE ? 2 : 1;
    const int used = MIN(samples->count, MOST_SAMPLES), rows = used * parts;
    count = MIN(count, MIN(used, size) / LEAST_ROWS_A_DIRECTION);
    *whitening =
        (Whitening){0, size, NEW(arena, float, (size_t)count *size), NEW(arena, float, count)};
    if (count == 0)
        return true;
    float *data = NEW(&scratch, float, (size_t)rows *size),
          *gram = NEW(&scratch, float, (size_t)rows *rows);
    float *levels = NEW(&scratch, float, rows),
          *vectors = NEW(&scratch, float, (size_t)rows *(count + 1));
    lapack_int found, *support = NEW(&scratch, lapack_int, 2 * (size_t)rows);
    TRY(whitening->directions && whitening->removed && data && gram && levels && vectors &&
        support);
    fill_rows(input, samples, used, parts, (size_t)size, data);
    cblas_ssyrk(CblasColMajor, CblasUpper, CblasTrans, rows, size, 1, data, size, 0, gram, rows);
    if (LAPACKE_ssyevr(LAPACK_COL_MAJOR, 'V', 'I', 'U', rows, gram, rows, 0, 0, rows - count, rows,
                       0, &found, levels, vectors, rows, support) != 0)
        return FAIL(arena->context,
                    "cannot find the data's main directions; set train.whiten to 0");
    // Data of low rank has nothing below its last direction, and must keep some gradient.
    const float target = fmaxf(levels[0], 1e-3F * levels[count]);
    for (int i = count; i > 0 && levels[i] > target; i--) {
        cblas_sgemv(CblasRowMajor, CblasTrans, rows, size, 1 / sqrtf(levels[i]), data, size,
                    vectors + (size_t)i * rows, 1, 0,
                    whitening->directions + (size_t)whitening->count * size, 1);
        whitening->removed[whitening->count++] = 1 - sqrtf(sqrtf(target / levels[i]));
    }
    return true;
}

void whitening_apply(const Whitening *whitening, Input *input) {
    const int size = whitening->size;
    for (int i = 0; i < whitening->count; i++) {
        const float *direction = whitening->directions + (size_t)i * size;
        float complex along = 0;
        for (int pixel = 0; pixel < size; pixel++)
            along += direction[pixel] * input->values[pixel];
        along *= whitening->removed[i];
        for (int pixel = 0; pixel < size; pixel++)
            input->values[pixel] -= direction[pixel] * along;
    }
}
