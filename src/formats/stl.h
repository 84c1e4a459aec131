// STL solids: a stepped plate to write, and any triangles to read.
#ifndef ONN_FORMATS_STL_H
#define ONN_FORMATS_STL_H

#include "base/files.h"

// A grid of flat cells that stand on z = 0. Lengths are in millimetres.
typedef struct {
    int size[2]; // rows and columns
    const double
        *edges[2]; // y of the rows, descending, and x of the columns; one more than the cells
    const float *heights; // positive
    double draft;         // the width of a wall between cells
} Relief;

// Walls lean by the draft. So every edge has two faces, even where steps meet corner to corner.
[[nodiscard]] bool stl_write_relief(Context *context, const char *path, const Relief *relief);

typedef void TriangleVisitor(void *user, const float corners[3][3]);

// Binary or text.
[[nodiscard]] bool stl_visit(Context *context, Bytes bytes, TriangleVisitor *visit, void *user);

#endif
