// The forms that a data set comes in. A set is found first, as places for each split, and then
// only the splits that are needed are read.
#ifndef ONN_DATA_READERS_H
#define ONN_DATA_READERS_H

#include "base/files.h"
#include "data/samples.h"

typedef enum {
    SPLIT_TRAIN,
    SPLIT_VALIDATION,
    SPLIT_TEST,
    SPLIT_COUNT,
    SPLIT_UNNAMED = SPLIT_COUNT
} Split;
typedef enum { PART_IMAGES, PART_LABELS, PART_COUNT, PART_UNNAMED = PART_COUNT } Part;

typedef struct Found Found;
struct Found {
    const DataRequest *request;
    const char *description;
    bool follows_training; // the other splits are read as the training one was
    const char *places[SPLIT_COUNT][PART_COUNT]; // paths, or names within `archive`
    void *archive;
    bool (*read)(Arena *arena, const Found *found, Split split, Samples *samples);
};

bool path_ends_with_any(const char *path, const char *const *endings);
// CSV or TSV, zipped or not.
bool is_table_name(const char *path);

// What the words of a name say, as in "x_train" or "t10k-labels".
Split split_in_name(const char *name);
Part part_in_name(const char *name);

// Refuses a second claim to one place. An unnamed split is the training one.
[[nodiscard]] bool found_add(Context *context, Found *found, Split split, Part part,
                             const char *place);

// Each leaves `found->read` nullptr if it sees nothing of its own among the paths.
[[nodiscard]] bool idx_set_find(Arena *arena, Listing files, Found *found);
[[nodiscard]] bool cifar_find(Arena *arena, Listing files, Found *found);
[[nodiscard]] bool image_folders_find(Arena *arena, const char *path, Listing files, Found *found);
[[nodiscard]] bool array_set_find(Arena *arena, Listing files, Found *found);
[[nodiscard]] bool table_set_find(Arena *arena, Listing files, Found *found);

// Pairs with both parts, from files that `read_array` can read.
[[nodiscard]] bool pair_read(Arena *arena, const Found *found, Split split,
                             bool (*read_array)(Arena *, const Found *, const char *, Array *),
                             Samples *samples);

// A table of pixels or features. Its labels are nullptr if it has none.
[[nodiscard]] bool table_set_read(Arena *arena, const char *path, const DataRequest *request,
                                  Samples *samples);

#endif
