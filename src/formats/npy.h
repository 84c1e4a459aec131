// NumPy's .npy format.
#ifndef ONN_FORMATS_NPY_H
#define ONN_FORMATS_NPY_H

#include "base/files.h"
#include "formats/array.h"

[[nodiscard]] bool npy_recognise(Bytes bytes);
// Takes over the bytes, which must be writable and from the same arena.
[[nodiscard]] bool npy_decode(Arena *arena, Bytes bytes, Array *array);
[[nodiscard]] bool npy_read(Arena *arena, const char *path, Array *array);

enum { NPY_HEADER_SIZE = 128 };

// What stands before the data in a file.
void npy_header(const Array *array, char header[static NPY_HEADER_SIZE + 1]);
[[nodiscard]] bool npy_write(Context *context, const char *path, const Array *array);
// Refuses an output that would replace its input, or anything but an earlier output.
[[nodiscard]] bool npy_check_output(Context *context, const char *path, const char *input_path);

#endif
