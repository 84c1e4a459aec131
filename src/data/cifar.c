// CIFAR-10's binary files: each record is a label and three planes of 32x32.
#include "base/memory.h"
#include "data/readers.h"

#include <string.h>

enum { SIDE = 32, PIXELS = 3 * SIDE * SIDE, RECORD = 1 + PIXELS, CLASSES = 10 };

static bool is_batch(const char *path, Split split) {
    return path_ends_with(path, ".bin") &&
           (split_in_name(path_name(path)) == SPLIT_TEST) == (split == SPLIT_TEST);
}

static bool read_names(Arena *arena, const char *path, Samples *samples) {
    Bytes bytes;
    json_t *names = json_hold(arena, json_array());
    TRY(names);
    TRY(file_read(arena, path, 1e4, &bytes));
    for (char *rest = (char *)bytes.data, *line; (line = strsep(&rest, "\r\n"));)
        if (*line)
            json_array_append_new(names, json_string(line));
    samples->class_names = names;
    return json_array_size(names) == CLASSES ||
           REFUSE(arena->context, "%s: expected %d class names, one a line", path, CLASSES);
}

static bool read_split(Arena *arena, const Found *found, Split split, Samples *samples) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    const Listing *files = found->archive;
    Bytes *batches = NEW(&scratch, Bytes, files->count);
    size_t count = 0;
    TRY(batches);
    for (int i = 0; i < files->count; i++) {
        if (!is_batch(files->paths[i], split))
            continue;
        TRY(file_map(&scratch, files->paths[i], &batches[i]));
        if (batches[i].size == 0 || batches[i].size % RECORD)
            return REFUSE(context, "%s: not CIFAR-10's records of %d bytes, or cut short",
                          files->paths[i], RECORD);
        count += batches[i].size / RECORD;
    }
    TRY(memory_check(context, 2.5 * (double)count * PIXELS, "the data", "use fewer files"));
    uint8_t *pixels = NEW(&scratch, uint8_t, count *PIXELS);
    int *labels = NEW(arena, int, count), *next = labels;
    TRY(pixels && labels);
    for (int i = 0; i < files->count; i++)
        for (size_t at = 0; at < batches[i].size; at += RECORD, next++) {
            if ((*next = batches[i].data[at]) >= CLASSES)
                return REFUSE(context, "%s: record %zu has label %d, past %d", files->paths[i],
                              at / RECORD, *next, CLASSES - 1);
            memcpy(pixels + (next - labels) * PIXELS, batches[i].data + at + 1, PIXELS);
        }
    TRY(images_from_array(
        arena,
        &(Array){.type = TYPE_U8, .rank = 4, .shape = {(int)count, 3, SIDE, SIDE}, .data = pixels},
        found->request, &samples->images));
    *samples = samples_of(samples->images, labels);
    for (int i = 0; i < files->count; i++)
        TRY(!path_ends_with(files->paths[i], "batches.meta.txt") ||
            read_names(arena, files->paths[i], samples));
    return true;
}

bool cifar_find(Arena *arena, Listing files, Found *found) {
    Listing *stored = NEW(arena, Listing, 1);
    TRY(stored);
    *stored = files;
    for (int i = 0; i < files.count; i++) {
        if (!path_ends_with(files.paths[i], ".bin") ||
            (files.count > 1 && !strcasestr(path_name(files.paths[i]), "batch")))
            continue;
        found
            ->places[is_batch(files.paths[i], SPLIT_TEST) ? SPLIT_TEST : SPLIT_TRAIN][PART_IMAGES] =
            files.paths[i];
        found->description = "CIFAR-10 batches";
        found->archive = stored;
        found->read = read_split;
    }
    return true;
}
