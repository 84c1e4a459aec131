// What each GPU kernel does to one element. CUDA compiles this for the device, and the tests for a
// CPU. A tile's fields are [row][sample][column], so that a gap is one matrix product along each
// axis.
#ifndef ONN_BACKEND_GPU_ELEMENTS_H
#define ONN_BACKEND_GPU_ELEMENTS_H

#include <stddef.h>

#ifdef __CUDACC__
#define ELEMENT static __device__ __forceinline__
#else
#define ELEMENT static inline
#endif

typedef struct __attribute__((aligned(8))) {
    float re, im;
} Pair;

// Where the samples of a tile lie in a buffer.
typedef struct {
    int rows, columns, count;
    size_t row_step, sample_step;
} FieldLayout;

// One sample's source in an upload: its values, and then an index for each row and column.
typedef struct {
    size_t values, indices;
    int width;
} PackedSource;

// Each kernel's comment names what it reads. Its elements are those of `out` unless it says
// otherwise.
typedef struct {
    FieldLayout tile, layout; // of `in`, and of `out`
    const Pair *in, *other, *mask;
    Pair *out, *sums;
    const int *table;
    const float *weights;
    float *totals;
    int oversampling, adds, turned, window[4], items;
} KernelArguments;

ELEMENT Pair pair_of(float re, float im) {
    const Pair pair = {re, im};
    return pair;
}

ELEMENT Pair pair_times(Pair a, Pair b) {
    return pair_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

ELEMENT Pair pair_plus(Pair a, Pair b) {
    return pair_of(a.re + b.re, a.im + b.im);
}

typedef struct {
    int row, sample, column;
} Spot;

// A tile has fewer than 2^32 elements, and 32-bit division is far faster on a GPU.
ELEMENT Spot spot_of(FieldLayout tile, size_t element) {
    const unsigned line = (unsigned)element / (unsigned)tile.columns;
    const Spot spot = {(int)(line / (unsigned)tile.count), (int)(line % (unsigned)tile.count),
                       (int)((unsigned)element - line * (unsigned)tile.columns)};
    return spot;
}

ELEMENT size_t spot_in(FieldLayout layout, Spot spot) {
    return spot.row * layout.row_step + spot.sample * layout.sample_step + spot.column;
}

// `in`: an upload that starts with a PackedSource for each sample.
ELEMENT void element_enter(const KernelArguments *a, size_t element) {
    const Spot spot = spot_of(a->tile, element);
    const PackedSource source = ((const PackedSource *)a->in)[spot.sample];
    const int *indices = (const int *)(a->in + source.indices), row = indices[spot.row],
              column = indices[a->tile.rows + spot.column];
    a->out[spot_in(a->layout, spot)] =
        row < 0 || column < 0 ? pair_of(0, 0)
                              : a->in[source.values + (size_t)row * source.width + column];
}

// `in` times `mask`, which `adds` to `out` or replaces it.
ELEMENT void element_mask(const KernelArguments *a, size_t element) {
    const Spot spot = spot_of(a->tile, element);
    const size_t pixel =
        (size_t)(spot.row / a->oversampling) * (a->tile.columns / a->oversampling) +
        spot.column / a->oversampling;
    const Pair value = pair_times(a->in[element], a->mask[pixel]);
    Pair *target = a->out + spot_in(a->layout, spot);
    *target = a->adds ? pair_plus(*target, value) : value;
}

// For one pixel: the same for an adjoint field, whose products with the forward field `other` are
// added to `sums`. One thread takes all samples, so that the sum has a fixed order.
ELEMENT void element_mask_back(const KernelArguments *a, size_t pixel) {
    const int factor = a->oversampling, width = a->tile.columns / factor,
              top = (int)(pixel / width) * factor, left = (int)(pixel % width) * factor;
    const Pair coefficient = a->mask[pixel], *__restrict in = a->in, *__restrict other = a->other;
    Pair sum = a->sums[pixel], *__restrict out = a->out;
    for (int part = 0; part < factor * factor; part++)
        for (int sample = 0; sample < a->tile.count; sample++) {
            const Spot spot = {top + part / factor, sample, left + part % factor};
            const Pair adjoint = in[spot_in(a->tile, spot)],
                       value = pair_times(adjoint, coefficient);
            sum = pair_plus(sum, pair_times(adjoint, other[spot_in(a->tile, spot)]));
            if (out)
                out[spot_in(a->layout, spot)] =
                    a->adds ? pair_plus(out[spot_in(a->layout, spot)], value) : value;
        }
    a->sums[pixel] = sum;
}

// Spectra in `out`, times the one in `mask`.
ELEMENT void element_filter(const KernelArguments *a, size_t element) {
    a->out[element] =
        pair_times(a->out[element], a->mask[(unsigned)element % (unsigned)a->layout.sample_step]);
}

// From `in`, which here has `layout`, to a tile.
ELEMENT void element_crop(const KernelArguments *a, size_t element) {
    a->out[element] = a->in[spot_in(a->layout, spot_of(a->tile, element))];
}

// `totals`: for each sample, the power of `in` in each of `items` columns of the windows. `table`
// has their first row, column and height.
ELEMENT void element_detect(const KernelArguments *a, size_t element) {
    const int *line = a->table + 3 * (element % a->items);
    Spot spot = {line[0], (int)(element / a->items), line[1]};
    float power = 0;
    for (; spot.row < line[0] + line[2]; spot.row++) {
        const Pair value = a->in[spot_in(a->tile, spot)];
        power += value.re * value.re + value.im * value.im;
    }
    a->totals[element] = power;
}

// The conjugate adjoint field of `in`. `table` has each point's window, and `weights` each sample's
// slopes on `items` windows.
ELEMENT void element_reflect(const KernelArguments *a, size_t element) {
    const Spot spot = spot_of(a->tile, element);
    const int window = a->table[(size_t)spot.row * a->tile.columns + spot.column];
    Pair value = pair_of(0, 0);
    if (window >= 0) {
        const float weight = 2 * a->weights[spot.sample * a->items + window];
        value = pair_of(weight * a->in[element].re, -weight * a->in[element].im);
    }
    a->out[spot_in(a->layout, spot)] = value;
}

// A `window` of `in` as [sample][row][column]; times i if `turned`.
ELEMENT void element_gather(const KernelArguments *a, size_t element) {
    const size_t line = element / a->window[3];
    const Spot spot = {a->window[0] + (int)(line % a->window[2]), (int)(line / a->window[2]),
                       a->window[1] + (int)(element % a->window[3])};
    const Pair value = a->in[spot_in(a->tile, spot)];
    a->out[element] = a->turned ? pair_of(-value.im, value.re) : value;
}

// `totals`, [window][sample]: each sample's `items` inputs in `weights`, dotted with its products
// with a window's form. Those are floats in `in`, [window][item][sample].
ELEMENT void element_dot(const KernelArguments *a, size_t element) {
    const size_t count = (size_t)a->tile.count, sample = element % count;
    const float *products = (const float *)a->in + element / count * a->items * count + sample;
    float sum = 0;
    for (int i = 0; i < a->items; i++)
        sum += products[i * count] * a->weights[sample * a->items + i];
    a->totals[element] = sum;
}

// clang-format off
#define EACH_GPU_KERNEL(f) f(enter) f(mask) f(mask_back) f(filter) f(crop) f(detect) f(reflect) f(gather) f(dot)
// clang-format on

#define GPU_KERNEL_CONSTANT(name) KERNEL_##name,
typedef enum { EACH_GPU_KERNEL(GPU_KERNEL_CONSTANT) } GpuKernel;

#endif
