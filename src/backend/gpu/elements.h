// What each GPU kernel does to one element. CUDA compiles this for the device, and the tests for a
// CPU. A tile's fields are [row][sample][column], so that a gap is one matrix product along each
// axis.
#ifndef ONN_BACKEND_GPU_ELEMENTS_H
#define ONN_BACKEND_GPU_ELEMENTS_H

#include "backend/inputs.h"

// Where the samples of a tile lie in a buffer.
typedef struct {
    int rows, columns, count;
    size_t row_step, sample_step;
} FieldLayout;

// One sample of a tile.
typedef struct {
    InputSet set;
    int index, shift[2];
    int place; // in the batch
} PackedShot;

// Each kernel's comment names what it reads. Its elements are those of `out` unless it says
// otherwise.
typedef struct {
    FieldLayout tile, layout; // of `in`, and of `out`
    const Pair *in, *other, *screen;
    Pair *out, *sums;
    const PackedShot *shots;
    const int *table;
    const float *weights, *imaginary;
    float *totals;
    double *readings;
    int pixels[2], oversampling, grain;
    int adds, conjugates, by_index, part, window[4], items;
} KernelArguments;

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

// The input plane, from `shots`.
ELEMENT void element_enter(const KernelArguments *a, size_t element) {
    const Spot spot = spot_of(a->layout, element);
    const PackedShot *shot = a->shots + spot.sample;
    const int row =
        input_at_sample(&shot->set, 0, a->pixels[0], a->oversampling, shot->shift[0], spot.row);
    const int column =
        input_at_sample(&shot->set, 1, a->pixels[1], a->oversampling, shot->shift[1], spot.column);
    a->out[element] =
        row < 0 || column < 0 ? pair_of(0, 0) : input_value(&shot->set, shot->index, row, column);
}

// Pairs from `weights` and `imaginary`.
ELEMENT void element_pack(const KernelArguments *a, size_t element) {
    a->out[element] = pair_of(a->weights[element], a->imaginary[element]);
}

ELEMENT void put_value(const KernelArguments *a, size_t at, Pair value) {
    a->out[at] = a->adds ? pair_plus(a->out[at], value) : value;
}

// `in` times `screen`, which `adds` to `out` or replaces it.
ELEMENT void element_screen(const KernelArguments *a, size_t element) {
    const Spot spot = spot_of(a->tile, element);
    const size_t at =
        (size_t)(spot.row / a->grain) * (a->tile.columns / a->grain) + spot.column / a->grain;
    put_value(a, element, pair_times(a->in[element], a->screen[at]));
}

// For one coefficient: the products of the adjoint field `in` with the forward field `other` are
// added to `sums`. One thread takes all samples, so that the sum has a fixed order.
ELEMENT void element_correlate(const KernelArguments *a, size_t coefficient) {
    const int grain = a->grain, width = a->tile.columns / grain;
    const int top = (int)(coefficient / width) * grain, left = (int)(coefficient % width) * grain;
    Pair sum = a->sums[coefficient];
    for (int part = 0; part < grain * grain; part++)
        for (int sample = 0; sample < a->tile.count; sample++) {
            const Spot spot = {top + part / grain, sample, left + part % grain};
            const size_t at = spot_in(a->tile, spot);
            sum = pair_plus(sum, pair_times(a->in[at], a->other[at]));
        }
    a->sums[coefficient] = sum;
}

// `totals`: one `part` of the gradient in `sums`, which it clears; that of the phase, if there is
// a `screen`.
ELEMENT void element_collect(const KernelArguments *a, size_t element) {
    const Pair sum = a->sums[element];
    if (a->screen) {
        a->totals[element] = -pair_times(sum, a->screen[element]).im;
        a->sums[element] = pair_of(0, 0);
    } else {
        a->totals[element] = a->part ? -sum.im : sum.re;
        a->sums[element] = a->part ? pair_of(sum.re, 0) : pair_of(0, sum.im);
    }
}

