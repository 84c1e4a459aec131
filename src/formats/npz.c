#include "formats/npz.h"

#include "base/memory.h"
#include "formats/npy.h"

#include <string.h>
#include <zip.h>

enum { MOST_ARRAYS = 100000 };

static void discard(void *zip) {
    zip_discard(zip);
}

static void close_entry(void *entry) {
    zip_fclose(entry);
}

bool npz_open(Arena *arena, const char *path, Npz *npz) {
    Bytes bytes;
    TRY(file_map(arena, path, &bytes));
    zip_source_t *source = zip_source_buffer_create(bytes.data, bytes.size, 0, nullptr);
    *npz = (Npz){.path = path,
                 .zip = source ? zip_open_from_source(source, ZIP_RDONLY, nullptr) : nullptr};
    if (!npz->zip) {
        zip_source_free(source);
        return REFUSE(arena->context, "%s: not an .npz file, or cut short", path);
    }
    TRY(arena_adopt(arena, npz->zip, discard));
    TRY(zip_get_num_entries(npz->zip, 0) <= MOST_ARRAYS ||
        REFUSE(arena->context, "%s: the limit is %d arrays", path, MOST_ARRAYS));
    npz->count = (int)zip_get_num_entries(npz->zip, 0);
    TRY(npz->names = NEW(arena, const char *, npz->count));
    for (int i = 0; i < npz->count; i++) {
        const char *name = zip_get_name(npz->zip, i, 0);
        zip_stat_t status;
        TRY((name && zip_stat_index(npz->zip, i, 0, &status) == 0 &&
             (double)status.size <= MOST_DEFLATE_RATIO * (double)bytes.size) ||
            REFUSE(arena->context, "%s: entry %d is damaged", path, i));
        TRY(npz->names[i] = arena_format(
                arena, "%.*s", (int)strlen(name) - 4 * path_ends_with(name, ".npy"), name));
    }
    return true;
}

static bool read_entry(Arena *arena, const Npz *npz, int index, Array *array) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    zip_stat_t status;
    zip_file_t *entry = zip_stat_index(npz->zip, index, 0, &status) == 0
                            ? zip_fopen_index(npz->zip, index, 0)
                            : nullptr;
    if (!entry)
        return REFUSE(context, "%s", zip_strerror(npz->zip));
    TRY(arena_adopt(&scratch, entry, close_entry));
    TRY(memory_check(context, 2 * (double)status.size, "the array", "use a smaller one"));
    unsigned char *data = NEW(arena, unsigned char, status.size + 1);
    TRY(data);
    // Reading past the end makes libzip verify the checksum.
    if (zip_fread(entry, data, status.size) != (zip_int64_t)status.size ||
        zip_fread(entry, data + status.size, 1) != 0)
        return REFUSE(context, "the data is damaged; copy or save it again");
    return npy_decode(arena, (Bytes){.data = data, .size = status.size}, array);
}

bool npz_read(Arena *arena, const Npz *npz, int index, Array *array) {
    return read_entry(arena, npz, index, array) ||
           BLAME(arena->context, "%s: %.80s", npz->path, npz->names[index]);
}

static bool add_entry(Arena *arena, zip_t *zip, const Tensor *tensor) {
    char *header = NEW(arena, char, NPY_HEADER_SIZE + 1);
    const char *name = arena_format(arena, "%s.npy", tensor->name);
    TRY(header && name);
    npy_header(&tensor->array, header);
    const zip_buffer_fragment_t parts[] = {{(zip_uint8_t *)header, NPY_HEADER_SIZE},
                                           {tensor->array.data, array_bytes(&tensor->array)}};
    zip_source_t *source = zip_source_buffer_fragment(zip, parts, 2, 0);
    const zip_int64_t index = source ? zip_file_add(zip, name, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0)
        zip_source_free(source);
    return index >= 0 && zip_set_file_compression(zip, index, ZIP_CM_STORE, 0) == 0;
}

// libzip itself writes beside the file, and renames.
bool npz_write(Context *context, const char *path, const Tensor *tensors, int count) {
    SCOPED_ARENA(scratch, context);
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    if (!zip)
        return FAIL(context, "cannot write %s", path);
    bool added = true;
    for (int i = 0; added && i < count; i++)
        added = add_entry(&scratch, zip, &tensors[i]);
    if (added && zip_close(zip) == 0)
        return true;
    context_set_error(context, STATUS_FAILURE, "cannot write %s: %s", path, zip_strerror(zip));
    zip_discard(zip);
    return false;
}
