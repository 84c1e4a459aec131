// Santec's 10-bit bitmap: bits 9-7 of a grey lead red, 6-4 lead green, and 3-0 lead blue.
#ifndef ONN_FORMATS_SANTEC_H
#define ONN_FORMATS_SANTEC_H

#include "formats/array.h"

constexpr int SANTEC_BITS = 10;

// Negative for a colour with other bits set.
int santec_grey(const uint8_t colour[static 3]);

// `greys` is uint16 [rows, columns].
[[nodiscard]] bool santec_write_bmp(Context *context, const char *path, const Array *greys);

#endif
