#include "formats/santec.h"

#include "base/files.h"

#include <stb_image_write.h>

int santec_grey(const uint8_t colour[static 3]) {
    if ((colour[0] & 31) || (colour[1] & 31) || (colour[2] & 15))
        return -1;
    return colour[0] << 2 | colour[1] >> 1 | colour[2] >> 4;
}

static void append(void *stream, void *data, int size) {
    fwrite(data, 1, (size_t)size, stream);
}

static bool write_bmp(Context *context, FILE *stream, const void *content) {
    SCOPED_ARENA(scratch, context);
    const Array *greys = content;
    const size_t area = array_count(greys);
    uint8_t (*colours)[3] = arena_allocate(&scratch, area, sizeof *colours);
    TRY(colours);
    for (size_t i = 0; i < area; i++) {
        const unsigned grey = ((const uint16_t *)greys->data)[i];
        colours[i][0] = (uint8_t)(grey >> 7 << 5);
        colours[i][1] = (uint8_t)(grey >> 4 << 5);
        colours[i][2] = (uint8_t)(grey << 4);
    }
    return stbi_write_bmp_to_func(append, stream, greys->shape[1], greys->shape[0], 3, colours) ||
           FAIL(context, "the bitmap could not be encoded");
}

bool santec_write_bmp(Context *context, const char *path, const Array *greys) {
    return file_write(context, path, write_bmp, greys);
}