// Spectra in `out`, times the one in `screen`.
ELEMENT void element_filter(const KernelArguments *a, size_t element) {
    a->out[element] =
        pair_times(a->out[element], a->screen[(unsigned)element % (unsigned)a->layout.sample_step]);
}

// From one layout to another.
ELEMENT void element_copy(const KernelArguments *a, size_t element) {
    const Spot spot = spot_of(a->tile, element);
    put_value(a, spot_in(a->layout, spot), a->in[spot_in(a->tile, spot)]);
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

// `readings` of each shot's `items` windows, from those powers in `weights`. `table` has each
// window's first column among them, and then their number.
ELEMENT void element_read(const KernelArguments *a, size_t element) {
    const size_t sample = element / a->items, window = element % a->items;
    double power = 0;
    for (int line = a->table[window]; line < a->table[window + 1]; line++)
        power += a->weights[sample * a->table[a->items] + line];
    a->readings[(size_t)a->shots[sample].place * a->items + window] =
        power / (a->oversampling * a->oversampling);
}

// The conjugate adjoint field of `in`. `table` has each point's window, and `readings` the gradient
// on each shot's `items` windows; without them it is dark.
ELEMENT void element_seed(const KernelArguments *a, size_t element) {
    const Spot spot = spot_of(a->tile, element);
    const int window = a->table[(size_t)spot.row * a->tile.columns + spot.column];
    Pair value = pair_of(0, 0);
    if (window >= 0 && a->readings) {
        const float weight =
            2 * (float)a->readings[(size_t)a->shots[spot.sample].place * a->items + window] /
            (float)(a->oversampling * a->oversampling);
        value = pair_of(weight * a->in[element].re, -weight * a->in[element].im);
    }
    a->out[element] = value;
}

// Of an element of [sample][row][column] within the `window`.
ELEMENT Spot window_spot(const KernelArguments *a, size_t element) {
    const size_t area = (size_t)a->window[2] * a->window[3], within = element % area;
    const Spot spot = {a->window[0] + (int)(within / a->window[3]), (int)(element / area),
                       a->window[1] + (int)(within % a->window[3])};
    return spot;
}

// The conjugate of `in`, which is [shot's index][row][column], into a `window` of `out`.
ELEMENT void element_spread(const KernelArguments *a, size_t element) {
    const size_t area = (size_t)a->window[2] * a->window[3];
    const Spot spot = window_spot(a, element);
    const Pair value = a->in[a->shots[spot.sample].index * area + element % area];
    a->out[spot_in(a->tile, spot)] = pair_of(value.re, -value.im);
}

// A `window` of `in` as [shot][row][column], by each shot's place or its index.
ELEMENT void element_gather(const KernelArguments *a, size_t element) {
    const size_t area = (size_t)a->window[2] * a->window[3], within = element % area;
    const Spot spot = window_spot(a, element);
    const PackedShot *shot = a->shots + spot.sample;
    const Pair value = a->in[spot_in(a->tile, spot)];
    a->out[(a->by_index ? shot->index : shot->place) * area + within] =
        pair_of(value.re, a->conjugates ? -value.im : value.im);
}

// The conjugate of `in`, which is [shot's place][row][column].
ELEMENT void element_scatter(const KernelArguments *a, size_t element) {
    const Spot spot = spot_of(a->layout, element);
    const size_t line = (size_t)a->shots[spot.sample].place * a->layout.rows + spot.row;
    const Pair value = a->in[line * a->layout.columns + spot.column];
    a->out[element] = pair_of(value.re, -value.im);
}

// `in` times i.
ELEMENT void element_turn(const KernelArguments *a, size_t element) {
    a->out[element] = pair_of(-a->in[element].im, a->in[element].re);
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
#define EACH_GPU_KERNEL(f) f(enter) f(pack) f(screen) f(correlate) f(collect) f(filter) f(copy) \
    f(detect) f(read) f(seed) f(spread) f(gather) f(scatter) f(turn) f(dot)
// clang-format on

#define GPU_KERNEL_CONSTANT(name) KERNEL_##name,
typedef enum { EACH_GPU_KERNEL(GPU_KERNEL_CONSTANT) } GpuKernel;

#endif
