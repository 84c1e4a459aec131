#include "data/samples.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>
#include <zlib.h>

// Negative unless the row has a single one among zeros.
static double hot_column(const Array *array, size_t row, size_t width) {
    double found = -1;
    for (size_t i = 0; i < width; i++) {
        const double value = creal(array_value(array, row * width + i));
        if (value != 0 && (value != 1 || found >= 0))
            return -1;
        found = value == 1 ? (double)i : found;
    }
    return found;
}

bool samples_take_labels(Arena *arena, const Array *labels, Samples *samples) {
    Context *context = arena->context;
    const int count = samples->images.count;
    char shape[64];
    if (labels->rank < 1 || labels->rank > 2 || labels->shape[0] != count ||
        array_count(labels) == 0)
        return REFUSE(
            context,
            "the labels have shape %s, but there are %d images; use arrays from the same set",
            array_shape_text(labels, shape), count);
    const size_t width = array_count(labels) / (size_t)count;
    int *numbers = NEW(arena, int, count);
    TRY(numbers);
    for (int i = 0; i < count; i++) {
        const double label =
            width > 1 ? hot_column(labels, i, width) : creal(array_value(labels, i));
        if (width > 1 && label < 0)
            return REFUSE(context,
                          "row %d of the labels is not one-hot; each image needs exactly one class",
                          i);
        if (!(label >= 0 && label < MAX_CLASSES && label == floor(label)))
            return REFUSE(context, "label %d is %g; labels are whole numbers from 0 to %d", i,
                          label, MAX_CLASSES - 1);
        numbers[i] = (int)label;
    }
    *samples = samples_of(samples->images, numbers);
    return true;
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static int label_in_name(const char *name) {
    const bool digits = *name && strlen(name) < 8 && strspn(name, "0123456789") == strlen(name);
    return digits && strtol(name, nullptr, 10) < MAX_CLASSES ? (int)strtol(name, nullptr, 10) : -1;
}

// macOS spells the accents in file names as separate marks.
static bool compose_accents(Arena *arena, const char **names, int count) {
    for (int i = 0; i < count; i++) {
        char *composed = (char *)utf8proc_NFC((const utf8proc_uint8_t *)names[i]);
        TRY(composed || REFUSE(arena->context, "the class name '%.80s' is not UTF-8", names[i]));
        TRY(names[i] = arena_adopt(arena, composed, free));
    }
    return true;
}

bool samples_name_labels(Arena *arena, const char **names, Samples *samples) {
    SCOPED_ARENA(scratch, arena->context);
    const int count = samples->images.count;
    const char *distinct[MAX_CLASSES];
    int *labels = NEW(arena, int, count), classes = 0;
    TRY(labels);
    *samples = samples_of(samples->images, labels);
    bool numbers = true;
    for (int i = 0; numbers && i < count; i++)
        numbers = (labels[i] = label_in_name(names[i])) >= 0;
    if (numbers)
        return true;
    TRY(compose_accents(&scratch, names, count));
    for (int i = 0; i < count; i++) {
        if (bsearch(&names[i], distinct, classes, sizeof *distinct, compare_names))
            continue;
        TRY(classes < MAX_CLASSES ||
            REFUSE(arena->context, "the limit is %d classes", MAX_CLASSES));
        distinct[classes++] = names[i];
        qsort(distinct, classes, sizeof *distinct, compare_names);
    }
    TRY(samples->class_names = json_hold(arena, json_array()));
    for (int i = 0; i < classes; i++) {
        json_array_append_new(samples->class_names, json_string(distinct[i]));
        for (int other = 0; other < i; other++)
            if (strcasecmp(distinct[other], distinct[i]) == 0)
                return REFUSE(arena->context,
                              "the classes '%.80s' and '%.80s' differ only in letter case; spell "
                              "them alike, or further apart",
                              distinct[other], distinct[i]);
    }
    int sizes[MAX_CLASSES] = {};
    for (int i = 0; i < count; i++)
        sizes[labels[i] = (int)((const char **)bsearch(&names[i], distinct, classes,
                                                       sizeof *distinct, compare_names) -
                                distinct)]++;
    for (int i = 0; i < classes; i++)
        if (sizes[i] == 1 && count > 2 * classes)
            context_note(arena->context, "the class '%.80s' has only one sample; is it misspelt?",
                         distinct[i]);
    return true;
}

bool samples_follow_names(Arena *arena, json_t *names, Samples *samples) {
    if (!samples->class_names || samples->count == 0)
        return true;
    int places[MAX_CLASSES] = {}, *labels = NEW(arena, int, samples->images.count);
    TRY(labels);
    size_t index;
    const json_t *name;
    json_array_foreach(samples->class_names, index, name) {
        int *place = &places[index], known = (int)json_array_size(names);
        while (*place < known && strcasecmp(json_string_value(name),
                                            json_string_value(json_array_get(names, *place))) != 0)
            ++*place;
        if (*place == known)
            return REFUSE(arena->context,
                          "the class '%.80s' is not among those of the training data%s",
                          json_string_value(name), names ? "" : ", which are numbers");
    }
    for (int i = 0; i < samples->images.count; i++)
        labels[i] = places[samples->labels[i]];
    samples->labels = labels;
    samples->class_names = names;
    return true;
}

bool samples_mend_emnist(Arena *arena, const char *file_name, Samples *samples) {
    Images *images = &samples->images;
    if (strncasecmp(file_name, "emnist-", strlen("emnist-")) != 0 || !images->bytes ||
        images->size[0] != images->size[1])
        return true;
    uint8_t *image = (uint8_t *)images->bytes;
    const size_t side = (size_t)images->size[0];
    for (int i = 0; i < images->count; i++, image += side * side)
        for (size_t row = 0; row < side; row++)
            for (size_t column = 0; column < row; column++) {
                const uint8_t value = image[row * side + column];
                image[row * side + column] = image[column * side + row];
                image[column * side + row] = value;
            }
    for (int i = 0; samples->labels && strcasestr(file_name, "letters") && i < images->count; i++)
        TRY(((int *)samples->labels)[i]-- > 0 ||
            REFUSE(arena->context, "%s: label %d is 0, but EMNIST's letters start at 1", file_name,
                   i));
    return true;
}

uint32_t samples_checksum(const Samples *samples, uint32_t checksum) {
    const Images *images = &samples->images;
    const size_t pixels = image_area(images) * (size_t)images->count;
    checksum = images->bytes
                   ? crc32_z(checksum, images->bytes, pixels)
                   : crc32_z(checksum, (const Bytef *)images->values, pixels * sizeof(float));
    return crc32_z(checksum, (const Bytef *)samples->labels, images->count * sizeof(int));
}
