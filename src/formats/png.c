#include "formats/png.h"
#include "base/memory.h"

#include <png.h>
#include <string.h>

typedef struct {
    Context *context;
    Bytes unread;
    png_structp png;
    png_infop info;
} Reader;

bool png_recognise(Bytes bytes) {
    return bytes.size >= 8 && png_sig_cmp(bytes.data, 0, 8) == 0;
}

static void on_error(png_structp png, png_const_charp message) {
    const Reader *reader = png_get_error_ptr(png);
    context_set_error(reader->context, STATUS_BAD_INPUT, "damaged or oversized PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp, png_const_charp) {}

static void on_read(png_structp png, png_bytep data, size_t size) {
    Bytes *unread = &((Reader *)png_get_io_ptr(png))->unread;
    if (size > unread->size)
        png_error(png, "the file is cut short");
    memcpy(data, unread->data, size);
    *unread = (Bytes){.data = unread->data + size, .size = unread->size - size};
}

static bool read_pixels(Arena *arena, Reader *reader, Array *pixels) {
    png_structp png = reader->png;
    png_infop info = reader->info;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, reader, on_read);
    png_set_user_limits(png, MAX_PICTURE_SIDE, MAX_PICTURE_SIDE);
    png_read_info(png, info);
    png_set_expand(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    *pixels = (Array){.type = png_get_bit_depth(png, info) == 16 ? TYPE_U16 : TYPE_U8,
                      .rank = 3,
                      .shape = {(int)png_get_image_height(png, info),
                                (int)png_get_image_width(png, info), png_get_channels(png, info)}};
    TRY(memory_check(arena->context, array_declared_bytes(pixels), "the picture", "shrink it"));
    TRY(pixels->data = NEW(arena, char, array_bytes(pixels)));
    for (int pass = 0; pass < passes; pass++)
        for (int row = 0; row < pixels->shape[0]; row++)
            png_read_row(png, (png_bytep)pixels->data + row * png_get_rowbytes(png, info), nullptr);
    png_read_end(png, nullptr);
    return true;
}

bool png_decode(Arena *arena, Bytes bytes, Array *pixels) {
    Reader reader = {.context = arena->context, .unread = bytes};
    reader.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reader, on_error, on_warning);
    reader.info = png_create_info_struct(reader.png);
    const bool decoded =
        reader.info ? read_pixels(arena, &reader, pixels) : FAIL(arena->context, "out of memory");
    png_destroy_read_struct(&reader.png, &reader.info, nullptr);
    return decoded;
}

Bytes png_find_exif(Bytes bytes) {
    enum { SIGNATURE = 8, CHUNK_HEAD = 8, CHUNK_FRAME = 12 };
    for (size_t at = SIGNATURE; at + CHUNK_FRAME <= bytes.size;) {
        const size_t length = png_get_uint_32(bytes.data + at);
        if (memcmp(bytes.data + at + 4, "eXIf", 4) == 0 && at + CHUNK_FRAME + length <= bytes.size)
            return (Bytes){.data = bytes.data + at + CHUNK_HEAD, .size = length};
        at += CHUNK_FRAME + length;
    }
    return (Bytes){};
}

bool png_write_stream(Context *context, FILE *stream, const void *content) {
    const Array *pixels = content;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)pixels->shape[1],
                       .height = (png_uint_32)pixels->shape[0],
                       .format = pixels->rank == 3 ? PNG_FORMAT_RGB
                                                   : (pixels->type == TYPE_U16 ? PNG_FORMAT_LINEAR_Y
                                                                               : PNG_FORMAT_GRAY),
                       .flags = PNG_IMAGE_FLAG_FAST};
    return png_image_write_to_stdio(&image, stream, 0, pixels->data, 0, nullptr) ||
           FAIL(context, "%s", image.message);
}

bool png_write(Context *context, const char *path, const Array *pixels) {
    return file_write(context, path, png_write_stream, pixels);
}
