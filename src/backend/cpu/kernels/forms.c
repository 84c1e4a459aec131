// BLAS finds the forms. Applying them is ours, with a sample in each lane, because images are
// mostly dark: a pair of pixels costs nothing unless both are lit in some lane.
#include "backend/cpu/kernels/vector.h"

#include "backend/cpu/kernel_set.h" // after the vector header, which names this set
#include "base/numeric.h"
#include "base/ranks.h"

#include <cblas.h>

enum {
    GROUP = 10,                  // windows whose sums stay in registers together
    WIDTH = LANES == 16 ? 2 : 1, // vectors in a bundle; only AVX-512 has registers for two
    BUNDLE = WIDTH * LANES,
    BUNDLES = 128 / BUNDLE, // that share one reading of the forms
};

typedef struct {
    int count, next; // lit pixels, and the first whose row is still to do
    int *lit;
    Vec (*values)[WIDTH];
    Vec sums[GROUP][WIDTH];
} Bundle;

typedef struct {
    QuadraticForms base;
    Context *context;
    float *triangles; // [group][row][column from the row on][window]; diagonal entries count once
    Bundle *bundles;  // [worker][BUNDLES]
} CpuForms;

static float *triangle_row(const CpuForms *forms, int group, size_t row) {
    const size_t size = (size_t)forms->base.dimension;
    // Counted as if the row began at column zero.
    return forms->triangles +
           GROUP * (group * size * (size + 1) / 2 + row * size - row * (row + 1) / 2);
}

// The response to an input of i.
static void add_imaginary_responses(const QuadraticForms *forms, size_t area,
                                    float complex *responses) {
    const size_t count = forms->values * area;
    for (size_t i = 0; forms->dimension > forms->values && i < count; i++)
        responses[count + i] = complex_of(-cimagf(responses[i]), crealf(responses[i]));
}

// One of `panels` runs of rows, of equal work, in the upper triangle of a window's form.
static void multiply_responses(const CpuForms *forms, float complex *const *responses, int window,
                               int panel, int panels, float *form) {
    const int size = forms->base.dimension,
              length = 2 * (int)window_area(&forms->base.circuit->windows[window]);
    const int top = size - (int)(size * sqrt(1 - (double)panel / panels)),
              bottom = size - (int)(size * sqrt(1 - (panel + 1.0) / panels));
    const float *rows = (const float *)responses[window] + (size_t)top * length,
                scale = 2 / (float)square(forms->base.circuit->oversampling);
    form += (size_t)top * size;
    cblas_ssyrk(CblasRowMajor, CblasUpper, CblasNoTrans, bottom - top, length, scale, rows, length,
                0, form + top, size);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, bottom - top, size - bottom, length, scale,
                rows, length, rows + (size_t)(bottom - top) * length, length, 0, form + bottom,
                size);
}

static bool find(QuadraticForms *base, int first, int end, float complex *const *responses) {
    const CpuForms *forms = (CpuForms *)base;
    SCOPED_ARENA(scratch, forms->context);
    const int size = base->dimension, count = end - first,
              panels = divide_up(base->workers * rank_count(forms->context), count);
    const size_t area = (size_t)size * size;
    float *squares = NEW(&scratch, float, area *count);
    TRY(squares);
    for (int w = first; w < end; w++) {
        const size_t samples = window_area(&base->circuit->windows[w]);
        ranks_sum(forms->context, (float *)responses[w], 2 * samples * base->values);
        add_imaginary_responses(base, samples, responses[w]);
    }
#pragma omp parallel num_threads(base->workers)
    {
#pragma omp for schedule(dynamic) collapse(2)
        for (int i = own_rank(forms->context); i < count; i += rank_count(forms->context))
            for (int panel = 0; panel < panels; panel++)
                multiply_responses(forms, responses, first + i, panel, panels, squares + i * area);
#pragma omp masked
        ranks_sum(forms->context, squares, area * count);
#pragma omp barrier
#pragma omp for schedule(dynamic, 8)
        for (int row = 0; row < size; row++)
            for (int w = first; w < end; w++) {
                const float *from = squares + (w - first) * area + (size_t)row * size;
                float *to = triangle_row(forms, w / GROUP, (size_t)row) + w % GROUP;
                for (int column = row; column < size; column++)
                    to[column * GROUP] = from[column] / (column == row ? 2.0F : 1.0F);
            }
    }
    return true;
}

