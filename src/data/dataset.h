// Labelled data sets, and the splits that training and scoring take from them.
#ifndef ONN_DATA_DATASET_H
#define ONN_DATA_DATASET_H

#include "data/samples.h"

typedef struct {
    const char *source;      // a folder or file, or "built in"
    const char *description; // what kind of data this is
    int classes;
    Samples train, validation, test; // a set without splits is all in `train`
} DataSet;

typedef struct {
    Samples train, validation, test;
} Splits;

typedef enum { NEED_ALL, NEED_TEST } DataNeed;

// Whether `name` is a known data set rather than a path.
bool dataset_is_known(const char *name);

// With NEED_TEST, the training split is read only if there is no other.
[[nodiscard]] bool dataset_load(Arena *arena, const char *name, DataNeed need, DataSet *set);

// The same samples on every machine and for every seed. A set without splits gives up a sixth for
// testing. `limit` caps the training samples, or is zero.
[[nodiscard]] bool dataset_split(Arena *arena, const DataSet *set, double validation, int limit,
                                 Splits *splits);

// Unlabelled images from a picture, a .npy file or a table. `features` is the length of a row for
// a model of features, or zero.
[[nodiscard]] bool images_read(Arena *arena, const char *path, int features, Images *images);

#endif
