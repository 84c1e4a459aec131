// Labelled images, and the names of their classes.
#ifndef ONN_DATA_SAMPLES_H
#define ONN_DATA_SAMPLES_H

#include "data/images.h"
#include "formats/json.h"

enum { MAX_CLASSES = 1024 };

// A selection of labelled images.
typedef struct {
    Images images;
    const int *labels; // one for each of `images`; nullptr if unlabelled
    int count;
    const int *chosen;   // nullptr for the first `count`
    json_t *class_names; // nullptr where classes are only numbers
} Samples;

static inline int sample_image(const Samples *samples, int sample) {
    return samples->chosen ? samples->chosen[sample] : sample;
}

static inline int sample_label(const Samples *samples, int sample) {
    return samples->labels[sample_image(samples, sample)];
}

static inline Samples samples_of(Images images, const int *labels) {
    return (Samples){images, labels, images.count, nullptr, nullptr};
}

// From [count], [count, 1] or one-hot rows.
[[nodiscard]] bool samples_take_labels(Arena *arena, const Array *labels, Samples *samples);

// From each image's class name. Names that are all labels, such as "7", stand for those; others are
// numbered in sorted order. Spoils `names`.
[[nodiscard]] bool samples_name_labels(Arena *arena, const char **names, Samples *samples);

// Renumbers named classes to follow `names`. Refuses a class that is not among them.
[[nodiscard]] bool samples_follow_names(Arena *arena, json_t *names, Samples *samples);

// EMNIST's images are stored transposed, and its letters count from 1. Others are left alone.
[[nodiscard]] bool samples_mend_emnist(Arena *arena, const char *file_name, Samples *samples);

uint32_t samples_checksum(const Samples *samples, uint32_t checksum);

#endif
