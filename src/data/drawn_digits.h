// A built-in set of generated digits: pen strokes under random distortions. Not handwriting.
#ifndef ONN_DATA_DRAWN_DIGITS_H
#define ONN_DATA_DRAWN_DIGITS_H

#include "data/samples.h"

[[nodiscard]] bool drawn_digits_generate(Arena *arena, DataNeed need, DataSet *set);

#endif
