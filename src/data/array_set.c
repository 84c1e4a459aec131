// A data set of NumPy arrays: one .npz file, or .npy files side by side.
#include "data/readers.h"
#include "formats/npy.h"
#include "formats/npz.h"

#include <string.h>

static bool read_array(Arena *arena, const Found *found, const char *place, Array *array) {
    const Npz *npz = found->archive;
    if (!npz)
        return npy_read(arena, place, array);
    int index = 0;
    while (strcmp(npz->names[index], place + strlen(npz->path) + 2) != 0)
        index++;
    return npz_read(arena, npz, index, array);
}

static bool read_split(Arena *arena, const Found *found, Split split, Samples *samples) {
    return pair_read(arena, found, split, read_array, samples);
}

static bool add_array(Context *context, Found *found, const char *name, const char *place) {
    if (part_in_name(name) != PART_UNNAMED && !strcasestr(name, "names")) {
        found->read = read_split;
        return found_add(context, found, split_in_name(name), part_in_name(name), place);
    }
    context_note(context, "%s is not named as images or labels, and is left out", place);
    return true;
}

static bool find_in_archive(Arena *arena, const char *path, Found *found) {
    Npz *npz = found->archive = NEW(arena, Npz, 1);
    TRY(npz);
    TRY(npz_open(arena, path, npz));
    for (int i = 0; i < npz->count; i++) {
        const char *place = arena_format(arena, "%s: %s", path, npz->names[i]);
        TRY(place);
        TRY(add_array(arena->context, found, npz->names[i], place));
    }
    found->description = "an .npz file";
    return found->read ||
           REFUSE(arena->context,
                  "%s: name the arrays x_train, y_train, x_test and y_test, or images and labels",
                  path);
}

bool array_set_find(Arena *arena, Listing files, Found *found) {
    const char *archive = nullptr;
    int archives = 0;
    for (int i = 0; i < files.count; i++) {
        const char *path = files.paths[i];
        archives += path_ends_with(path, ".npz");
        archive = path_ends_with(path, ".npz") ? path : archive;
        TRY(!path_ends_with(path, ".npy") ||
            add_array(arena->context, found, path_name(path), path));
    }
    found->description = ".npy files";
    if (found->read || !archive)
        return true;
    return archives == 1
               ? find_in_archive(arena, archive, found)
               : REFUSE(arena->context, "%s is one of several .npz files; name one", archive);
}