static void fill_bundle(const float *inputs, int size, int lanes, Bundle *bundle) {
    bundle->count = 0;
    for (int first = 0; first < size; first += LANES) {
        Vec squares[WIDTH][LANES];
        IntVec lit = {};
        for (int part = 0; part < WIDTH; part++) {
            UNROLLED for (int lane = 0; lane < LANES; lane++) {
                const int sample = part * LANES + lane;
                squares[part][lane] =
                    sample < lanes
                        ? load_part(inputs + (size_t)sample * size + first, (size_t)(size - first))
                        : splat(0);
                lit |= squares[part][lane] != 0;
            }
            transpose(squares[part]);
        }
        for (int i = 0; i < LANES; i++) {
            if (!lit[i])
                continue;
            for (int part = 0; part < WIDTH; part++)
                bundle->values[bundle->count][part] = squares[part][i];
            bundle->lit[bundle->count++] = (first + i) * GROUP;
        }
    }
}

static void add_row(const float *row, Bundle *bundle) {
    Vec sums[GROUP * WIDTH] = {};
    for (int i = bundle->next; i < bundle->count; i++) {
        const float *entry = row + bundle->lit[i];
        const Vec *values = bundle->values[i];
        UNROLLED for (int k = 0; k < GROUP * WIDTH; k++) {
            sums[k] += entry[k / WIDTH] * values[k % WIDTH];
        }
    }
    const Vec *own = bundle->values[bundle->next++];
    UNROLLED for (int k = 0; k < GROUP * WIDTH; k++) {
        bundle->sums[k / WIDTH][k % WIDTH] += sums[k] * own[k % WIDTH];
    }
}

static void apply(QuadraticForms *base, int worker, const float *inputs, int count, float *powers) {
    const CpuForms *forms = (CpuForms *)base;
    const int size = base->dimension, windows = base->circuit->window_count;
    Bundle *bundles = forms->bundles + worker * BUNDLES, *last = bundles + (count - 1) / BUNDLE;
    for (int first = 0; first < count; first += BUNDLE)
        fill_bundle(inputs + (size_t)first * size, size, count - first, &bundles[first / BUNDLE]);
    for (int group = 0; group * GROUP < windows; group++) {
        for (Bundle *bundle = bundles; bundle <= last; bundle++) {
            bundle->next = 0;
            memset(bundle->sums, 0, sizeof bundle->sums);
        }
        for (int row = 0; row < size; row++)
            for (Bundle *bundle = bundles; bundle <= last; bundle++)
                if (bundle->next < bundle->count && bundle->lit[bundle->next] == row * GROUP)
                    add_row(triangle_row(forms, group, (size_t)row), bundle);
        for (int i = 0; i < count; i++)
            for (int w = group * GROUP; w < MIN(windows, (group + 1) * GROUP); w++)
                powers[(size_t)i * windows + w] =
                    bundles[i / BUNDLE].sums[w % GROUP][i / LANES % WIDTH][i % LANES];
    }
}

QuadraticForms *KERNEL_NAME(cpu_forms_create)(Arena *arena, QuadraticForms outline) {
    static const FormsOps OPS = {.find = find, .apply = apply};
    CpuForms *forms = NEW(arena, CpuForms, 1);
    TRY(forms);
    outline.ops = &OPS;
    outline.workers = arena->context->threads;
    outline.tile = BUNDLES * BUNDLE;
    outline.sums_ranks = true;
    const size_t size = (size_t)outline.dimension,
                 groups = (size_t)divide_up(outline.circuit->window_count, GROUP);
    *forms = (CpuForms){outline, arena->context,
                        NEW(arena, float, groups * GROUP * size * (size + 1) / 2),
                        .bundles = NEW(arena, Bundle, (size_t)outline.workers * BUNDLES)};
    TRY(forms->triangles && forms->bundles);
    for (Bundle *bundle = forms->bundles; bundle < forms->bundles + outline.workers * BUNDLES;
         bundle++) {
        TRY(bundle->lit = NEW(arena, int, size));
        TRY(bundle->values = arena_allocate(arena, size, sizeof *bundle->values));
    }
    return &forms->base;
}
