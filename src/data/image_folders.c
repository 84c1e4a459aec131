// A data set of pictures, with a folder for each class.
#include "base/memory.h"
#include "base/numeric.h"
#include "base/parallel.h"
#include "data/picture_image.h"
#include "data/readers.h"
#include "data/resize.h"

#include <string.h>

enum { DEEPEST_FOLDER = 8, PICTURES_SAMPLED = 31, LEAST_SHRUNK_SIDE = 256 };
constexpr double MOST_BYTES = 2e9; // past this, format 1 halved large pictures

typedef struct {
    const char *first_stray;
    int strays;
    const DataRequest *request;
    int count, capacity, resized;
    int size[2], stored[2]; // the commonest, and what all are stored at
    int brightest;          // stored value, as far as 2
    const char **paths, **classes;
    float *values, *ones;
    Fingerprint *prints;
} Pictures;

static bool grow(Arena *arena, Pictures *pictures) {
    const int capacity = 2 * pictures->capacity + 1024;
    const char **lists = NEW(arena, const char *, 2 * (size_t)capacity);
    TRY(lists);
    for (int i = 0; i < pictures->count; i++) {
        lists[i] = pictures->paths[i];
        lists[capacity + i] = pictures->classes[i];
    }
    pictures->paths = lists;
    pictures->classes = lists + capacity;
    pictures->capacity = capacity;
    return true;
}

// `class_name` is nullptr in the folder of the class folders.
static bool collect(Arena *arena, const char *folder, const char *class_name, int depth,
                    Pictures *pictures) {
    Context *context = arena->context;
    Listing listing;
    TRY(depth <= DEEPEST_FOLDER ||
        REFUSE(context, "%s: folders are nested more than %d deep", folder, DEEPEST_FOLDER));
    TRY(folder_list(arena, folder, &listing));
    for (int i = 0; i < listing.count; i++) {
        const char *path = listing.paths[i];
        const int before = pictures->count;
        if (path_ends_with_any(path, NAME_LIST(".gif", ".webp", ".heic", ".avif", ".pgm", ".ppm")))
            return REFUSE(context, "%s: convert it to PNG, JPEG, TIFF or BMP", path);
        if (class_name && path_ends_with_any(path, NAME_LIST(".png", ".jpg", ".jpeg", ".jfif",
                                                             ".bmp", ".tif", ".tiff"))) {
            TRY(pictures->count < pictures->capacity || grow(arena, pictures));
            pictures->paths[pictures->count] = path;
            pictures->classes[pictures->count++] = class_name;
        } else if (path_is_folder(path)) {
            TRY(collect(arena, path, class_name ? class_name : path_name(path), depth + 1,
                        pictures));
            if (!class_name && pictures->count == before)
                context_note(context, "%s holds no pictures, and is not a class", path);
        } else {
            pictures->first_stray = pictures->strays++ ? pictures->first_stray : path;
        }
    }
    return true;
}

// The commonest size in a sample of the pictures.
static bool choose_size(Context *context, Pictures *pictures) {
    const int count = MIN(pictures->count, PICTURES_SAMPLED);
    int sizes[PICTURES_SAMPLED][2], most = 0, *size = pictures->size;
    for (int i = 0; i < count; i++) {
        SCOPED_ARENA(scratch, context);
        PictureImage picture;
        TRY(picture_image_read(&scratch, pictures->paths[share_start(pictures->count, i, count)],
                               pictures->request, &picture));
        memcpy(sizes[i], picture.image.size, sizeof sizes[i]);
        int alike = 0;
        for (int other = 0; other <= i; other++)
            alike += memcmp(sizes[other], sizes[i], sizeof sizes[i]) == 0;
        if (alike > most)
            memcpy(size, sizes[i], sizeof sizes[i]);
        most = MAX(most, alike);
    }
    int *stored = pictures->stored;
    picture_stored_size(pictures->request, size, stored);
    while (4.0 * pictures->count * stored[0] * stored[1] > MOST_BYTES &&
           MIN(stored[0], stored[1]) >= 2 * LEAST_SHRUNK_SIDE && pictures->request->format_1)
        for (int axis = 0; axis < 2; axis++)
            size[axis] = stored[axis] /= 2;
    return memory_check(context, 4.0 * pictures->count * stored[0] * stored[1], "the data",
                        "use fewer pictures, or a smaller input.size");
}

