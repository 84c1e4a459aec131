// An array as a file holds it: C order, and this machine's byte order.
#ifndef ONN_FORMATS_ARRAY_H
#define ONN_FORMATS_ARRAY_H

#include "base/arena.h"

#include <complex.h>

enum { MAX_RANK = 4 };
enum { MOST_DEFLATE_RATIO = 1032 }; // a file that claims to unzip further is damaged

typedef enum {
    TYPE_BOOL,
    TYPE_U8,
    TYPE_I8,
    TYPE_U16,
    TYPE_I16,
    TYPE_U32,
    TYPE_I32,
    TYPE_U64,
    TYPE_I64,
    TYPE_F16,
    TYPE_F32,
    TYPE_F64,
    TYPE_C64,
    TYPE_C128,
    TYPE_COUNT
} ElementType;

typedef struct {
    const char *name, *numpy_code, *safetensors_code;
    int size, parts; // a complex number has two parts
} ElementInfo;

extern const ElementInfo ELEMENTS[TYPE_COUNT];

typedef struct {
    ElementType type;
    int rank;
    int shape[MAX_RANK];
    void *data;
} Array;

static inline bool array_is_integer(const Array *array) {
    return array->type != TYPE_BOOL && array->type < TYPE_F16;
}

// As a double, so that sizes from a file can be checked without overflow.
double array_declared_bytes(const Array *array);
size_t array_count(const Array *array);
size_t array_bytes(const Array *array);
double complex array_value(const Array *array, size_t index);
// `count` real values from `first` on.
void array_to_doubles(const Array *array, size_t first, size_t count, double *values);
void array_swap_bytes(Array *array);
// Refuses NaN and infinity, naming the index.
[[nodiscard]] bool array_check_finite(Context *context, const Array *array);
// The indices of one value.
const char *array_place_text(const Array *array, size_t index, char text[static 64]);

// Such as "[3, 28, 28]".
const char *array_shape_text(const Array *array, char text[static 64]);

#endif
