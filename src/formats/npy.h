// NumPy's .npy format.
#ifndef ONN_FORMATS_NPY_H
#define ONN_FORMATS_NPY_H

#include "base/files.h"
#include "formats/array.h"

bool npy_recognise(Bytes bytes);
bool npy_decode(Arena *arena, Bytes bytes, Array *array);
bool npy_read(Arena *arena, const char *path, Array *array);
bool npy_write(Context *context, const char *path, const Array *array);

#endif
