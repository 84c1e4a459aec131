#include "methods/whitening.h"

#include "base/numeric.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

enum { MOST_SAMPLES = 600, LEAST_ROWS_A_DIRECTION = 8 };

// Each image at unit power, since the loss ignores brightness; real and imaginary parts are rows.
static void fill_rows(const Whitening *whitening, const Samples *samples, int count, int parts,
                      float *rows) {
    const int size = whitening->size;
    float *values = whitening->copies.host;
    for (int i = 0; i < count; i++) {
        input_values(&whitening->inputs->host, sample_image(samples, i), (Pair *)values);
        const float norm = cblas_scnrm2(size, values, 1);
        for (int part = 0; part < parts && norm > 0; part++)
            cblas_saxpy(size, 1 / norm, values + part, 2, rows + ((size_t)i * parts + part) * size,
                        1);
    }
}

bool whitening_fit(Arena *arena, const Inputs *inputs, const Samples *samples, int count, int batch,
                   Whitening *whitening) {
    SCOPED_ARENA(scratch, arena->context);
    const int size = inputs_distinct(inputs), parts = inputs_are_complex(inputs) ? 2 : 1;
    const int used = MIN(samples->count, MOST_SAMPLES), rows = used * parts;
    count = MIN(count, MIN(used, size) / LEAST_ROWS_A_DIRECTION);
    *whitening = (Whitening){.inputs = inputs, .size = size, .set = inputs->device};
    TRY(whitening->directions = NEW(arena, float, (size_t)count *size));
    TRY(whitening->removed = NEW(arena, float, count));
    TRY(buffer_create(arena, (size_t)batch * size, sizeof(Pair), &whitening->copies));
    whitening->set.type = INPUT_FIELDS;
    whitening->set.values = whitening->copies.device;
    for (int axis = 0; axis < 2; axis++)
        whitening->set.size[axis] = input_distinct(&inputs->host, axis);
    if (count == 0)
        return true;
    float *data = NEW(&scratch, float, (size_t)rows *size),
          *gram = NEW(&scratch, float, (size_t)rows *rows);
    float *levels = NEW(&scratch, float, rows),
          *vectors = NEW(&scratch, float, (size_t)rows *(count + 1));
    lapack_int found, *support = NEW(&scratch, lapack_int, 2 * (size_t)rows);
    TRY(data && gram && levels && vectors && support);
    fill_rows(whitening, samples, used, parts, data);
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

void whitening_apply(const Whitening *whitening, int place, Shot *shot) {
    const int size = whitening->size;
    Pair *values = (Pair *)whitening->copies.host + (size_t)place * size;
    input_values(&whitening->inputs->host, shot->index, values);
    shot->set = &whitening->set;
    shot->index = place;
    for (int i = 0; i < whitening->count; i++) {
        const float *direction = whitening->directions + (size_t)i * size;
        Pair along = {};
        for (int k = 0; k < size; k++)
            along = pair_of(along.re + direction[k] * values[k].re,
                            along.im + direction[k] * values[k].im);
        along = pair_of(along.re * whitening->removed[i], along.im * whitening->removed[i]);
        for (int k = 0; k < size; k++)
            values[k] = pair_of(values[k].re - direction[k] * along.re,
                                values[k].im - direction[k] * along.im);
    }
}

void whitening_upload(const Context *context, const Whitening *whitening, int count) {
    buffer_upload(context, &whitening->copies, (size_t)count * whitening->size * sizeof(Pair));
}
