// Pictures in PNG, JPEG, TIFF or BMP.
#ifndef ONN_FORMATS_PICTURE_H
#define ONN_FORMATS_PICTURE_H

#include "formats/png.h"

[[nodiscard]] bool picture_recognise(Bytes bytes);

// The pixels are as `png_decode` gives them, and turned as a viewer shows them.
[[nodiscard]] bool picture_read(Arena *arena, const char *path, Array *pixels);

// The pixels as they are stored, which in a TIFF may be of any type, and their EXIF orientation.
[[nodiscard]] bool picture_read_stored(Arena *arena, const char *path, Array *pixels,
                                       int *orientation);
// `pixels` is [rows, columns, ...].
[[nodiscard]] bool picture_turn(Arena *arena, int orientation, Array *pixels);

// `greys` is uint8 [rows, columns]. The file has eight bits a pixel, as SLM drivers expect.
[[nodiscard]] bool bmp_write(Context *context, const char *path, const Array *greys);

#endif
