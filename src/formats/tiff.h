// TIFF pictures.
#ifndef ONN_FORMATS_TIFF_H
#define ONN_FORMATS_TIFF_H

#include "formats/png.h"

[[nodiscard]] bool tiff_recognise(Bytes bytes);
// The pixels are as `png_decode` gives them, but may also be wider integers or floats.
[[nodiscard]] bool tiff_decode(Arena *arena, Bytes bytes, Array *pixels, int *orientation);

#endif
