#include "formats/picture.h"

#include "base/memory.h"
#include "formats/tiff.h"

#include <libexif/exif-data.h>
#include <limits.h>
#include <stb_image.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BMP_HEADER_SIZE = 54, GREYS = 256, UPRIGHT = 1, LAST_ORIENTATION = 8 };
enum { JPEG_FIRST_RESTART = 0xd0, JPEG_END = 0xd9, JPEG_EXIF = 0xe1 };
static const char EXIF_START[6] = "Exif";

static bool is_bmp(Bytes bytes) {
    return bytes.size >= BMP_HEADER_SIZE && memcmp(bytes.data, "BM", 2) == 0;
}

static bool is_jpeg(Bytes bytes) {
    return bytes.size >= 3 && memcmp(bytes.data, "\xff\xd8\xff", 3) == 0;
}

bool picture_recognise(Bytes bytes) {
    return png_recognise(bytes) || tiff_recognise(bytes) || is_bmp(bytes) || is_jpeg(bytes);
}

static size_t bmp_row_bytes(size_t columns, size_t bits) {
    return (columns * bits + 31) / 32 * 4;
}

// Whether the picture has its end marker, which a Motion Photo's video may follow.
static bool walk_jpeg(Bytes bytes, Bytes *exif) {
    const unsigned char *data = bytes.data;
    for (size_t at = 2; at + 1 < bytes.size; at++) {
        const int marker = data[at + 1];
        if (data[at] != 0xff || marker <= 1 || marker == 0xff ||
            (marker >= JPEG_FIRST_RESTART && marker < JPEG_END))
            continue;
        if (marker == JPEG_END)
            return true;
        const size_t length = at + 3 < bytes.size ? data[at + 2] << 8 | data[at + 3] : 0,
                     head = 2 + sizeof EXIF_START;
        TRY(length >= 2 && at + 2 + length <= bytes.size);
        if (marker == JPEG_EXIF && !exif->data && length > head &&
            memcmp(data + at + 4, EXIF_START, sizeof EXIF_START) == 0)
            *exif = (Bytes){.data = data + at + 2 + head, .size = length - head};
        at += 1 + length;
    }
    return false;
}

// The decoder fills in what a short file lacks, without a word.
static bool is_whole(Bytes bytes, int rows, int columns, Bytes *exif) {
    if (!is_bmp(bytes))
        return walk_jpeg(bytes, exif);
    uint32_t start;
    memcpy(&start, bytes.data + 10, sizeof start);
    return start + rows * bmp_row_bytes(columns, bytes.data[bytes.data[14] == 12 ? 24 : 28]) <=
           bytes.size;
}

static bool read_orientation(Context *context, Bytes exif, int *orientation) {
    SCOPED_ARENA(scratch, context);
    unsigned char *block = NEW(&scratch, unsigned char, sizeof EXIF_START + exif.size);
    TRY(block);
    memcpy(mempcpy(block, EXIF_START, sizeof EXIF_START), exif.data, exif.size);
    ExifData *tags = exif_data_new_from_data(block, sizeof EXIF_START + exif.size);
    const ExifEntry *entry =
        tags ? exif_content_get_entry(tags->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        *orientation = exif_get_short(entry->data, exif_data_get_byte_order(tags));
    exif_data_unref(tags);
    return true;
}

static bool decode_jpeg_or_bmp(Arena *arena, Bytes bytes, Array *pixels, Bytes *exif) {
    Context *context = arena->context;
    if (!picture_recognise(bytes) || bytes.size > INT_MAX)
        return REFUSE(context, "not a PNG, JPEG, TIFF or BMP file");
    *pixels = (Array){.type = TYPE_U8, .rank = 3};
    int *shape = pixels->shape;
    if (!stbi_info_from_memory(bytes.data, (int)bytes.size, &shape[1], &shape[0], &shape[2]))
        return REFUSE(context, "a damaged or unsupported picture");
    if (shape[0] < -MAX_PICTURE_SIDE || shape[0] > MAX_PICTURE_SIDE || shape[0] == 0 ||
        shape[1] < 1 || shape[1] > MAX_PICTURE_SIDE)
        return REFUSE(context, "a picture has 1 to %d pixels a side", MAX_PICTURE_SIDE);
    TRY(is_whole(bytes, abs(shape[0]), shape[1], exif) ||
        REFUSE(context, "the picture is cut short, or a compressed BMP"));
    pixels->data =
        stbi_load_from_memory(bytes.data, (int)bytes.size, &shape[1], &shape[0], &shape[2], 0);
    return pixels->data ? arena_adopt(arena, pixels->data, stbi_image_free) != nullptr
                        : REFUSE(context, "a damaged or unsupported picture");
}

static bool decode(Arena *arena, Bytes bytes, Array *pixels, int *orientation) {
    *orientation = UPRIGHT;
    if (tiff_recognise(bytes))
        return tiff_decode(arena, bytes, pixels, orientation);
    Bytes exif = {};
    if (png_recognise(bytes)) {
        TRY(png_decode(arena, bytes, pixels));
        exif = png_find_exif(bytes);
    } else {
        TRY(decode_jpeg_or_bmp(arena, bytes, pixels, &exif));
    }
    return !exif.data || read_orientation(arena->context, exif, orientation);
}

bool picture_read_stored(Arena *arena, const char *path, Array *pixels, int *orientation) {
    SCOPED_ARENA(scratch, arena->context);
    Bytes bytes;
    TRY(file_read(&scratch, path, memory_limit() / 8, &bytes));
    return decode(arena, bytes, pixels, orientation) || BLAME(arena->context, "%s", path);
}

bool picture_turn(Arena *arena, int orientation, Array *pixels) {
    if (orientation <= UPRIGHT || orientation > LAST_ORIENTATION)
        return true;
    static const struct {
        bool transposed, from_bottom, from_right;
    } TURNS[] = {[2] = {.from_right = true},
                 [3] = {.from_bottom = true, .from_right = true},
                 [4] = {.from_bottom = true},
                 [5] = {.transposed = true},
                 [6] = {.transposed = true, .from_bottom = true},
                 [7] = {.transposed = true, .from_bottom = true, .from_right = true},
                 [8] = {.transposed = true, .from_right = true}};
    auto const turn = TURNS[orientation];
    const size_t rows = pixels->shape[0], columns = pixels->shape[1],
                 pixel = array_bytes(pixels) / (rows * columns);
    const char *stored = pixels->data;
    char *turned = NEW(arena, char, array_bytes(pixels));
    TRY(turned);
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++, stored += pixel) {
            const size_t y = turn.from_bottom ? rows - 1 - row : row,
                         x = turn.from_right ? columns - 1 - column : column;
            memcpy(turned + (turn.transposed ? x * rows + y : y * columns + x) * pixel, stored,
                   pixel);
        }
    pixels->shape[turn.transposed] = (int)rows;
    pixels->shape[!turn.transposed] = (int)columns;
    pixels->data = turned;
    return true;
}

bool picture_read(Arena *arena, const char *path, Array *pixels) {
    int orientation;
    TRY(picture_read_stored(arena, path, pixels, &orientation));
    if (pixels->type != TYPE_U8 && pixels->type != TYPE_U16)
        return REFUSE(arena->context, "%s: its pixels are %s; save it with 8 or 16 bits", path,
                      ELEMENTS[pixels->type].name);
    return picture_turn(arena, orientation, pixels);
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
