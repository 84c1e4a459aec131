#include "formats/tiff.h"

#include "base/memory.h"
#include "base/numeric.h"

#include <string.h>
#include <tiffio.h>

typedef struct {
    Bytes bytes;
    uint64_t position;
    char problem[256]; // libtiff's first
} Source;

bool tiff_recognise(Bytes bytes) {
    for (int i = 0; bytes.size >= 4 && i < 4; i++)
        if (memcmp(bytes.data, NAME_LIST("II*\0", "MM\0*", "II+\0", "MM\0+")[i], 4) == 0)
            return true;
    return false;
}

static tmsize_t on_read(thandle_t handle, void *data, tmsize_t size) {
    Source *source = handle;
    const size_t start = MIN(source->position, source->bytes.size),
                 count = MIN((size_t)size, source->bytes.size - start);
    memcpy(data, source->bytes.data + start, count);
    source->position += count;
    return (tmsize_t)count;
}

static toff_t on_size(thandle_t source) {
    return ((const Source *)source)->bytes.size;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int from) {
    Source *source = handle;
    const toff_t base = from == SEEK_CUR ? source->position : (from == SEEK_END) * on_size(source);
    return source->position = base + offset;
}

static int on_close(thandle_t) {
    return 0;
}

// Warnings come with no source, and are dropped.
[[gnu::format(printf, 4, 0)]] static int on_problem(TIFF *, void *user, const char *,
                                                    const char *format, va_list arguments) {
    Source *source = user;
    if (source && !*source->problem)
        vsnprintf(source->problem, sizeof source->problem, format, arguments);
    return 1;
}

static void close_tiff(void *tiff) {
    TIFFClose(tiff);
}

static bool refuse_damage(Context *context, const Source *source) {
    return REFUSE(context, "a damaged or unsupported TIFF: %s",
                  *source->problem ? source->problem : "its layout is unknown");
}

static int short_tag(TIFF *tiff, uint32_t tag, uint16_t usual) {
    TIFFGetField(tiff, tag, &usual);
    return usual;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t usual) {
    TIFFGetField(tiff, tag, &usual);
    return usual;
}

// TYPE_COUNT for samples that only libtiff's own conversion to colour can unpack.
static ElementType sample_type(TIFF *tiff) {
    const int format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
              bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    const int kind = format == SAMPLEFORMAT_UINT ? 'u' : (format == SAMPLEFORMAT_INT ? 'i' : 'f');
    ElementType type = 0;
    while (type < TYPE_COUNT &&
           (format > SAMPLEFORMAT_IEEEFP || *ELEMENTS[type].numpy_code != kind ||
            8 * ELEMENTS[type].size != bits))
        type++;
    return type;
}

// A block is a strip or a tile, of all channels or of one.
static bool read_blocks(Context *context, TIFF *tiff, const Array *pixels) {
    SCOPED_ARENA(scratch, context);
    const size_t rows = pixels->shape[0], columns = pixels->shape[1], channels = pixels->shape[2];
    const bool tiled = TIFFIsTiled(tiff),
               planar = short_tag(tiff, TIFFTAG_PLANARCONFIG, 1) == PLANARCONFIG_SEPARATE;
    const size_t height = tiled ? long_tag(tiff, TIFFTAG_TILELENGTH, 0)
                                : MIN(rows, long_tag(tiff, TIFFTAG_ROWSPERSTRIP, rows)),
                 width = tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH, 0) : columns,
                 pixel = channels * ELEMENTS[pixels->type].size,
                 part = planar ? pixel / channels : pixel;
    TRY(height > 0 && width > 0 && height <= MAX_PICTURE_SIDE && width <= MAX_PICTURE_SIDE &&
        height * width <= MAX(4 * rows * columns, 1U << 22));
    char *block = NEW(&scratch, char, height * width * part);
    TRY(block);
    for (size_t plane = 0; plane < pixel / part; plane++)
        for (size_t top = 0; top < rows; top += height)
            for (size_t left = 0; left < columns; left += width) {
                const size_t used = MIN(height, rows - top), length = MIN(width, columns - left);
                const tmsize_t size = (tmsize_t)(used * width * part);
                TRY(size ==
                    (tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane),
                                                 block, size)
                           : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block,
                                                  size)));
                for (size_t row = 0; row < used; row++) {
                    char *to = (char *)pixels->data + ((top + row) * columns + left) * pixel;
                    const char *from = block + row * width * part;
                    if (!planar)
                        memcpy(to, from, length * pixel);
                    for (size_t i = 0; planar && i < length; i++)
                        memcpy(to + i * pixel + plane * part, from + i * part, part);
                }
            }
    return true;
}

// Cameras and editors add thumbnails, which are not pages.
static bool has_more_pages(TIFF *tiff) {
    while (TIFFReadDirectory(tiff))
        if (!(long_tag(tiff, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE))
            return true;
    return false;
}

static TIFF *open_source(Source *source) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TRY(options);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_problem, source);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_problem, nullptr);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)(memory_limit() / 8));
    TIFF *tiff = TIFFClientOpenExt("the file", "rm", source, on_read, on_read, on_seek, on_close,
                                   on_size, nullptr, nullptr, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

bool tiff_decode(Arena *arena, Bytes bytes, Array *pixels, int *orientation) {
    Context *context = arena->context;
    Source source = {.bytes = bytes};
    SCOPED_ARENA(scratch, context);
    TIFF *tiff = open_source(&source);
    TRY(tiff || refuse_damage(context, &source));
    TRY(arena_adopt(&scratch, tiff, close_tiff));
    const uint32_t rows = long_tag(tiff, TIFFTAG_IMAGELENGTH, 0),
                   columns = long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0);
    if (rows < 1 || rows > MAX_PICTURE_SIDE || columns < 1 || columns > MAX_PICTURE_SIDE)
        return REFUSE(context, "a picture has 1 to %d pixels a side", MAX_PICTURE_SIDE);
    const int channels = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
              colours = short_tag(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    const ElementType type = sample_type(tiff);
    const bool negative = colours == PHOTOMETRIC_MINISWHITE && channels == 1 && type == TYPE_U16,
               plain = type < TYPE_COUNT &&
                       (negative || (colours == PHOTOMETRIC_MINISBLACK && channels <= 2) ||
                        (colours == PHOTOMETRIC_RGB && (channels == 3 || channels == 4)));
    if (!plain && colours == PHOTOMETRIC_MINISBLACK && channels > 2)
        return REFUSE(context, "the TIFF has %d grey channels; save one", channels);
    *orientation = short_tag(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    *pixels = (Array){.type = plain ? type : TYPE_U8,
                      .rank = 3,
                      .shape = {(int)rows, (int)columns, plain ? channels : 4}};
    TRY(memory_check(context, 2 * array_declared_bytes(pixels), "the picture", "shrink it"));
    TRY(pixels->data = NEW(arena, char, array_bytes(pixels)));
    // Asking for the file's own orientation leaves the pixels as they are stored.
    TRY((plain ? read_blocks(context, tiff, pixels)
               : TIFFReadRGBAImageOriented(tiff, columns, rows, pixels->data, *orientation, 1)) ||
        refuse_damage(context, &source));
    for (size_t i = 0; negative && i < (size_t)rows * columns; i++)
        ((uint16_t *)pixels->data)[i] ^= UINT16_MAX;
    return !has_more_pages(tiff) ||
           REFUSE(context, "the TIFF is a stack of pages; save each as its own file");
}
