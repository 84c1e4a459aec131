// A grid of numbers as CSV. Its rows and columns may be numbered, as Santec's are.
#ifndef ONN_FORMATS_NUMBER_GRID_H
#define ONN_FORMATS_NUMBER_GRID_H

#include "formats/array.h"

// Fills `size[0]` rows of `size[1]` values, and refuses another size.
[[nodiscard]] bool number_grid_read(Context *context, const char *path, const int size[2],
                                    double *values, bool *numbered);

// `greys` is uint16 [rows, columns]. Rows and columns are numbered from 0, under the heading Y/X.
[[nodiscard]] bool number_grid_write(Context *context, const char *path, const Array *greys);

#endif
