#include "methods/principal.h"

#include "base/numeric.h"

#include <cblas.h>
#include <lapacke.h>
#include <omp.h>
#include <string.h>

// Subspace iteration carries some spare patterns, so that the last wanted ones converge too.
enum { SPARE_PATTERNS = 16, ITERATIONS = 3, SAMPLES_A_PATTERN = 32, BLOCK = 128 };
constexpr double MOST_SAMPLED_VALUES = 4e7;

// [rows][columns] = a b, where a is [rows][inner] or its transpose. Threads take fixed blocks.
static void multiply(const Context *context, int rows, int columns, int inner, const float *a,
                     bool transposed, const float *b, float *product) {
#pragma omp parallel for num_threads(context->threads) schedule(dynamic)
    for (int first = 0; first < rows; first += BLOCK)
        cblas_sgemm(CblasRowMajor, transposed ? CblasTrans : CblasNoTrans, CblasNoTrans,
                    MIN(BLOCK, rows - first), columns, inner, 1,
                    a + (size_t)first * (transposed ? 1 : inner), transposed ? rows : inner, b,
                    columns, 0, product + (size_t)first * columns, columns);
}

// A row for each part.
static void split_parts(const Principal *principal, const Pair *values, float gain, float *rows) {
    for (int i = 0; i < principal->size; i++)
        rows[i] = gain * values[i].re;
    for (int i = 0; principal->parts > 1 && i < principal->size; i++)
        rows[principal->size + i] = gain * values[i].im;
}

// Evenly through each source, and at unit power, since the loss ignores brightness.
static float *sample_rows(Arena *arena, const InputSource *sources, int source_count,
                          const Principal *principal, int *row_count) {
    const size_t each_input = (size_t)principal->size * principal->parts;
    const int wanted = SAMPLES_A_PATTERN * (principal->count + SPARE_PATTERNS);
    const int most =
        divide_up((int)fmin(wanted, 1 + MOST_SAMPLED_VALUES / (double)each_input), source_count);
    int count = 0;
    for (int i = 0; i < source_count; i++)
        count += MIN(most, sources[i].samples->count);
    float *rows = NEW(arena, float, count *each_input), *next = rows;
    Pair *values = NEW(arena, Pair, principal->size);
    TRY(rows && values);
    for (const InputSource *source = sources; source < sources + source_count; source++) {
        const int own = MIN(most, source->samples->count);
        for (int i = 0; i < own; i++, next += each_input) {
            const int sample = (int)share_start(source->samples->count, i, own);
            input_values(&source->inputs->host, sample_image(source->samples, sample), values);
            const float norm = cblas_scnrm2(principal->size, values, 1);
            split_parts(principal, values,
                        norm > 0 ? 1 / norm / sqrtf((float)(own * source_count)) : 0, next);
        }
    }
    *row_count = count * principal->parts;
    return rows;
}

// Of [size][count]. LAPACK sees the transpose, whose LQ is this one's QR.
static bool orthonormalise_columns(int size, int count, float *columns, float *scratch) {
    TRY(LAPACKE_sgelqf(LAPACK_COL_MAJOR, count, size, columns, count, scratch) == 0);
    return LAPACKE_sorglq(LAPACK_COL_MAJOR, count, size, count, columns, count, scratch) == 0;
}

