#include "study/data_info.h"

#include "data/dataset.h"

#include <math.h>

enum { PICTURE_SIDE = 64 }; // enough for a mean

static json_t *split_info(const Samples *samples, int classes) {
    int counts[MAX_CLASSES] = {};
    double sum = 0, missing = 0;
    const size_t area = image_area(&samples->images);
    for (int i = 0; i < samples->count; i++) {
        counts[samples->labels[i]]++;
        const Images *images = &samples->images;
        uint64_t bytes = 0;
        if (images->bytes) {
#pragma omp simd reduction(+ : bytes)
            for (size_t pixel = i * area; pixel < (i + 1) * area; pixel++)
                bytes += images->bytes[pixel];
        } else if (images->fields) {
            for (size_t pixel = i * area; pixel < (i + 1) * area; pixel++)
                sum += cabsf(images->fields[pixel]);
        } else {
#pragma omp simd reduction(+ : sum, missing)
            for (size_t pixel = i * area; pixel < (i + 1) * area; pixel++) {
                sum += isnan(images->values[pixel]) ? 0 : images->values[pixel];
                missing += isnan(images->values[pixel]) ? 1 : 0;
            }
        }
        sum += (double)bytes / 255;
    }
    json_t *per_class = json_array();
    for (int label = 0; label < classes; label++)
        json_array_append_new(per_class, json_integer(counts[label]));
    return json_pack("{s:i, s:f, s:o}", "samples", samples->count, "mean",
                     sum / fmax(1, samples->count * (double)area - missing), "per_class",
                     per_class);
}

json_t *data_info(Arena *arena, const char *name, const Reading *reading) {
    DataSet set;
    TRY(dataset_load(arena, name, &(DataRequest){.reading = *reading, .side = PICTURE_SIDE},
                     NEED_ALL, &set));
    const int *size = set.train.prints ? set.train.picture_size : set.train.images.size;
    json_t *splits = json_pack("{s:o}", set.test.count > 0 ? "train" : "all",
                               split_info(&set.train, set.classes));
    if (set.validation.count > 0)
        json_object_set_new(splits, "validation", split_info(&set.validation, set.classes));
    if (set.test.count > 0)
        json_object_set_new(splits, "test", split_info(&set.test, set.classes));
    return json_hold(arena,
                     json_pack("{s:o?, s:s, s:i, s:[ii], s:b, s:O*, s:O*, s:o}", "source",
                               json_string(set.source), "description", set.description, "classes",
                               set.classes, "image_size", size[0], size[1], "table",
                               set.train.images.is_table, "class_names", set.train.class_names,
                               "columns", set.train.columns, "splits", splits));
}
