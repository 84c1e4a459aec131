#include "data/dataset.h"

#include "base/numeric.h"
#include "data/drawn_digits.h"
#include "data/picture_image.h"
#include "data/public_sets.h"
#include "data/readers.h"
#include "formats/npy.h"
#include "formats/picture.h"

#include <string.h>
#include <strings.h>

static const char DRAWN_DIGITS[] = "drawn-digits";

bool dataset_is_known(const char *name) {
    return public_set_is_known(name) || strcasecmp(name, DRAWN_DIGITS) == 0;
}

// A file of images stands for itself and its labels. The start of some files' names, such as
// "emnist-letters", stands for them all.
static bool list_meant(Arena *arena, const char *path, Listing *files) {
    const char *name = path_name(path),
               *folder = name == path
                             ? "."
                             : arena_format(arena, "%.*s", MAX(1, (int)(name - path - 1)), path);
    const bool exists = path_exists(path),
               paired = exists && (strcasestr(name, "idx") || path_ends_with(name, ".npy")) &&
                        part_in_name(name) == PART_IMAGES;
    if (exists && !paired) {
        *files = (Listing){.count = 1, .paths = NEW(arena, char *, 1)};
        TRY(files->paths);
        return (files->paths[0] = arena_format(arena, "%s", path));
    }
    Listing all = {};
    TRY(folder);
    TRY(!path_is_folder(folder) || folder_list(arena, folder, &all));
    *files = (Listing){.paths = all.paths};
    const char *word = strcasestr(name, "images");
    const size_t stem = word ? (size_t)(word - name) : 0;
    for (int i = 0; i < all.count; i++) {
        const char *other = path_name(all.paths[i]);
        const bool labels = part_in_name(other) == PART_LABELS &&
                            split_in_name(other) == split_in_name(name) &&
                            strncasecmp(other, name, stem) == 0 &&
                            path_ends_with(other, ".npy") == path_ends_with(name, ".npy");
        if (exists ? labels || strcmp(other, name) == 0
                   : strncmp(other, name, strlen(name)) == 0 && other[strlen(name)] == '-')
            files->paths[files->count++] = all.paths[i];
    }
    return files->count > 0 || REFUSE(arena->context,
                                      "%s: no such file or folder, and not a known data set "
                                      "(mnist, fashion-mnist, drawn-digits)",
                                      path);
}

static bool find_set(Arena *arena, const char *path, Found *found) {
    Listing files;
    const bool folder = path_is_folder(path);
    TRY(folder ? folder_list(arena, path, &files) : list_meant(arena, path, &files));
    if (folder && files.count == 1 &&
        path_is_folder(files.paths[0])) { // as in torchvision's MNIST/raw
        Listing inner;
        TRY(folder_list(arena, files.paths[0], &inner));
        TRY(idx_set_find(arena, inner, found));
        TRY(found->read || cifar_find(arena, inner, found));
    }
    TRY(found->read || idx_set_find(arena, files, found));
    TRY(found->read || cifar_find(arena, files, found));
    bool split_tables = false;
    int folders = 0;
    for (int i = 0; i < files.count; i++) {
        split_tables |= path_ends_with_any(files.paths[i], NAME_LIST("train.csv", "train.csv.gz"));
        folders += path_is_folder(files.paths[i]);
    }
    if (!found->read) {
        TRY(array_set_find(arena, files, found));
        if (found->read && folders > 1)
            return REFUSE(arena->context,
                          "%s holds both arrays and folders, and either could be meant; keep one "
                          "data set to a folder, or name one file",
                          path);
    }
    TRY(found->read || !folder || split_tables || image_folders_find(arena, path, files, found));
    TRY(found->read || table_set_find(arena, files, found));
    return found->read || REFUSE(arena->context,
                                 "%s: no data set found; give IDX, .npz, .npy, CSV or CIFAR-10 "
                                 "files, or a folder of pictures for each class",
                                 path);
}

static bool is_found(const Found *found, Split split) {
    return found->places[split][PART_IMAGES] || found->places[split][PART_LABELS];
}

static int class_count(const Samples *samples) {
    int classes = (int)json_array_size(samples->class_names);
    for (int i = 0; i < samples->count; i++)
        classes = MAX(classes, samples->labels[i] + 1);
    return classes;
}

static bool check_alike(Arena *arena, const DataSet *set, Samples *other) {
    const Images *train = &set->train.images, *own = &other->images;
    if (other->count > 0 &&
        (train->is_table != own->is_table || (train->is_table && train->size[1] != own->size[1])))
        return REFUSE(arena->context, "%s: its splits have %zu and %zu values a sample",
                      set->source, image_area(train), image_area(own));
    TRY(other->count == 0 || !train->fields == !own->fields ||
        REFUSE(arena->context,
               "%s: one split is complex and another real; make them all fields with "
               "astype(complex), or all images",
               set->source));
    TRY(!set->train.class_names || other->class_names || other->count == 0 ||
        strpbrk(json_string_value(json_array_get(set->train.class_names, 0)), "0123456789") ||
        REFUSE(arena->context, "%s: the training classes have names, but another split has numbers",
               set->source));
    return samples_follow_names(arena, set->train.class_names, class_count(&set->train), other) ||
           BLAME(arena->context, "%s", set->source);
}

