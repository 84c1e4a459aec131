// The quadratic forms on a GPU, as dense matrices.
#include "backend/gpu/gpu.h"
#include "base/numeric.h"

#include <math.h>

constexpr double MOST_PRODUCT_BYTES = 5e8;

typedef struct {
    Forms base;
    const GpuOps *ops;
    int first, end;   // the windows of this round
    Pair **responses; // for each window, [dimension][area] on the device
    float *matrices, *inputs, *products, *totals, *host_totals;
} GpuForms;

static bool begin(Forms *base, Arena *arena, int first, int end) {
    GpuForms *forms = (GpuForms *)base;
    forms->first = first;
    forms->end = end;
    TRY(forms->responses = NEW(arena, Pair *, end));
    for (int w = first; w < end; w++)
        TRY(forms->responses[w] = gpu_allocate(
                arena, base->dimension * window_area(&base->path->windows[w]), sizeof(Pair)));
    return true;
}

static void keep(Forms *base, int, int pixel, int) {
    const GpuForms *forms = (GpuForms *)base;
    for (int w = forms->first; w < forms->end; w++)
        for (int row = pixel; row < base->dimension; row += base->pixels)
            gpu_gather(base->engine, w, row > pixel,
                       forms->responses[w] + row * window_area(&base->path->windows[w]));
}

static bool end(Forms *base) {
    const GpuForms *forms = (GpuForms *)base;
    const int size = base->dimension;
    for (int w = forms->first; w < forms->end; w++)
        forms->ops->multiply(&(Product){size, size, 2 * (int)window_area(&base->path->windows[w]),
                                        forms->responses[w], forms->responses[w],
                                        forms->matrices + (size_t)w * size * size,
                                        .b_transposed = true, .scale = base->scale});
    return engine_check(base->engine);
}

static void apply(Forms *base, int, const float *inputs, int count, float *powers) {
    const GpuForms *forms = (GpuForms *)base;
    const int size = base->dimension, windows = base->path->window_count, total = count * windows;
    forms->ops->upload(forms->inputs, inputs, sizeof(float) * count * size);
    forms->ops->multiply(&(Product){windows * size, count, size, forms->matrices, forms->inputs,
                                    forms->products, .b_transposed = true, .scale = 1});
    forms->ops->launch(KERNEL_dot,
                       &(KernelArguments){.tile.count = count,
                                          .in = (const Pair *)forms->products,
                                          .weights = forms->inputs,
                                          .totals = forms->totals,
                                          .items = size},
                       (size_t)total);
    forms->ops->download(forms->host_totals, forms->totals, total * sizeof(float));
    for (int i = 0; i < total; i++)
        powers[i] = forms->host_totals[i % windows * count + i / windows];
}

Forms *gpu_forms_create(Arena *arena, Forms outline) {
    static const FormsOps OPS = {begin, keep, end, apply};
    GpuForms *forms = NEW(arena, GpuForms, 1);
    TRY(forms);
    const GpuOps *ops = arena->context->gpu->ops;
    const size_t size = (size_t)outline.dimension, windows = (size_t)outline.path->window_count;
    outline.ops = &OPS;
    outline.workers = 1;
    outline.tile = (int)fmax(1, fmin(4096, fmin(MOST_PRODUCT_BYTES, (double)ops->free_bytes() / 8) /
                                               (double)(sizeof(float) * size * windows)));
    const size_t tile = (size_t)outline.tile;
    *forms = (GpuForms){outline, ops, .host_totals = NEW(arena, float, tile *windows)};
    TRY(forms->host_totals &&
        (forms->matrices = gpu_allocate(arena, windows * size * size, sizeof(float))) &&
        (forms->inputs = gpu_allocate(arena, tile * size, sizeof(float))));
    TRY((forms->products = gpu_allocate(arena, tile * size * windows, sizeof(float))) &&
        (forms->totals = gpu_allocate(arena, tile * windows, sizeof(float))));
    return &forms->base;
}
