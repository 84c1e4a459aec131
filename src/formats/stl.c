#include "formats/stl.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TITLE_SIZE = 80, HEADER_SIZE = 84, TRIANGLE_SIZE = 50, BATCH = 1024 };

typedef struct {
    float x, y, z;
} Point;

typedef struct {
    FILE *stream;
    size_t count;
    unsigned char batch[BATCH][TRIANGLE_SIZE];
} Writer;

// Counter-clockwise from outside.
static void add_triangle(Writer *writer, Point a, Point b, Point c) {
    const double u[3] = {b.x - a.x, b.y - a.y, b.z - a.z}, v[3] = {c.x - a.x, c.y - a.y, c.z - a.z};
    const double x = u[1] * v[2] - u[2] * v[1], y = u[2] * v[0] - u[0] * v[2],
                 z = u[0] * v[1] - u[1] * v[0], scale = 1 / sqrt(x * x + y * y + z * z);
    const Point record[4] = {{(float)(x * scale), (float)(y * scale), (float)(z * scale)}, a, b, c};
    memcpy(writer->batch[writer->count++], record, sizeof record);
    if (writer->count < BATCH)
        return;
    fwrite(writer->batch, TRIANGLE_SIZE, BATCH, writer->stream);
    writer->count = 0;
}

// Each cell has two lines of corners along each axis.
static float corner_place(const Relief *relief, int axis, int corner) {
    const bool outermost = corner == 0 || corner == 2 * relief->size[axis] - 1;
    const double inward = (corner % 2 == axis ? -0.5 : 0.5) * relief->draft;
    return (float)(relief->edges[axis][(corner + 1) / 2] + (outermost ? 0 : inward));
}

static Point corner_at(const Relief *relief, int row, int column) {
    return (Point){corner_place(relief, 1, column), corner_place(relief, 0, row),
                   relief->heights[(size_t)(row / 2) * relief->size[1] + column / 2]};
}

// Each step along the rim, counter-clockwise from above, has a side and a slice of the floor.
static void add_rim(Writer *writer, const Relief *relief) {
    const int rows = 2 * relief->size[0] - 1, columns = 2 * relief->size[1] - 1;
    const int sides[4][3] = {{1, 0, rows}, {0, 1, columns}, {-1, 0, rows}, {0, -1, columns}};
    const Point first = corner_at(relief, 0, 0), last = corner_at(relief, rows, columns),
                centre = {(first.x + last.x) / 2, (first.y + last.y) / 2, 0};
    for (int side = 0, row = 0, column = 0; side < 4; side++)
        for (int step = 0; step < sides[side][2]; step++) {
            const Point from = corner_at(relief, row, column),
                        to = corner_at(relief, row += sides[side][0], column += sides[side][1]);
            const Point under_from = {from.x, from.y, 0}, under_to = {to.x, to.y, 0};
            add_triangle(writer, under_from, under_to, to);
            add_triangle(writer, under_from, to, from);
            add_triangle(writer, under_to, under_from, centre);
        }
}

static bool write_relief(Context *context, FILE *stream, const void *content) {
    const Relief *relief = content;
    const int rows = 2 * relief->size[0] - 1, columns = 2 * relief->size[1] - 1;
    const double count = 2.0 * rows * columns + 6.0 * (rows + columns);
    if (count > UINT32_MAX)
        return REFUSE(context, "the plate has more triangles than an STL file can hold");
    fprintf(stream, "%-*s", TITLE_SIZE, "optonn plate, in millimetres");
    fwrite(&(uint32_t){(uint32_t)count}, 4, 1, stream);
    Writer writer = {.stream = stream};
    for (int row = 0; row < rows && !ferror(stream); row++) {
        Point top = corner_at(relief, row, 0), bottom = corner_at(relief, row + 1, 0);
        for (int column = 1; column <= columns; column++) {
            const Point next_top = corner_at(relief, row, column),
                        next_bottom = corner_at(relief, row + 1, column);
            add_triangle(&writer, top, bottom, next_bottom);
            add_triangle(&writer, top, next_bottom, next_top);
            top = next_top;
            bottom = next_bottom;
        }
    }
    add_rim(&writer, relief);
    fwrite(writer.batch, TRIANGLE_SIZE, writer.count, stream);
    return true;
}

bool stl_write_relief(Context *context, const char *path, const Relief *relief) {
    return file_write(context, path, write_relief, relief);
}

static bool is_finite(const float corners[3][3]) {
    float sum = 0;
    for (int i = 0; i < 9; i++)
        sum += corners[i / 3][i % 3];
    return isfinite(sum);
}

static bool visit_text(Context *context, Bytes bytes, TriangleVisitor *visit, void *user) {
    float corners[3][3];
    int corner = 0, number = 1;
    bool ended = false;
    for (size_t start = 0, length; start < bytes.size; start += length + 1, number++) {
        const unsigned char *text = bytes.data + start,
                            *stop = memchr(text, '\n', bytes.size - start);
        length = stop ? (size_t)(stop - text) : bytes.size - start;
        char line[256], word[16];
        int used;
        snprintf(line, sizeof line, "%.*s",
                 length < sizeof line ? (int)length : (int)sizeof line - 1, text);
        if (sscanf(line, "%15s%n", word, &used) != 1)
            continue;
        ended = strcasecmp(word, "endsolid") == 0;
        if (strcasecmp(word, "vertex") != 0)
            continue;
        char *next = line + used;
        for (int axis = 0; axis < 3; axis++) {
            const char *before = next;
            corners[corner][axis] = strtof(before, &next);
            if (next == before || !isfinite(corners[corner][axis]) || *next == ',')
                return REFUSE(context, "line %d: a vertex needs three finite numbers", number);
        }
        if ((corner = (corner + 1) % 3) == 0)
            visit(user, corners);
    }
    return (ended && corner == 0) || REFUSE(context, "not an STL file, or cut short");
}

bool stl_visit(Context *context, Bytes bytes, TriangleVisitor *visit, void *user) {
    uint32_t count = 0;
    if (bytes.size >= HEADER_SIZE)
        memcpy(&count, bytes.data + TITLE_SIZE, sizeof count);
    if (bytes.size != HEADER_SIZE + (size_t)count * TRIANGLE_SIZE)
        return visit_text(context, bytes, visit, user);
    for (size_t i = 0; i < count; i++) {
        float corners[3][3];
        memcpy(corners, bytes.data + HEADER_SIZE + i * TRIANGLE_SIZE + sizeof(Point),
               sizeof corners);
        if (!is_finite(corners))
            return REFUSE(context, "triangle %zu is not finite", i);
        visit(user, corners);
    }
    return true;
}