bool principal_find(Arena *arena, const InputSource *sources, int source_count, int count,
                    Principal *principal) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    const int size = inputs_distinct(sources->inputs), width = MIN(count + SPARE_PATTERNS, size);
    *principal = (Principal){.count = MIN(count, size),
                             .size = size,
                             .parts = inputs_are_complex(sources->inputs) ? 2 : 1};
    TRY(principal->patterns = NEW(arena, float, (size_t)principal->count *size));
    TRY(principal->levels = NEW(arena, float, principal->count));
    int rows = 0;
    const float *data = sample_rows(&scratch, sources, source_count, principal, &rows);
    float *columns = NEW(&scratch, float, (size_t)size *width),
          *along = NEW(&scratch, float, (size_t)rows *width);
    float *moments = NEW(&scratch, float, (size_t)width *width),
          *levels = NEW(&scratch, float, width);
    TRY(data && columns && along && moments && levels);
    for (size_t i = 0; i < (size_t)rows * width; i++)
        along[i] = (float)random_between(random_key(0, RANDOM_INITIAL_VALUES, 1), i, -1, 1);
    bool converged = true;
    for (int i = 0; i < ITERATIONS; i++) {
        TRY(context_progress(context, "finding the data's principal inputs", i, ITERATIONS));
        multiply(context, size, width, rows, data, true, along, columns);
        converged &= orthonormalise_columns(size, width, columns, levels);
        multiply(context, rows, width, size, data, false, columns, along);
    }
    multiply(context, width, width, rows, along, true, along, moments);
    converged &= LAPACKE_ssyevd(LAPACK_COL_MAJOR, 'V', 'U', width, moments, width, levels) == 0;
    TRY(converged ||
        FAIL(context,
             "cannot find the data's principal inputs; set train.by: samples and train.whiten: 0"));
    for (int i = 0; i < principal->count; i++) {
        principal->levels[i] = fmaxf(levels[width - 1 - i], 0);
        cblas_sgemv(CblasRowMajor, CblasNoTrans, size, width, 1, columns, width,
                    moments + (size_t)(width - 1 - i) * width, 1, 0,
                    principal->patterns + (size_t)i * size, 1);
    }
    return true;
}

double principal_variance(const Principal *principal, int count) {
    double held = 0;
    for (int i = 1; i < MIN(count, principal->count); i++)
        held += principal->levels[i];
    return held / fmax(1 - principal->levels[0], 1e-6);
}

float principal_gain(const Principal *principal, int pattern, int undamped, double power) {
    const float *levels = principal->levels;
    // Data of low rank has nothing in its last patterns, and must keep some gradient.
    const double target = fmax(levels[MIN(undamped, principal->count - 1)], 1e-3 * levels[0]);
    return levels[pattern] > target ? (float)pow(target / levels[pattern], power) : 1;
}

// One thread's, for a block.
typedef struct {
    Pair *values;
    float *rows, *along;
} Workspace;

static void project_block(const Principal *principal, InputSource source, int first,
                          const Workspace *own, const Projection *projection) {
    const int count = MIN(BLOCK, source.samples->count - first), parts = principal->parts;
    for (int i = 0; i < count; i++) {
        projection->powers[first + i] = (float)inputs_power(
            source.inputs, sample_image(source.samples, first + i), own->values);
        split_parts(principal, own->values, 1, own->rows + (size_t)i * parts * principal->size);
    }
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count * parts, principal->count,
                principal->size, 1, own->rows, principal->size, principal->patterns,
                principal->size, 0, own->along, principal->count);
    float *coefficients = projection->coefficients + (size_t)first * principal->count * parts;
    for (size_t row = 0; row < (size_t)count * parts; row++)
        cblas_scopy(principal->count, own->along + row * principal->count, 1,
                    coefficients + row / parts * parts * principal->count + row % parts, parts);
}

bool principal_project(Arena *arena, const Principal *principal, InputSource source,
                       Projection *projection) {
    SCOPED_ARENA(scratch, arena->context);
    const int count = source.samples->count, threads = arena->context->threads;
    const size_t parts = (size_t)principal->parts;
    TRY(projection->coefficients = NEW(arena, float, count * parts * principal->count));
    TRY(projection->powers = NEW(arena, float, count));
    Workspace *workspaces = NEW(&scratch, Workspace, threads);
    TRY(workspaces);
    for (Workspace *own = workspaces; own < workspaces + threads; own++) {
        TRY(own->values = NEW(&scratch, Pair, principal->size));
        TRY(own->rows = NEW(&scratch, float, BLOCK * parts * principal->size));
        TRY(own->along = NEW(&scratch, float, BLOCK * parts * principal->count));
    }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int first = 0; first < count; first += BLOCK)
        project_block(principal, source, first, &workspaces[omp_get_thread_num()], projection);
    return true;
}