static bool read_picture(Context *context, void *user, int, int item) {
    SCOPED_ARENA(scratch, context);
    Pictures *pictures = user;
    const int *size = pictures->size, *stored = pictures->stored;
    PictureImage picture;
    TRY(picture_image_read(&scratch, pictures->paths[item], pictures->request, &picture));
    pictures->prints[item] = picture.print;
    pictures->ones[item] = picture.one;
#pragma omp atomic
    pictures->brightest |= picture.brightest;
#pragma omp atomic
    pictures->resized += picture.image.size[0] != size[0] || picture.image.size[1] != size[1];
    return image_resize(context, &picture.image, stored,
                        pictures->request->nearest &&
                            (stored[0] != size[0] || stored[1] != size[1]),
                        pictures->values + (size_t)item * stored[0] * stored[1]);
}

// Pictures that all hold only 0 and 1 are masks.
static void brighten_masks(const Pictures *pictures) {
    const size_t area = (size_t)pictures->stored[0] * pictures->stored[1];
    for (size_t i = 0; pictures->brightest == 1 && i < pictures->count * area; i++)
        pictures->values[i] = fminf(1, pictures->values[i] / pictures->ones[i / area]);
}

static bool read_split(Arena *arena, const Found *found, Split split, Samples *samples) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    const char *folder = found->places[split][PART_IMAGES];
    Pictures pictures = {.request = found->request};
    TRY(collect(&scratch, folder, nullptr, 0, &pictures));
    if (pictures.count == 0 && pictures.strays > 0 && split != SPLIT_TRAIN) {
        context_note(context, "%s has no class folders, so it is left out", folder);
        return true;
    }
    TRY(pictures.count > 0 || REFUSE(context,
                                     "%s: no data set found; expected PNG, JPEG, TIFF or BMP files "
                                     "in a folder for each class",
                                     folder));
    if (pictures.strays > 0)
        context_note(context,
                     "left out %d files that are not pictures in a class folder, such as %s",
                     pictures.strays, pictures.first_stray);
    TRY(choose_size(context, &pictures));
    const int *stored = pictures.stored;
    TRY(pictures.values = NEW(arena, float, (size_t)pictures.count *stored[0] * stored[1]));
    TRY(pictures.prints = NEW(arena, Fingerprint, pictures.count));
    TRY(pictures.ones = NEW(&scratch, float, pictures.count));
    TRY(parallel_items(context, "reading pictures", pictures.count, read_picture, &pictures));
    brighten_masks(&pictures);
    if (pictures.resized > 0)
        context_note(context, "%s: resized %d of %d pictures to %d rows and %d columns", folder,
                     pictures.resized, pictures.count, pictures.size[0], pictures.size[1]);
    samples->images = (Images){
        .count = pictures.count, .size = {stored[0], stored[1]}, .values = pictures.values};
    TRY(samples_name_labels(arena, pictures.classes, found->request->format_1, samples) ||
        BLAME(context, "%s", folder));
    memcpy(samples->picture_size, pictures.size, sizeof pictures.size);
    samples->prints = pictures.prints;
    return true;
}

bool image_folders_find(Arena *arena, const char *path, Listing files, Found *found) {
    int folders = 0, named = 0;
    for (int i = 0; i < files.count; i++) {
        if (!path_is_folder(files.paths[i]))
            continue;
        folders++;
        named += split_in_name(path_name(files.paths[i])) != SPLIT_UNNAMED;
    }
    if (folders == 0)
        return true;
    found->description = "folders of pictures";
    found->read = read_split;
    if (named < folders &&
        named < 2) // one such name among others is a class, as with trains and cars
        return found_add(arena->context, found, SPLIT_TRAIN, PART_IMAGES, path);
    for (int i = 0; i < files.count; i++) {
        const Split split = split_in_name(path_name(files.paths[i]));
        if (!path_is_folder(files.paths[i]))
            continue;
        if (split == SPLIT_UNNAMED)
            context_note(arena->context, "%s is not named as a split, and is left out",
                         files.paths[i]);
        else
            TRY(found_add(arena->context, found, split, PART_IMAGES, files.paths[i]));
    }
    return true;
}
