#include "formats/array.h"

#include <math.h>
#include <stdio.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "file writers assume little-endian");

const ElementInfo ELEMENTS[TYPE_COUNT] = {
    {"bool", "b1", "BOOL", 1, 1},     {"uint8", "u1", "U8", 1, 1},
    {"int8", "i1", "I8", 1, 1},       {"uint16", "u2", "U16", 2, 1},
    {"int16", "i2", "I16", 2, 1},     {"uint32", "u4", "U32", 4, 1},
    {"int32", "i4", "I32", 4, 1},     {"uint64", "u8", "U64", 8, 1},
    {"int64", "i8", "I64", 8, 1},     {"float16", "f2", "F16", 2, 1},
    {"float32", "f4", "F32", 4, 1},   {"float64", "f8", "F64", 8, 1},
    {"complex64", "c8", "C64", 8, 2}, {"complex128", "c16", "C128", 16, 2},
};

double array_declared_bytes(const Array *array) {
    double bytes = ELEMENTS[array->type].size;
    for (int axis = 0; axis < array->rank; axis++)
        bytes *= array->shape[axis];
    return bytes;
}

size_t array_bytes(const Array *array) {
    return (size_t)array_declared_bytes(array);
}

size_t array_count(const Array *array) {
    return array_bytes(array) / (size_t)ELEMENTS[array->type].size;
}

#define CONVERT(code, type)                                                                        \
    case code:                                                                                     \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++) {                                   \
            values[i] = (double)((const type *)array->data)[first + i];                            \
        }                                                                                          \
        break;

// Also serves complex arrays, whose two parts count as values.
void array_to_doubles(const Array *array, size_t first, size_t count, double *values) {
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their types
    switch (array->type) {
        CONVERT(TYPE_I8, int8_t)
        CONVERT(TYPE_U16, uint16_t)
        CONVERT(TYPE_I16, int16_t)
        CONVERT(TYPE_U32, uint32_t)
        CONVERT(TYPE_I32, int32_t)
        CONVERT(TYPE_U64, uint64_t)
        CONVERT(TYPE_I64, int64_t)
        CONVERT(TYPE_F16, _Float16)
    case TYPE_C64:
        CONVERT(TYPE_F32, float)
    case TYPE_C128:
        CONVERT(TYPE_F64, double)
    default:
        CONVERT(TYPE_U8, uint8_t)
    }
    // NOLINTEND(bugprone-branch-clone)
}

double complex array_value(const Array *array, size_t index) {
    const size_t parts = (size_t)ELEMENTS[array->type].parts;
    double values[2] = {};
    array_to_doubles(array, index * parts, parts, values);
    return __builtin_complex(values[0], values[1]);
}

void array_swap_bytes(Array *array) {
    const int width = ELEMENTS[array->type].size / ELEMENTS[array->type].parts;
    unsigned char *word = array->data, *end = word + array_bytes(array);
    for (; width > 1 && word < end; word += width)
        for (int low = 0, high = width - 1; low < high; low++, high--) {
            const unsigned char byte = word[low];
            word[low] = word[high];
            word[high] = byte;
        }
}

const char *array_place_text(const Array *array, size_t index, char text[static 64]) {
    Array place = *array;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        place.shape[axis] = (int)(index % (size_t)array->shape[axis]);
        index /= (size_t)array->shape[axis];
    }
    return array_shape_text(&place, text);
}

bool array_check_finite(Context *context, const Array *array) {
    enum { CHUNK = 1024 };
    const size_t parts = (size_t)ELEMENTS[array->type].parts,
                 count = array->type >= TYPE_F16 ? array_count(array) * parts : 0;
    for (size_t first = 0; first < count; first += CHUNK) {
        const size_t size = count - first < CHUNK ? count - first : CHUNK;
        double values[CHUNK], zero = 0;
        array_to_doubles(array, first, size, values);
#pragma omp simd reduction(+ : zero) simdlen(8)
        for (size_t i = 0; i < size; i++)
            zero += 0 * values[i];
        char text[64];
        for (size_t i = 0; zero != 0 && i < size; i++)
            if (!isfinite(values[i]))
                return REFUSE(context, "the value at %s is NaN or infinite",
                              array_place_text(array, (first + i) / parts, text));
    }
    return true;
}

const char *array_shape_text(const Array *array, char text[static 64]) {
    int length = snprintf(text, 64, "[");
    for (int axis = 0; axis < array->rank; axis++)
        length += snprintf(text + length, 64 - length, axis ? ", %d" : "%d", array->shape[axis]);
    snprintf(text + length, 64 - length, "]");
    return text;
}
