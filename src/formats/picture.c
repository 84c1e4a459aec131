#include "formats/picture.h"
#include "base/memory.h"

#include <limits.h>
#include <stb_image.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BMP_HEADER_SIZE = 54, GREYS = 256 };

static bool is_bmp(Bytes bytes) {
    return bytes.size >= BMP_HEADER_SIZE && memcmp(bytes.data, "BM", 2) == 0;
}

static bool is_jpeg(Bytes bytes) {
    return bytes.size >= 3 && memcmp(bytes.data, "\xff\xd8\xff", 3) == 0;
}

bool picture_recognise(Bytes bytes) {
    return png_recognise(bytes) || is_bmp(bytes) || is_jpeg(bytes);
}

static size_t bmp_row_bytes(size_t columns, size_t bits) {
    return (columns * bits + 31) / 32 * 4;
}

// The decoder fills in what a short file lacks, without a word.
static bool is_whole(Bytes bytes, int rows, int columns) {
    if (is_bmp(bytes)) {
        uint32_t start;
        memcpy(&start, bytes.data + 10, sizeof start);
        return start + rows * bmp_row_bytes(columns, bytes.data[bytes.data[14] == 12 ? 24 : 28]) <=
               bytes.size;
    }
    for (size_t i = bytes.size - 1; i > 0; i--) // the end marker must follow the last scan
        if (bytes.data[i - 1] == 0xff && (bytes.data[i] == 0xd9 || bytes.data[i] == 0xda))
            return bytes.data[i] == 0xd9;
    return false;
}

static bool picture_decode(Arena *arena, Bytes bytes, Array *pixels) {
    Context *context = arena->context;
    if (png_recognise(bytes))
        return png_decode(arena, bytes, pixels);
    if (!picture_recognise(bytes) || bytes.size > INT_MAX)
        return REFUSE(context, "not a PNG, JPEG or BMP file");
    *pixels = (Array){TYPE_U8, .rank = 3};
    int *shape = pixels->shape;
    if (!stbi_info_from_memory(bytes.data, (int)bytes.size, &shape[1], &shape[0], &shape[2]))
        return REFUSE(context, "a damaged or unsupported picture");
    if (shape[0] < -MAX_PICTURE_SIDE || shape[0] > MAX_PICTURE_SIDE || shape[0] == 0 ||
        shape[1] < 1 || shape[1] > MAX_PICTURE_SIDE)
        return REFUSE(context, "a picture has 1 to %d pixels a side", MAX_PICTURE_SIDE);
    TRY(is_whole(bytes, abs(shape[0]), shape[1]) ||
        REFUSE(context, "the picture is cut short, or a compressed BMP"));
    pixels->data =
        stbi_load_from_memory(bytes.data, (int)bytes.size, &shape[1], &shape[0], &shape[2], 0);
    return pixels->data ? arena_adopt(arena, pixels->data, stbi_image_free) != nullptr
                        : REFUSE(context, "a damaged or unsupported picture");
}

bool picture_read(Arena *arena, const char *path, Array *pixels) {
    SCOPED_ARENA(scratch, arena->context);
    Bytes bytes;
    TRY(file_read(&scratch, path, memory_limit() / 8, &bytes));
    return picture_decode(arena, bytes, pixels) || BLAME(arena->context, "%s", path);
}

static bool write_bmp(Context *, FILE *stream, const void *content) {
    const Array *greys = content;
    const uint32_t rows = greys->shape[0], columns = greys->shape[1],
                   stride = bmp_row_bytes(columns, 8), start = BMP_HEADER_SIZE + 4 * GREYS;
    const uint32_t one_plane_of_bytes = 1 | 8 << 16,
                   header[] = {
                       start + rows * stride, 0, start, 40,    columns, rows, one_plane_of_bytes, 0,
                       rows * stride,         0, 0,     GREYS, 0};
    fputs("BM", stream);
    fwrite(header, sizeof header, 1, stream);
    for (uint32_t grey = 0; grey < GREYS; grey++)
        fwrite(&(uint32_t){grey * 0x010101}, 4, 1, stream);
    for (size_t row = rows; row-- > 0;) {
        fwrite((const uint8_t *)greys->data + row * columns, 1, columns, stream);
        fwrite(&(uint32_t){}, 1, stride - columns, stream);
    }
    return true;
}

bool bmp_write(Context *context, const char *path, const Array *greys) {
    return file_write(context, path, write_bmp, greys);
}
