#include "backend/gpu/gaps.h"

#include "base/numeric.h"

#include <complex.h>
#include <stdlib.h>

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

GpuGaps gpu_gaps_plan(const Gpu *gpu, const Path *path) {
    GpuGaps gaps = {
        gpu->ops, gpu->route,
        .size = {path->pixels[0] * path->oversampling, path->pixels[1] * path->oversampling}};
    if (gaps.route == ROUTE_TENSOR_CORES && !path->trains)
        gaps.route = ROUTE_MATRICES;
    const int longest =
        gaps.route == ROUTE_TENSOR_CORES ? LONGEST_ON_TENSOR_CORES : LONGEST_BY_MATRICES;
    if (path->gaps[0]->plane || (!gpu->route_forced && MAX(gaps.size[0], gaps.size[1]) > longest))
        gaps.route = ROUTE_FFT;
    for (int axis = 0; axis < 2; axis++) {
        int reach = 1;
        for (int gap = 0; gap < path->gap_count; gap++)
            reach = MAX(reach, path->gaps[gap]->reach[axis]);
        const bool unpadded = gaps.route != ROUTE_FFT || path->gaps[0]->periodic;
        gaps.padded[axis] = unpadded ? gaps.size[axis] : smooth_length(gaps.size[axis] + reach - 1);
    }
    return gaps;
}

static Pair pair_from(double complex value) {
    return pair_of((float)creal(value), (float)cimag(value));
}

static Pair *uploaded(Arena *arena, const Pair *values, size_t count) {
    Pair *copy = values ? gpu_allocate(arena, count, sizeof *values) : nullptr;
    if (copy)
        arena->context->gpu->ops->upload(copy, values, count * sizeof *values);
    return copy;
}

static const Pair *toeplitz_matrix(Arena *arena, const Kernel *kernel, int axis, int size) {
    SCOPED_ARENA(scratch, arena->context);
    Pair *matrix = NEW(&scratch, Pair, (size_t)size * size);
    for (int i = 0; matrix && i < size; i++)
        for (int j = MAX(0, i - kernel->reach[axis] + 1); j < MIN(size, i + kernel->reach[axis]);
             j++)
            matrix[(size_t)i * size + j] = pair_from(kernel->line[axis][abs(i - j)]);
    return uploaded(arena, matrix, (size_t)size * size);
}

static const Pair *spectrum_of(Arena *arena, const GpuGaps *gaps, const Kernel *kernel) {
    SCOPED_ARENA(scratch, arena->context);
    const int rows = gaps->padded[0], columns = gaps->padded[1];
    Pair *taps = NEW(&scratch, Pair, (size_t)rows * columns);
    for (int row = 0; taps && row < rows; row++)
        for (int column = 0; column < columns; column++)
            taps[(size_t)row * columns + column] =
                pair_from(kernel_tap(kernel, row < kernel->reach[0] ? row : rows - row,
                                     column < kernel->reach[1] ? column : columns - column) /
                          rows / columns);
    Pair *spectrum = uploaded(arena, taps, (size_t)rows * columns);
    if (spectrum)
        gaps->ops->transform(spectrum, 1, rows, columns, false);
    return spectrum;
}

bool gpu_gaps_create(Arena *arena, const Path *path, int tile, GpuGaps *gaps) {
    TRY(gaps->factors = arena_allocate(arena, path->gap_count, sizeof *gaps->factors));
    for (int gap = 0; gap < path->gap_count; gap++) {
        int same = 0;
        while (path->gaps[same] != path->gaps[gap])
            same++;
        for (int axis = 0; axis < (gaps->route == ROUTE_FFT ? 1 : 2); axis++)
            if (same < gap)
                gaps->factors[gap][axis] = gaps->factors[same][axis];
            else
                TRY(gaps->factors[gap][axis] =
                        gaps->route == ROUTE_FFT
                            ? spectrum_of(arena, gaps, path->gaps[gap])
                            : toeplitz_matrix(arena, path->gaps[gap], axis, gaps->size[axis]));
    }
    return (gaps->work = gpu_allocate(arena, (size_t)tile * gaps->padded[0] * gaps->padded[1],
                                      sizeof(Pair))) &&
           (gaps->spare =
                gpu_allocate(arena, (size_t)tile * gaps->size[0] * gaps->size[1], sizeof(Pair)));
}

FieldLayout gpu_tile_layout(const GpuGaps *gaps, int count) {
    return (FieldLayout){gaps->size[0], gaps->size[1], count, (size_t)count * gaps->size[1],
                         (size_t)gaps->size[1]};
}

static FieldLayout padded_layout(const GpuGaps *gaps, int count) {
    return (FieldLayout){gaps->size[0], gaps->size[1], count, (size_t)gaps->padded[1],
                         (size_t)gaps->padded[0] * gaps->padded[1]};
}

FieldLayout gpu_gaps_begin(const GpuGaps *gaps, int count) {
    if (gaps->route != ROUTE_FFT)
        return gpu_tile_layout(gaps, count);
    const FieldLayout layout = padded_layout(gaps, count);
    if (gaps->padded[0] > gaps->size[0] || gaps->padded[1] > gaps->size[1])
        gaps->ops->clear(gaps->work, count * layout.sample_step * sizeof(Pair));
    return layout;
}

void gpu_gaps_cross(const GpuGaps *gaps, int gap, int count, Pair *out) {
    const GpuOps *ops = gaps->ops;
    const int rows = gaps->size[0], columns = gaps->size[1],
              fast = gaps->route == ROUTE_TENSOR_CORES;
    if (gaps->route != ROUTE_FFT) {
        ops->multiply(&(Product){rows * count, columns, columns, gaps->work, gaps->factors[gap][1],
                                 gaps->spare, true, false, fast, 1});
        ops->multiply(&(Product){rows, count * columns, rows, gaps->factors[gap][0], gaps->spare,
                                 out, true, false, fast, 1});
        return;
    }
    const FieldLayout layout = padded_layout(gaps, count);
    ops->transform(gaps->work, count, gaps->padded[0], gaps->padded[1], false);
    ops->launch(
        KERNEL_filter,
        &(KernelArguments){.layout = layout, .mask = gaps->factors[gap][0], .out = gaps->work},
        count * layout.sample_step);
    ops->transform(gaps->work, count, gaps->padded[0], gaps->padded[1], true);
    ops->launch(
        KERNEL_crop,
        &(KernelArguments){gpu_tile_layout(gaps, count), layout, .in = gaps->work, .out = out},
        (size_t)count * rows * columns);
}
