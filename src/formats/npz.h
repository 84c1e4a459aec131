// NumPy's .npz format: a zip file of named arrays.
#ifndef ONN_FORMATS_NPZ_H
#define ONN_FORMATS_NPZ_H

#include "formats/safetensors.h"

typedef struct {
    const char *path;
    int count;
    const char **names;
    struct zip *zip;
} Npz;

[[nodiscard]] bool npz_open(Arena *arena, const char *path, Npz *npz);
[[nodiscard]] bool npz_read(Arena *arena, const Npz *npz, int index, Array *array);

[[nodiscard]] bool npz_write(Context *context, const char *path, const Tensor *tensors, int count);

#endif
