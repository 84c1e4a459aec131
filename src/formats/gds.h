// GDSII layouts of one flat cell.
#ifndef ONN_FORMATS_GDS_H
#define ONN_FORMATS_GDS_H

#include "base/files.h"

enum { GDS_MOST_POINTS = 8191 };

// Coordinates are whole nanometres, with y upward. `cell` is at most 32 plain letters.
void gds_write_start(FILE *stream, const char *cell);
void gds_write_box(FILE *stream, int layer, int left, int bottom, int right, int top);
void gds_write_end(FILE *stream);

// Points are x and y in metres.
typedef void PolygonVisitor(void *user, int layer, int count, const double (*points)[2]);

[[nodiscard]] bool gds_visit(Context *context, Bytes bytes, PolygonVisitor *visit, void *user);

#endif
