// The quadratic forms on a GPU, as dense matrices.
#include "backend/buffer.h"
#include "backend/gpu/gpu.h"
#include "base/numeric.h"

#include <math.h>

constexpr double MOST_PRODUCT_BYTES = 5e8;

typedef struct {
    QuadraticForms base;
    const GpuOps *ops;
    float *matrices, *inputs, *products, *totals, *host_totals;
} GpuForms;

static bool find(QuadraticForms *base, int first, int end, float complex *const *responses) {
    const GpuForms *forms = (GpuForms *)base;
    const int size = base->dimension;
    for (int w = first; w < end; w++) {
        const size_t samples = window_area(&base->circuit->windows[w]),
                     count = base->values * samples;
        Pair *own = (Pair *)responses[w];
        if (size > base->values)
            forms->ops->launch(KERNEL_turn, &(KernelArguments){.in = own, .out = own + count},
                               count);
        forms->ops->multiply(&(Product){.rows = size,
                                        .columns = size,
                                        .inner = 2 * (int)samples,
                                        .a = own,
                                        .b = own,
                                        .c = forms->matrices + (size_t)w * size * size,
                                        .b_transposed = true,
                                        .scale = 1 / (float)square(base->circuit->oversampling)});
    }
    return true;
}

static void apply(QuadraticForms *base, int, const float *inputs, int count, float *powers) {
    const GpuForms *forms = (GpuForms *)base;
    const int size = base->dimension, windows = base->circuit->window_count,
              total = count * windows;
    forms->ops->upload(forms->inputs, inputs, sizeof(float) * count * size);
    forms->ops->multiply(&(Product){.rows = windows * size,
                                    .columns = count,
                                    .inner = size,
                                    .a = forms->matrices,
                                    .b = forms->inputs,
                                    .c = forms->products,
                                    .b_transposed = true,
                                    .scale = 1});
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

QuadraticForms *gpu_forms_create(Arena *arena, QuadraticForms outline) {
    static const FormsOps OPS = {.find = find, .apply = apply};
    GpuForms *forms = NEW(arena, GpuForms, 1);
    TRY(forms);
    const GpuOps *ops = arena->context->gpu->ops;
    const size_t size = (size_t)outline.dimension, windows = (size_t)outline.circuit->window_count;
    outline.ops = &OPS;
    outline.workers = 1;
    outline.tile = (int)fmax(1, fmin(4096, fmin(MOST_PRODUCT_BYTES, (double)ops->free_bytes() / 8) /
                                               (double)(sizeof(float) * size * windows)));
    const size_t tile = (size_t)outline.tile;
    *forms = (GpuForms){.base = outline, .ops = ops};
    TRY(forms->host_totals = NEW(arena, float, tile *windows));
    TRY(forms->matrices = gpu_allocate(arena, windows * size * size, sizeof(float)));
    TRY(forms->inputs = gpu_allocate(arena, tile * size, sizeof(float)));
    TRY(forms->products = gpu_allocate(arena, tile * size * windows, sizeof(float)));
    TRY(forms->totals = gpu_allocate(arena, tile * windows, sizeof(float)));
    return &forms->base;
}
