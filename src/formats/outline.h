// Polygons in a plane: those that make up a stroked path, and the lattice points that one covers.
#ifndef ONN_FORMATS_OUTLINE_H
#define ONN_FORMATS_OUTLINE_H

#include <complex.h>

constexpr int MOST_POLYGON_POINTS = 8191; // as in GDSII

typedef struct {
    int count;
    const double complex *points; // x + iy
} Polygon;

typedef struct {
    double width;
    double extensions[2]; // past the first point and the last
    bool round;           // the ends are half discs instead
} Stroke;

// Returns false to stop.
typedef bool PolygonVisitor(void *user, Polygon polygon);

// Joins are mitred, and cut off past a right angle. No point may equal the one before it.
[[nodiscard]] bool outline_stroke(Polygon spine, Stroke stroke, PolygonVisitor *visit, void *user);

// Rows go down from `first`, and columns to the right.
typedef struct {
    int size[2];
    double complex first;
    double pitch;
} Lattice;

// Columns from `first` up to `end`.
typedef void SpanVisitor(void *user, int row, int first, int end);

// By the even-odd rule. A point on an edge that two polygons share falls in exactly one of them.
void outline_fill(Polygon polygon, const Lattice *lattice, SpanVisitor *visit, void *user);

#endif
