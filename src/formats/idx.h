// The IDX format of MNIST, plain or gzipped.
#ifndef ONN_FORMATS_IDX_H
#define ONN_FORMATS_IDX_H

#include "formats/array.h"

[[nodiscard]] bool idx_read(Arena *arena, const char *path, Array *array);

#endif
