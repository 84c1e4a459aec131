#include "formats/gds.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// A record's type and the type of its data.
enum {
    HEADER = 0x0002,
    BGNLIB = 0x0102,
    LIBNAME = 0x0206,
    UNITS = 0x0305,
    ENDLIB = 0x0400,
    BGNSTR = 0x0502,
    STRNAME = 0x0606,
    ENDSTR = 0x0700,
    BOUNDARY = 0x0800,
    PATH = 0x0900,
    SREF = 0x0a00,
    AREF = 0x0b00,
    LAYER = 0x0d02,
    DATATYPE = 0x0e02,
    XY = 0x1003,
    ENDEL = 0x1100,
    BOX = 0x2d00
};

static unsigned char *put(unsigned char *at, uint64_t value, int bytes) {
    while (bytes-- > 0)
        *at++ = (unsigned char)(value >> 8 * bytes);
    return at;
}

static uint64_t get(const unsigned char *at, int bytes) {
    uint64_t value = 0;
    while (bytes-- > 0)
        value = value << 8 | *at++;
    return value;
}

static unsigned char *put_head(unsigned char *at, int type, size_t size) {
    return put(put(at, size + 4, 2), type, 2);
}

static void write_record(FILE *stream, int type, const void *data, size_t size) {
    unsigned char head[4];
    put_head(head, type, size);
    fwrite(head, 1, sizeof head, stream);
    fwrite(data, 1, size, stream);
}

// Reals have a power of 16 in excess 64, and a 56-bit fraction.
static uint64_t encode_real(double value) {
    const int power = (int)floor(log2(value) / 4) + 1;
    return (uint64_t)(power + 64) << 56 | (uint64_t)ldexp(value, 56 - 4 * power);
}

static double decode_real(const unsigned char *at) {
    return ldexp((double)get(at + 1, 7), 4 * ((*at & 127) - 64) - 56) * (*at & 128 ? -1 : 1);
}

void gds_write_start(FILE *stream, const char *cell) {
    unsigned char version[2], dates[24] = {}, units[16];
    put(version, 600, 2);
    for (int i = 0; i < 2; i++)
        put(put(put(dates + 12 * i, 1970, 2), 1, 2), 1,
            2); // fixed, so that equal masks give equal files
    put(put(units, encode_real(1e-3), 8), encode_real(1e-9), 8);
    write_record(stream, HEADER, version, sizeof version);
    write_record(stream, BGNLIB, dates, sizeof dates);
    write_record(stream, LIBNAME, "OPTONN", 6);
    write_record(stream, UNITS, units, sizeof units);
    write_record(stream, BGNSTR, dates, sizeof dates);
    write_record(stream, STRNAME, cell, (strlen(cell) + 1) / 2 * 2);
}

void gds_write_box(FILE *stream, int layer, int left, int bottom, int right, int top) {
    const int path[10] = {left, bottom, right, bottom, right, top, left, top, left, bottom};
    unsigned char records[64], *at = put_head(records, BOUNDARY, 0);
    at = put(put_head(at, LAYER, 2), layer, 2);
    at = put_head(put(put_head(at, DATATYPE, 2), 0, 2), XY, sizeof path);
    for (int i = 0; i < 10; i++)
        at = put(at, (uint32_t)path[i], 4);
    put_head(at, ENDEL, 0);
    fwrite(records, 1, sizeof records, stream);
}

void gds_write_end(FILE *stream) {
    write_record(stream, ENDSTR, "", 0);
    write_record(stream, ENDLIB, "", 0);
}

bool gds_visit(Context *context, Bytes bytes, PolygonVisitor *visit, void *user) {
    SCOPED_ARENA(scratch, context);
    double (*points)[2] = arena_allocate(&scratch, GDS_MOST_POINTS, sizeof *points), unit = 0;
    TRY(points);
    if (bytes.size < 4 || get(bytes.data + 2, 2) != HEADER)
        return REFUSE(context, "not a GDSII file");
    bool in_polygon = false, cell_is_drawn = false, other_is_drawn = false;
    int layer = 0;
    for (size_t at = 0, length; at + 4 <= bytes.size; at += length) {
        length = get(bytes.data + at, 2);
        const int type = (int)get(bytes.data + at + 2, 2);
        const unsigned char *data = bytes.data + at + 4;
        if (length < 4 || length > bytes.size - at)
            break;
        if (type == ENDLIB)
            return true;
        if (type == UNITS && length == 20)
            unit = decode_real(data + 8);
        if (type == LAYER && length == 6)
            layer = (int)get(data, 2);
        if (type == ENDSTR)
            other_is_drawn |= cell_is_drawn;
        if (type == SREF || type == AREF || type == PATH ||
            (other_is_drawn && (type == BOUNDARY || type == BOX)))
            return REFUSE(context,
                          "byte %zu: flatten the layout into one cell of polygons, with no paths "
                          "or references",
                          at);
        if (type == BOUNDARY || type == BOX || type == ENDEL)
            in_polygon = type != ENDEL;
        if (type != XY || !in_polygon)
            continue;
        if (!(unit > 0))
            return REFUSE(context, "the units are missing or damaged");
        const int count = (int)(length - 4) / 8;
        for (int i = 0; i < 2 * count; i++)
            points[i / 2][i % 2] = unit * (int32_t)get(data + 4 * i, 4);
        visit(user, layer, count, points);
        cell_is_drawn = true;
    }
    return REFUSE(context, "the file is cut short or damaged");
}
