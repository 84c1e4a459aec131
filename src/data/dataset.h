// Labelled data sets, and the splits that training and scoring take from them.
#ifndef ONN_DATA_DATASET_H
#define ONN_DATA_DATASET_H

#include "data/samples.h"

typedef struct {
    Samples train, validation, test;
} Splits;

// Whether `name` is a known data set rather than a path.
bool dataset_is_known(const char *name);

// With NEED_TEST, the training split is read only if there is no other.
[[nodiscard]] bool dataset_load(Arena *arena, const char *name, const DataRequest *request,
                                DataNeed need, DataSet *set);

// Unlabelled images from a picture, a .npy file or a table.
[[nodiscard]] bool images_read(Arena *arena, const char *path, const DataRequest *request,
                               Images *images);
// The same from an array, which the images may point into.
[[nodiscard]] bool images_take(Arena *arena, const Array *array, const DataRequest *request,
                               Images *images);

#endif
