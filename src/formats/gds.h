// GDSII layouts: one flat cell to write, and any hierarchy to read.
#ifndef ONN_FORMATS_GDS_H
#define ONN_FORMATS_GDS_H

#include "base/files.h"
#include "formats/outline.h"

// Coordinates are whole nanometres, with y upward. `cell` is at most 32 plain letters.
void gds_write_start(FILE *stream, const char *cell);
void gds_write_box(FILE *stream, int layer, int left, int bottom, int right, int top);
void gds_write_end(FILE *stream);

typedef struct GdsLayout GdsLayout;

typedef struct {
    int layer, datatype;
    Polygon polygon; // in metres
} GdsShape;

// Returns false, with the cause in the context, to stop.
typedef bool GdsVisitor(void *user, const GdsShape *shape);

// The layout must have one top cell that draws anything. `bytes` must outlive it.
[[nodiscard]] GdsLayout *gds_open(Arena *arena, Bytes bytes);
// Flattens the top cell. A path comes as polygons that overlap; texts draw nothing.
[[nodiscard]] bool gds_visit(const GdsLayout *layout, GdsVisitor *visit, void *user);

#endif
