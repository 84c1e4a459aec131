// Labelled images, and the names of their classes.
#ifndef ONN_DATA_SAMPLES_H
#define ONN_DATA_SAMPLES_H

#include "data/fingerprints.h"

enum { MAX_CLASSES = 1024 };

// A selection of labelled images.
typedef struct {
    Images images;
    const int *labels; // one for each of `images`; nullptr if unlabelled
    int count;
    const int *chosen;   // nullptr for the first `count`
    json_t *class_names; // nullptr where classes are only numbers
    json_t *columns;     // of the table that they came from, if any
    // Of pictures, which may have shrunk since: their usual size, and each one's fingerprint.
    int picture_size[2];
    const Fingerprint *prints;
    uint32_t choice_checksum; // of `chosen`, where that depends on more than the count
} Samples;

typedef struct {
    const char *source;      // a folder or file, or "built in"
    const char *description; // what kind of data this is
    int classes;
    Samples train, validation, test; // a set without splits is all in `train`
} DataSet;

typedef enum { NEED_ALL, NEED_TEST } DataNeed;

static inline int sample_image(const Samples *samples, int sample) {
    return samples->chosen ? samples->chosen[sample] : sample;
}

static inline int sample_label(const Samples *samples, int sample) {
    return samples->labels[sample_image(samples, sample)];
}

static inline Samples samples_of(Images images, const int *labels) {
    return (Samples){.images = images, .labels = labels, .count = images.count};
}

// From [count], [count, 1] or one-hot rows.
[[nodiscard]] bool samples_take_labels(Arena *arena, const Array *labels, Samples *samples);

// For qsort on an array of strings: "2" comes before "10".
int compare_names(const void *a, const void *b);

// From each image's class name, numbered in sorted order. Names that count from 0 stand for those
// numbers, as with `allows_gaps` do any small whole numbers. Spoils `names`.
[[nodiscard]] bool samples_name_labels(Arena *arena, const char **names, bool allows_gaps,
                                       Samples *samples);

// Makes numbers into names, if more than this share of the classes up to the highest are empty.
[[nodiscard]] bool samples_close_gaps(Arena *arena, double empty_share, Samples *samples);

// Renumbers the classes to follow `names`, which is nullptr for `classes` numbered ones. Refuses a
// class that is not among them.
[[nodiscard]] bool samples_follow_names(Arena *arena, json_t *names, int classes, Samples *samples);

// EMNIST's images are stored transposed, and its letters count from 1. Others are left alone.
[[nodiscard]] bool samples_mend_emnist(Arena *arena, const char *file_name, Samples *samples);

uint32_t samples_checksum(const Samples *samples, uint32_t checksum);

#endif
