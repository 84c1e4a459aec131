// PNG pictures.
#ifndef ONN_FORMATS_PNG_H
#define ONN_FORMATS_PNG_H

#include "base/files.h"
#include "formats/array.h"

enum { MAX_PICTURE_SIDE = 16384 };

[[nodiscard]] bool png_recognise(Bytes bytes);
// The stored values, with no gamma applied: uint8 or uint16, [rows, columns, channels]. The
// channels are grey or red, green and blue, and then alpha if there is any.
[[nodiscard]] bool png_decode(Arena *arena, Bytes bytes, Array *pixels);
// The EXIF block of a file that decodes; its data is nullptr if there is none.
Bytes png_find_exif(Bytes bytes);
// `pixels` is uint8 [rows, columns, 3], or grey: uint8 or uint16 [rows, columns].
[[nodiscard]] bool png_write_stream(Context *context, FILE *stream, const void *pixels);
[[nodiscard]] bool png_write(Context *context, const char *path, const Array *pixels);

#endif
