// How a stored image or field lights the input plane. A data set stays in the back end's memory,
// and a batch only names its members. CUDA compiles this too, so it keeps to what C and C++ share.
#ifndef ONN_BACKEND_INPUTS_H
#define ONN_BACKEND_INPUTS_H

#include "base/nearest.h"

#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef struct __attribute__((aligned(8))) {
    float re, im;
} Pair;

typedef enum { ENCODING_AMPLITUDE, ENCODING_INTENSITY, ENCODING_PHASE } Encoding;

typedef enum {
    INPUT_BYTES,  // looked up in `byte_fields`
    INPUT_REALS,  // encoded
    INPUT_FIELDS, // pairs
    INPUT_BASIS,  // input i is its ith value alone; nothing is stored
} InputType;

typedef struct {
    InputType type;
    Encoding encoding;
    int size[2];  // of each input
    int shown[2]; // pixels that it covers, in the middle of the grid, by nearest neighbour
    bool smooth;  // it goes to the first link a value a pixel, to be interpolated there
    const void *values;
    const Pair *byte_fields;
} InputSet;

// One sample of a batch.
typedef struct {
    const InputSet *set;
    int index;    // within the set
    int shift[2]; // in pixels
    int route;
} Shot;

ELEMENT Pair pair_of(float re, float im) {
    const Pair pair = {re, im};
    return pair;
}

ELEMENT Pair input_encode(Encoding encoding, float value) {
    const float half_turn = 3.14159265358979323846F;
    if (encoding == ENCODING_PHASE)
        return pair_of(cosf(half_turn * value), sinf(half_turn * value));
    return pair_of(encoding == ENCODING_INTENSITY ? sqrtf(value) : value, 0);
}

// An input larger than it is shown has only these values left along an axis.
ELEMENT int input_distinct(const InputSet *set, int axis) {
    return set->size[axis] < set->shown[axis] ? set->size[axis] : set->shown[axis];
}

// Which of them one of a grid's `pixels` shows; negative if it is dark.
ELEMENT int input_at_pixel(const InputSet *set, int axis, int pixels, int shift, int pixel) {
    const int within = pixel - (pixels - set->shown[axis]) / 2 - shift;
    return pixel >= pixels || within < 0 || within >= set->shown[axis]
               ? -1
               : nearest_neighbour(within, input_distinct(set, axis), set->shown[axis]);
}

ELEMENT int input_at_sample(const InputSet *set, int axis, int pixels, int oversampling, int shift,
                            int sample) {
    return input_at_pixel(set, axis, pixels, shift, set->smooth ? sample : sample / oversampling);
}

// `row` and `column` count the distinct values.
ELEMENT Pair input_value(const InputSet *set, int index, int row, int column) {
    if (set->type == INPUT_BASIS)
        return pair_of(row * input_distinct(set, 1) + column == index ? 1.0F : 0.0F, 0);
    const size_t line =
        (size_t)index * set->size[0] + nearest_neighbour(row, set->size[0], input_distinct(set, 0));
    const size_t at =
        line * set->size[1] + nearest_neighbour(column, set->size[1], input_distinct(set, 1));
    if (set->type == INPUT_BYTES)
        return set->byte_fields[((const uint8_t *)set->values)[at]];
    return set->type == INPUT_REALS ? input_encode(set->encoding, ((const float *)set->values)[at])
                                    : ((const Pair *)set->values)[at];
}

// All the distinct values, row by row.
ELEMENT void input_values(const InputSet *set, int index, Pair *values) {
    const InputSet own = *set;
    const int rows = input_distinct(set, 0), columns = input_distinct(set, 1);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            *values++ = input_value(&own, index, row, column);
}

#endif
