// The layout of a field, and moving lines in and out of it.
//
// A field is a grid of LANES x LANES tiles. A strip is LANES neighbouring lines, one in each lane.
// Storing a strip transposes each of its tiles in place, so the next pass runs along the other
// axis.
#ifndef ONN_BACKEND_CPU_STRIPS_H
#define ONN_BACKEND_CPU_STRIPS_H

#include "backend/cpu/kernels/vector.h"
#include "base/arena.h"
#include "base/numeric.h"

typedef struct {
    ComplexVec *points;
    size_t tile_step[2]; // points from one tile to the next along each axis
    int dark[2];         // a point past the end of every strip, which is always zero
} Field;

INLINE int strip_count(int lines) {
    return divide_up(lines, LANES);
}

// Each strip along `axis` is contiguous.
INLINE bool field_create(Arena *arena, int rows, int columns, int axis, Field *field) {
    *field = (Field){.dark = {strip_count(rows) * LANES, strip_count(columns) * LANES}};
    field->tile_step[axis] = LANES;
    field->tile_step[!axis] = (size_t)field->dark[axis] + LANES;
    field->points =
        NEW(arena, ComplexVec, field->tile_step[!axis] * (field->dark[!axis] / LANES + 1));
    return field->points;
}

INLINE ComplexVec *field_point(const Field *field, int axis, int strip, size_t point) {
    return field->points + (size_t)strip * field->tile_step[!axis] +
           point / LANES * field->tile_step[axis] + point % LANES;
}

INLINE void clear_points(ComplexVec *line, int from, int to) {
    for (int i = from; i < to; i++)
        line[i] = (ComplexVec){};
}

INLINE void store_strip(const Field *field, int axis, int strip, int count,
                        const ComplexVec *line) {
    ComplexVec *tile = field_point(field, axis, strip, 0);
    for (int first = 0; first < count; first += LANES, tile += field->tile_step[axis])
        for (int part = 0; part < 2; part++) {
            Vec rows[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) {
                rows[i] = ((const Vec *)(line + first))[2 * i + part];
            }
            transpose(rows);
            UNROLLED for (int i = 0; i < LANES; i++) {
                ((Vec *)tile)[2 * i + part] = rows[i];
            }
        }
}

#endif
