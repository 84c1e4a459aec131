#include "formats/gds.h"

#include "formats/gds_records.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static unsigned char *put(unsigned char *at, uint64_t value, int bytes) {
    while (bytes-- > 0)
        *at++ = (unsigned char)(value >> 8 * bytes);
    return at;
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
