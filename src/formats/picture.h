// Pictures in PNG, JPEG or BMP.
#ifndef ONN_FORMATS_PICTURE_H
#define ONN_FORMATS_PICTURE_H

#include "formats/png.h"

[[nodiscard]] bool picture_recognise(Bytes bytes);

// The pixels are as `png_decode` gives them.
[[nodiscard]] bool picture_read(Arena *arena, const char *path, Array *pixels);

// `greys` is uint8 [rows, columns]. The file has eight bits a pixel, as SLM drivers expect.
[[nodiscard]] bool bmp_write(Context *context, const char *path, const Array *greys);

#endif
