// A data set of IDX files, named as MNIST names them.
#include "data/readers.h"
#include "formats/idx.h"

#include <string.h>
#include <strings.h>

static bool read_array(Arena *arena, const Found *, const char *path, Array *array) {
    return idx_read(arena, path, array);
}

static bool read_split(Arena *arena, const Found *found, Split split, Samples *samples) {
    TRY(pair_read(arena, found, split, read_array, samples));
    return samples_mend_emnist(arena, path_name(found->places[split][PART_IMAGES]), samples);
}

// The same file may be there zipped and unzipped, or with a dot for its last dash.
static bool is_same_file(const char *a, const char *b) {
    const size_t stem = (size_t)(strcasestr(path_name(a), "idx") - a);
    return strncasecmp(a, b, stem - 1) == 0;
}

bool idx_set_find(Arena *arena, Listing files, Found *found) {
    for (int i = 0; i < files.count; i++) {
        const char *path = files.paths[i], *name = path_name(path);
        const Split split = split_in_name(name);
        const Part part = part_in_name(name);
        if (!strcasestr(name, "idx") || part == PART_UNNAMED || path_is_folder(path))
            continue;
        const char *earlier = found->places[split % SPLIT_COUNT][part];
        TRY((earlier && is_same_file(earlier, path)) ||
            found_add(arena->context, found, split, part, path));
        found->description = "IDX files";
        found->read = read_split;
    }
    return true;
}
