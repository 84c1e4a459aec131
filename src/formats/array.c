#include "formats/array.h"

#include <math.h>
#include <stdio.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "file writers assume little-endian");

const ElementInfo ELEMENTS[TYPE_COUNT] = {
    {"bool", "b1", "BOOL", 1, 1},         {"uint8", "u1", "U8", 1, 1},
    {"int8", "i1", "I8", 1, 1},           {"uint16", "u2", "U16", 2, 1},
    {"int16", "i2", "I16", 2, 1},         {"uint32", "u4", "U32", 4, 1},
    {"int32", "i4", "I32", 4, 1},         {"uint64", "u8", "U64", 8, 1},
    {"int64", "i8", "I64", 8, 1},         {"float32", "f4", "F32", 4, 1},
    {"float64", "f8", "F64", 8, 1},       {"complex64", "c8", "C64", 8, 2},
    {"complex128", "c16", "C128", 16, 2},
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

double complex array_value(const Array *array, size_t index) {
    const void *data = array->data;
    switch (array->type) {
    case TYPE_I8:
        return ((const int8_t *)data)[index];
    case TYPE_U16:
        return ((const uint16_t *)data)[index];
    case TYPE_I16:
        return ((const int16_t *)data)[index];
    case TYPE_U32:
        return ((const uint32_t *)data)[index];
    case TYPE_I32:
        return ((const int32_t *)data)[index];
    case TYPE_U64:
        return (double)((const uint64_t *)data)[index];
    case TYPE_I64:
        return (double)((const int64_t *)data)[index];
    case TYPE_F32:
        return ((const float *)data)[index];
    case TYPE_F64:
        return ((const double *)data)[index];
    case TYPE_C64:
        return ((const float complex *)data)[index];
    case TYPE_C128:
        return ((const double complex *)data)[index];
    default:
        return ((const uint8_t *)data)[index];
    }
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

bool array_check_finite(Context *context, const Array *array) {
    const size_t count = array->type >= TYPE_F32 ? array_count(array) : 0;
    for (size_t i = 0; i < count; i++) {
        const double complex value = array_value(array, i);
        if (isfinite(creal(value)) && isfinite(cimag(value)))
            continue;
        Array place = *array;
        for (int axis = array->rank - 1; axis >= 0; axis--) {
            place.shape[axis] = (int)(i % (size_t)array->shape[axis]);
            i /= (size_t)array->shape[axis];
        }
        char text[64];
        return REFUSE(context, "the value at %s is NaN or infinite",
                      array_shape_text(&place, text));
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
