#include "data/idx_set.h"

#include "base/files.h"
#include "formats/idx.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <string.h>

typedef enum { SPLIT_TRAIN, SPLIT_TEST, SPLIT_COUNT } Split;
typedef enum { PART_IMAGES, PART_LABELS, PART_COUNT } Part;

// What a file's name says: `stem` is all before "images" or "labels", in lower case.
typedef struct {
    char stem[NAME_MAX + 1];
    Part part;
} Role;

typedef struct {
    Role role;
    const char *path;
} Found;

static bool role_of(const char *name, Role *role) {
    snprintf(role->stem, sizeof role->stem, "%s", name);
    for (char *letter = role->stem; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    char *labels = strstr(role->stem, "labels");
    char *word = labels ? labels : strstr(role->stem, "images");
    if (name[0] == '.' || !word || !strstr(word, "idx"))
        return false;
    role->part = labels ? PART_LABELS : PART_IMAGES;
    *word = '\0';
    return true;
}

static void close_folder(void *folder) {
    closedir(folder);
}

// With `only_stem`, other files are passed over and the pair counts as one unsplit set.
static bool find_files(Arena *arena, const char *path, const char *only_stem,
                       Found found[SPLIT_COUNT][PART_COUNT]) {
    SCOPED_ARENA(scratch, arena->context);
    DIR *folder = opendir(path);
    if (!folder)
        return REFUSE(arena->context, "%s: %s", path, strerror(errno));
    TRY(arena_adopt(&scratch, folder, close_folder));
    for (const struct dirent *entry; (entry = readdir(folder));) {
        Found file;
        if (!role_of(entry->d_name, &file.role) ||
            (only_stem && strcmp(file.role.stem, only_stem) != 0))
            continue;
        TRY(file.path = arena_format(arena, "%s/%s", path, entry->d_name));
        if (path_is_folder(file.path))
            continue;
        const char *stem = file.role.stem;
        const bool test =
            !only_stem && !strstr(stem, "train") && (strstr(stem, "t10k") || strstr(stem, "test"));
        Found *slot = &found[test ? SPLIT_TEST : SPLIT_TRAIN][file.role.part];
        if (slot->path && strcmp(slot->role.stem, stem) != 0)
            return REFUSE(arena->context,
                          "both %s and %s could be meant; keep one data set to a "
                          "folder, or name one file of images",
                          slot->path, file.path);
        // The same file may be there zipped and unzipped; any fixed choice will do.
        if (!slot->path || strcmp(file.path, slot->path) < 0)
            *slot = file;
    }
    return true;
}

static const int *read_labels(Arena *arena, const char *path, const Images *images,
                              const char *images_path) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    Array array;
    char shape[64];
    TRY(idx_read(&scratch, path, &array));
    TRY((array_count(&array) == (size_t)images->count && array.shape[0] == images->count) ||
        REFUSE(context,
               "%s holds labels of shape %s, but %s holds %d images; use files from the "
               "same set",
               path, array_shape_text(&array, shape), images_path, images->count));
    int *labels = NEW(arena, int, images->count);
    TRY(labels);
    for (int i = 0; i < images->count; i++) {
        const double label = creal(array_value(&array, i));
        TRY((label >= 0 && label < MAX_CLASSES && label == floor(label)) ||
            REFUSE(context, "%s: label %d is %g; labels are whole numbers from 0 to %d", path, i,
                   label, MAX_CLASSES - 1));
        labels[i] = (int)label;
    }
    return labels;
}

static bool read_pair(Arena *arena, const Found pair[PART_COUNT], Samples *samples) {
    Context *context = arena->context;
    const char *images_path = pair[PART_IMAGES].path, *labels_path = pair[PART_LABELS].path;
    if (!images_path || !labels_path)
        return REFUSE(context, "%s has no file of %s beside it",
                      images_path ? images_path : labels_path, images_path ? "labels" : "images");
    Array array;
    Images images;
    TRY(idx_read(arena, images_path, &array));
    if (array.rank == 3) // IDX has no channels, however narrow its images are
        array =
            (Array){array.type, 4, {array.shape[0], array.shape[1], array.shape[2], 1}, array.data};
    TRY(images_from_array(arena, &array, &images) || BLAME(context, "%s", images_path));
    *samples = samples_of(images, read_labels(arena, labels_path, &images, images_path));
    return samples->labels;
}

static bool is_present(const Found pair[PART_COUNT]) {
    return pair[PART_IMAGES].path || pair[PART_LABELS].path;
}

bool idx_set_read(Arena *arena, const char *path, DataNeed need, DataSet *set) {
    Context *context = arena->context;
    Found found[SPLIT_COUNT][PART_COUNT] = {0};
    char *copy = arena_format(arena, "%s", path);
    TRY(copy && (set->source = arena_format(arena, "%s", path)));
    set->description = "IDX files";
    Role role;
    if (path_is_folder(path))
        TRY(find_files(arena, path, NULL, found));
    else if (role_of(strrchr(path, '/') ? strrchr(path, '/') + 1 : path, &role))
        TRY(find_files(arena, dirname(copy), role.stem, found));
    const bool has_train = is_present(found[SPLIT_TRAIN]), has_test = is_present(found[SPLIT_TEST]);
    if (!has_train && !has_test)
        return REFUSE(context,
                      "%s: no data set found; expected IDX files named like "
                      "train-images-idx3-ubyte and train-labels-idx1-ubyte",
                      path);
    if (!has_train || !has_test)
        return read_pair(arena, found[has_train ? SPLIT_TRAIN : SPLIT_TEST], &set->train);
    TRY(read_pair(arena, found[SPLIT_TEST], &set->test));
    if (need == NEED_TEST)
        return true;
    TRY(read_pair(arena, found[SPLIT_TRAIN], &set->train));
    const int *train = set->train.images.size, *test = set->test.images.size;
    return (train[0] == test[0] && train[1] == test[1]) ||
           REFUSE(context, "%s: the training images are %dx%d but the test images are %dx%d", path,
                  train[0], train[1], test[0], test[1]);
}
