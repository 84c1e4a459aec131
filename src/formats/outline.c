#include "formats/outline.h"

#include "base/numeric.h"

#include <stdlib.h>

static double complex heading(const double complex *from) {
    return (from[1] - from[0]) / cabs(from[1] - from[0]);
}

// Fills the gap on the outside of a bend.
static bool stroke_join(const double complex *point, double half, PolygonVisitor *visit,
                        void *user) {
    const double complex before = heading(point - 1), after = heading(point);
    const double bend = carg(after / before), reach = half * fmin(tan(fabs(bend) / 2), 1);
    const double complex outward = (bend > 0 ? -half : half) * I, from = *point + outward * before,
                         to = *point + outward * after,
                         corners[] = {*point, from, from + reach * before, to - reach * after, to};
    return visit(user, (Polygon){.count = COUNT_OF(corners), .points = corners});
}

static bool stroke_cap(double complex end, double complex outward, PolygonVisitor *visit,
                       void *user) {
    constexpr int SIDES = 32;
    double complex corners[SIDES + 1];
    for (int i = 0; i <= SIDES; i++)
        corners[i] = end + outward * cexp(I * PI * ((double)i / SIDES - 0.5));
    return visit(user, (Polygon){.count = COUNT_OF(corners), .points = corners});
}

bool outline_stroke(Polygon spine, Stroke stroke, PolygonVisitor *visit, void *user) {
    const double half = stroke.width / 2;
    for (int i = 0, last = spine.count - 2; i <= last; i++) {
        const double complex *point = spine.points + i, along = heading(point),
                             across = I * half * along,
                             from = point[0] - (i == 0 ? stroke.extensions[0] : 0) * along,
                             to = point[1] + (i == last ? stroke.extensions[1] : 0) * along,
                             corners[] = {from - across, to - across, to + across, from + across};
        if (!visit(user, (Polygon){.count = COUNT_OF(corners), .points = corners}))
            return false;
        if (i > 0 && !stroke_join(point, half, visit, user))
            return false;
        if (stroke.round && i == 0 && !stroke_cap(from, -half * along, visit, user))
            return false;
        if (stroke.round && i == last && !stroke_cap(to, half * along, visit, user))
            return false;
    }
    return true;
}

// The first lattice line at or past a distance from the first one.
static int line_from(const Lattice *lattice, int axis, double distance) {
    const double lines = distance / lattice->pitch;
    return lines > 0 ? (int)ceil(MIN(lines, lattice->size[axis])) : 0;
}

static int row_from(const Lattice *lattice, double complex point) {
    return line_from(lattice, 0, cimag(lattice->first) - cimag(point));
}

void outline_fill(Polygon polygon, const Lattice *lattice, SpanVisitor *visit, void *user) {
    double crossings[MOST_POLYGON_POINTS];
    int rows[MOST_POLYGON_POINTS], top = lattice->size[0], bottom = 0;
    for (int i = 0; i < polygon.count; i++) {
        rows[i] = row_from(lattice, polygon.points[i]);
        top = MIN(top, rows[i]);
        bottom = MAX(bottom, rows[i]);
    }
    for (int row = top; row < bottom; row++) {
        const double y = cimag(lattice->first) - row * lattice->pitch;
        int crossed = 0;
        for (int i = 0, j = polygon.count - 1; i < polygon.count; j = i++) {
            if ((rows[i] <= row) == (rows[j] <= row))
                continue;
            // From the upper end, so that an edge rounds alike in both of its polygons.
            const double complex upper = polygon.points[rows[i] <= row ? i : j],
                                 edge = polygon.points[rows[i] <= row ? j : i] - upper;
            crossings[crossed++] = creal(upper) + creal(edge) * (y - cimag(upper)) / cimag(edge) -
                                   creal(lattice->first);
        }
        if (crossed > 2) // a pair needs no sorting, and nearly every row has one
            qsort(crossings, crossed, sizeof *crossings, compare_doubles);
        for (int i = 0; i + 1 < crossed; i += 2) {
            const int first = line_from(lattice, 1, MIN(crossings[i], crossings[i + 1])),
                      end = line_from(lattice, 1, MAX(crossings[i], crossings[i + 1]));
            if (first < end)
                visit(user, row, first, end);
        }
    }
}