// Arrays count their labels from 0, unless most of the classes would then be empty.
static bool read_training(Arena *arena, const Found *found, Split split, DataSet *set) {
    TRY(found->read(arena, found, split, &set->train));
    TRY(set->train.count > 0 || REFUSE(arena->context, "%s has no labelled samples", set->source));
    return found->request->format_1 || samples_close_gaps(arena, 0.5, &set->train);
}

static bool read_set(Arena *arena, const char *path, const DataRequest *given, DataNeed need,
                     DataSet *set) {
    DataRequest request = *given;
    Found found = {.request = &request};
    TRY(set->source = arena_format(arena, "%s", path));
    TRY(find_set(arena, set->source, &found));
    set->description = found.description;
    if (!is_found(&found, SPLIT_TRAIN))
        return read_training(arena, &found,
                             is_found(&found, SPLIT_TEST) ? SPLIT_TEST : SPLIT_VALIDATION, set);
    if (found.follows_training && !request.columns && !request.format_1) {
        TRY(read_training(arena, &found, SPLIT_TRAIN, set));
        request.columns = set->train.columns;
        request.kind = set->train.images.is_table ? KIND_OF_FEATURES : KIND_OF_IMAGES;
    }
    TRY(!is_found(&found, SPLIT_TEST) || found.read(arena, &found, SPLIT_TEST, &set->test));
    // A set with only two splits is tested on the second, whatever its name.
    const bool has_third = set->test.count > 0;
    if (is_found(&found, SPLIT_VALIDATION) && (!has_third || need == NEED_ALL))
        TRY(found.read(arena, &found, SPLIT_VALIDATION, has_third ? &set->validation : &set->test));
    if (need == NEED_TEST && set->test.count > 0) {
        set->train = (Samples){};
        return true;
    }
    TRY(set->train.count > 0 || read_training(arena, &found, SPLIT_TRAIN, set));
    TRY(check_alike(arena, set, &set->validation));
    return check_alike(arena, set, &set->test);
}

// A label that no training image has could only ever be wrong, and is most likely a slip.
static bool check_labels(Context *context, const DataSet *set, const Samples *samples,
                         const char *split) {
    for (int i = 0; i < samples->count; i++)
        if (samples->labels[i] >= set->classes)
            return REFUSE(context, "%s: %s label %d is %d, but the training labels end at %d",
                          set->source, split, i, samples->labels[i], set->classes - 1);
    return true;
}

bool dataset_load(Arena *arena, const char *name, const DataRequest *request, DataNeed need,
                  DataSet *set) {
    *set = (DataSet){};
    const char *path = public_set_is_known(name) ? public_set_find(arena, name) : name;
    TRY(path);
    TRY(strcasecmp(name, DRAWN_DIGITS) == 0 ? drawn_digits_generate(arena, need, set)
                                            : read_set(arena, path, request, need, set));
    set->classes = class_count(set->train.count > 0 ? &set->train : &set->test);
    TRY(check_labels(arena->context, set, &set->validation, "validation"));
    return check_labels(arena->context, set, &set->test, "test");
}

bool images_take(Arena *arena, const Array *array, const DataRequest *request, Images *images) {
    return request->kind == KIND_OF_FEATURES ? features_from_array(arena, array, images)
                                             : images_from_array(arena, array, request, images);
}

bool images_read(Arena *arena, const char *path, const DataRequest *request, Images *images) {
    SCOPED_ARENA(scratch, arena->context);
    Bytes bytes;
    TRY(file_map(&scratch, path, &bytes));
    if (npy_recognise(bytes)) {
        Array array;
        TRY(npy_read(arena, path, &array));
        return images_take(arena, &array, request, images) || BLAME(arena->context, "%s", path);
    }
    if (picture_recognise(bytes) && !is_table_name(path)) // a header may start with BMI
        return picture_image_load(arena, path, request, images);
    if (!is_table_name(path) && memchr(bytes.data, 0, bytes.size) && !path_ends_with(path, ".gz"))
        return REFUSE(arena->context, "%s: not a .npy, PNG, JPEG, TIFF, BMP or CSV file", path);
    DataRequest unlabelled = *request;
    Samples samples;
    unlabelled.unlabelled = true;
    TRY(table_set_read(arena, path, &unlabelled, &samples));
    *images = samples.images;
    return true;
}
