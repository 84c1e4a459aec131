// Labelled data sets, and the splits that training and scoring take from them.
#ifndef ONN_DATA_DATASET_H
#define ONN_DATA_DATASET_H

#include "data/images.h"

enum { MAX_CLASSES = 1024 };

// A selection of labelled images.
typedef struct {
    Images images;
    const int *labels; // one for each of `images`; NULL if unlabelled
    int count;
    const int *chosen; // NULL for the first `count`
} Samples;

typedef struct {
    const char *source;      // a folder or file, or "built in"
    const char *description; // what kind of data this is
    int classes;
    Samples train, test; // a set without splits is all in `train`
} DataSet;

typedef struct {
    Samples train, validation, test;
} Splits;

typedef enum { NEED_ALL, NEED_TEST } DataNeed;

static inline int sample_image(const Samples *samples, int sample) {
    return samples->chosen ? samples->chosen[sample] : sample;
}

static inline int sample_label(const Samples *samples, int sample) {
    return samples->labels[sample_image(samples, sample)];
}

static inline Samples samples_of(Images images, const int *labels) {
    return (Samples){images, labels, images.count, NULL};
}

// Whether `name` is a known data set rather than a path.
bool dataset_is_known(const char *name);
// With NEED_TEST, the training split is read only if there is no other.
bool dataset_load(Arena *arena, const char *name, DataNeed need, DataSet *set);
// The same samples on every machine and for every seed. A set without splits gives up a sixth for
// testing. `limit` caps the training samples, or is zero.
bool dataset_split(Arena *arena, const DataSet *set, double validation, int limit, Splits *splits);
uint32_t samples_checksum(const Samples *samples, uint32_t checksum);

#endif
