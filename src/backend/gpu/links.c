#include "backend/gpu/links.h"

#include "base/numeric.h"

#include <complex.h>

// A product's cost a sample grows with the side, and an FFT's hardly does. These are where they
// should meet on an H100, going by its data sheet; neither has been measured.
enum { LONGEST_ON_TENSOR_CORES = 1200, LONGEST_BY_MATRICES = 400 };

// The next length with only the factors that cuFFT is fast on.
static int smooth_length(int length) {
    for (;; length++) {
        int rest = length;
        for (int factor = 2; factor <= 7; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return length;
    }
}

static bool goes_by_fft(const GpuLinks *links, const KernelShape *shape) {
    return shape->form == KERNEL_PLANE ||
           (shape->form == KERNEL_CONVOLUTION && links->route == ROUTE_FFT);
}

GpuLinks gpu_links_plan(const Gpu *gpu, const Circuit *circuit) {
    const int size[2] = {circuit_samples(circuit, 0), circuit_samples(circuit, 1)};
    GpuLinks links = {.ops = gpu->ops,
                      .circuit = circuit,
                      .route = gpu->route,
                      .room = (size_t)MAX(size[0], circuit->outputs[0]) *
                              MAX(size[1], circuit->outputs[1])};
    if (links.route == ROUTE_TENSOR_CORES && !circuit->differentiable)
        links.route = ROUTE_MATRICES;
    const int longest =
        links.route == ROUTE_TENSOR_CORES ? LONGEST_ON_TENSOR_CORES : LONGEST_BY_MATRICES;
    if (!gpu->route_forced && MAX(size[0], size[1]) > longest)
        links.route = ROUTE_FFT;
    for (const KernelShape *shape = circuit->kernels;
         shape < circuit->kernels + circuit->kernel_count; shape++)
        for (int axis = 0; goes_by_fft(&links, shape) && axis < 2; axis++)
            links.padded[axis] = MAX(
                links.padded[axis],
                shape->periodic ? size[axis] : smooth_length(size[axis] + shape->reach[axis] - 1));
    return links;
}

static size_t padded_area(const GpuLinks *links) {
    return (size_t)links->padded[0] * links->padded[1];
}

bool gpu_links_create(Arena *arena, int tile, GpuLinks *links) {
    TRY(links->kernels = NEW(arena, GpuKernelValues, links->circuit->kernel_count));
    for (int i = 0; i < links->circuit->kernel_count; i++) {
        const KernelShape *shape = &links->circuit->kernels[i];
        GpuKernelValues *own = &links->kernels[i];
        if (goes_by_fft(links, shape))
            TRY(own->spectrum = gpu_allocate(arena, padded_area(links), sizeof(Pair)));
        for (int k = 0; !own->spectrum && shape->form != KERNEL_IDENTITY && k < 4; k++)
            TRY(own->matrices[k / 2][k % 2] = gpu_allocate(
                    arena, (size_t)shape->inputs[k / 2] * shape->outputs[k / 2], sizeof(Pair)));
    }
    TRY(links->spectra = gpu_allocate(arena, tile * padded_area(links), sizeof(Pair)));
    return (links->half_done = gpu_allocate(arena, tile * links->room, sizeof(Pair)));
}

static Pair pair_from(double complex value) {
    return pair_of((float)creal(value), (float)cimag(value));
}

static bool set_matrices(Context *context, const GpuOps *ops, const Kernel *kernel, int axis,
                         Pair *const matrices[2]) {
    SCOPED_ARENA(scratch, context);
    const size_t inputs = (size_t)kernel->shape.inputs[axis],
                 outputs = (size_t)kernel->shape.outputs[axis];
    Pair *values = NEW(&scratch, Pair, 2 * inputs * outputs);
    TRY(values);
    Pair *turned = values + inputs * outputs;
    for (size_t j = 0; j < outputs; j++)
        for (size_t i = 0; i < inputs; i++)
            values[j * inputs + i] = turned[i * outputs + j] =
                pair_from(kernel_entry(kernel, axis, j, i));
    ops->upload(matrices[0], values, inputs * outputs * sizeof(Pair));
    ops->upload(matrices[1], turned, inputs * outputs * sizeof(Pair));
    return true;
}

static bool set_spectrum(Context *context, const GpuLinks *links, const Kernel *kernel,
                         Pair *spectrum) {
    SCOPED_ARENA(scratch, context);
    const int rows = links->padded[0], columns = links->padded[1], *reach = kernel->shape.reach;
    Pair *taps = NEW(&scratch, Pair, padded_area(links));
    TRY(taps);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            taps[(size_t)row * columns + column] =
                pair_from(kernel_tap(kernel, row < reach[0] ? row : rows - row,
                                     column < reach[1] ? column : columns - column) /
                          rows / columns);
    links->ops->upload(spectrum, taps, padded_area(links) * sizeof(Pair));
    links->ops->transform(spectrum, 1, rows, columns, false);
    return true;
}

bool gpu_links_set(Context *context, const GpuLinks *links, int index, const Kernel *kernel) {
    const GpuKernelValues *own = &links->kernels[index];
    if (own->spectrum)
        return set_spectrum(context, links, kernel, own->spectrum);
    for (int axis = 0; own->matrices[0][0] && axis < 2; axis++)
        TRY(set_matrices(context, links->ops, kernel, axis, own->matrices[axis]));
    return true;
}

static void copy(const GpuLinks *links, const Pair *in, FieldLayout from, Pair *out,
                 FieldLayout to) {
    links->ops->launch(KERNEL_copy,
                       &(KernelArguments){.tile = from, .layout = to, .in = in, .out = out},
                       layout_elements(from));
}

static void cross_by_fft(const GpuLinks *links, const Pair *spectrum, FieldLayout tile,
                         const Pair *in, Pair *out) {
    const GpuOps *ops = links->ops;
    const size_t elements = tile.count * padded_area(links);
    FieldLayout padded = tile;
    padded.row_step = (size_t)links->padded[1];
    padded.sample_step = padded_area(links);
    if (elements > layout_elements(tile))
        ops->clear(links->spectra, elements * sizeof(Pair));
    copy(links, in, tile, links->spectra, padded);
    ops->transform(links->spectra, tile.count, links->padded[0], links->padded[1], false);
    ops->launch(KERNEL_filter,
                &(KernelArguments){.layout = padded, .screen = spectrum, .out = links->spectra},
                elements);
    ops->transform(links->spectra, tile.count, links->padded[0], links->padded[1], true);
    copy(links, links->spectra, padded, out, tile);
}

void gpu_links_cross(const GpuLinks *links, int kernel, bool backward, int count, const Pair *in,
                     Pair *out) {
    const KernelShape *shape = &links->circuit->kernels[kernel];
    const GpuKernelValues *own = &links->kernels[kernel];
    const int *from = backward ? shape->outputs : shape->inputs,
              *to = backward ? shape->inputs : shape->outputs;
    if (own->spectrum) {
        cross_by_fft(links, own->spectrum, tile_layout(from, count), in, out);
        return;
    }
    if (shape->form == KERNEL_IDENTITY) {
        copy(links, in, tile_layout(from, count), out, tile_layout(to, count));
        return;
    }
    const Product across = {.rows = from[0] * count,
                            .columns = to[1],
                            .inner = from[1],
                            .a = in,
                            .b = own->matrices[1][!backward],
                            .c = links->half_done,
                            .is_complex = true,
                            .on_tensor_cores = links->route == ROUTE_TENSOR_CORES,
                            .scale = 1};
    const Product down = {.rows = to[0],
                          .columns = count * to[1],
                          .inner = from[0],
                          .a = own->matrices[0][backward],
                          .b = links->half_done,
                          .c = out,
                          .is_complex = true,
                          .on_tensor_cores = across.on_tensor_cores,
                          .scale = 1};
    links->ops->multiply(&across);
    links->ops->multiply(&down);
}
