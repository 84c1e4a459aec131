#include "formats/idx.h"

#include "base/memory.h"
#include "base/numeric.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static void close_file(void *file) {
    gzclose(file);
}

static bool read_exactly(Context *context, gzFile file, void *data, size_t size, const char *part) {
    const size_t got = gzfread(data, 1, size, file);
    int code = Z_OK;
    gzerror(file, &code);
    if (code != Z_OK && code != Z_BUF_ERROR)
        return REFUSE(context, "the compressed data is damaged; copy or download it again");
    return got == size ||
           REFUSE(context,
                  "the file is cut short: its %s has %zu of %zu bytes; copy or download "
                  "it again",
                  part, got, size);
}

static bool read_header(Context *context, gzFile file, Array *array) {
    static const struct {
        unsigned char code;
        ElementType type;
    } TYPES[] = {{0x08, TYPE_U8},  {0x09, TYPE_I8},  {0x0b, TYPE_I16},
                 {0x0c, TYPE_I32}, {0x0d, TYPE_F32}, {0x0e, TYPE_F64}};
    unsigned char magic[4];
    TRY(read_exactly(context, file, magic, sizeof magic, "header"));
    *array = (Array){.type = TYPE_COUNT, .rank = magic[3]};
    for (int i = 0; i < COUNT_OF(TYPES); i++)
        if (TYPES[i].code == magic[2])
            array->type = TYPES[i].type;
    if (magic[0] || magic[1] || array->type == TYPE_COUNT || array->rank < 1 ||
        array->rank > MAX_RANK)
        return REFUSE(context, "not an IDX file: it starts with bytes %02x %02x %02x %02x",
                      magic[0], magic[1], magic[2], magic[3]);
    uint32_t sizes[MAX_RANK];
    TRY(read_exactly(context, file, sizes, array->rank * sizeof *sizes, "header"));
    for (int axis = 0; axis < array->rank; axis++)
        array->shape[axis] = (int)MIN(ntohl(sizes[axis]), INT_MAX);
    return true;
}

static bool read_file(Arena *arena, const char *path, Array *array) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return REFUSE(context, "not a regular file");
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return REFUSE(context, "%s", strerror(errno));
    TRY(arena_adopt(&scratch, file, close_file));
    gzbuffer(file, 1 << 18);
    TRY(read_header(context, file, array));
    const double bytes = array_declared_bytes(array);
    char shape[64];
    if (bytes > (double)status.st_size * (gzdirect(file) ? 1 : MOST_DEFLATE_RATIO))
        return REFUSE(context,
                      "the file is cut short: its header declares shape %s, which its "
                      "%lld bytes cannot hold; copy or download it again",
                      array_shape_text(array, shape), (long long)status.st_size);
    TRY(memory_check(context, bytes, "the data", "use a smaller set"));
    TRY(array->data = NEW(arena, char, array_bytes(array)));
    TRY(read_exactly(context, file, array->data, array_bytes(array), "data"));
    // Reading on to the end also makes zlib verify its checksum.
    int code = Z_OK;
    if (gzgetc(file) >= 0)
        return REFUSE(context, "the file holds more than the shape %s in its header",
                      array_shape_text(array, shape));
    gzerror(file, &code);
    if (code != Z_OK)
        return REFUSE(context, "the compressed data is damaged or cut short; copy it again");
    array_swap_bytes(array);
    return true;
}

bool idx_read(Arena *arena, const char *path, Array *array) {
    return read_file(arena, path, array) || BLAME(arena->context, "%s", path);
}
