#include "data/samples.h"

#include "base/numeric.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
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

int compare_names(const void *a, const void *b) {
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

// Returns the number of classes up to the highest, and how many of them have samples.
static int count_classes(const Samples *samples, int sizes[MAX_CLASSES], int *filled) {
    int classes = 0;
    for (int i = *filled = 0; i < samples->images.count; i++) {
        *filled += sizes[samples->labels[i]]++ == 0;
        classes = MAX(classes, samples->labels[i] + 1);
    }
    return classes;
}

bool samples_close_gaps(Arena *arena, double empty_share, Samples *samples) {
    if (!samples->labels || samples->class_names)
        return true;
    int sizes[MAX_CLASSES] = {}, filled;
    const int classes = count_classes(samples, sizes, &filled);
    if (classes - filled <= empty_share * classes)
        return true;
    json_t *names = json_hold(arena, json_array());
    TRY(names);
    for (int label = 0; label < classes; label++)
        if (sizes[label] > 0)
            json_array_append_new(names, json_sprintf("%d", label));
    return samples_follow_names(arena, names, filled, samples);
}

bool samples_name_labels(Arena *arena, const char **names, bool allows_gaps, Samples *samples) {
    SCOPED_ARENA(scratch, arena->context);
    const int count = samples->images.count;
    const char *distinct[MAX_CLASSES];
    int *labels = NEW(arena, int, count), classes = 0, filled;
    TRY(labels);
    *samples = samples_of(samples->images, labels);
    bool numbers = true;
    for (int i = 0; numbers && i < count; i++)
        numbers = (labels[i] = label_in_name(names[i])) >= 0;
    if (numbers) {
        const int reached = count_classes(samples, (int[MAX_CLASSES]){}, &filled);
        if (allows_gaps || reached == filled)
            return true;
    }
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

// NaN for a name that is no number.
static double class_number(const json_t *names, int label) {
    if (!names)
        return label;
    const char *name = json_string_value(json_array_get(names, label));
    char *end;
    const double number = strtod(name, &end);
    return *end || strspn(name, "+-.0123456789e") < strlen(name) || !*name ? NAN : number;
}

static bool are_all_words(const json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++)
        TRY(isnan(class_number(names, (int)i)));
    return names;
}

// The place among `names` of a class of `own`; `classes` if it has none. 7 and "07" are one class.
static int find_class(const json_t *names, int classes, const json_t *own, int label) {
    for (int place = 0; names && own && place < classes; place++)
        if (strcasecmp(json_string_value(json_array_get(names, place)),
                       json_string_value(json_array_get(own, label))) == 0)
            return place;
    int place = 0;
    while (place < classes && class_number(names, place) != class_number(own, label))
        place++;
    return place;
}

bool samples_follow_names(Arena *arena, json_t *names, int classes, Samples *samples) {
    const json_t *own = samples->class_names;
    if (!samples->labels || samples->count == 0 || (!own && (!names || are_all_words(names))))
        return true;
    if (!names && are_all_words(own) && json_array_size(own) == (size_t)classes) {
        context_note(arena->context, "the training classes are numbers, so the named ones count "
                                     "from 0 in sorted order");
        return true;
    }
    int places[MAX_CLASSES] = {}, sizes[MAX_CLASSES] = {}, filled;
    int *labels = NEW(arena, int, samples->images.count);
    TRY(labels);
    for (int label = count_classes(samples, sizes, &filled) - 1; label >= 0; label--) {
        if (sizes[label] == 0 || (places[label] = find_class(names, classes, own, label)) < classes)
            continue;
        char number[16];
        snprintf(number, sizeof number, "%d", label);
        return REFUSE(arena->context, "the class '%.80s' is not among those of the training data%s",
                      own ? json_string_value(json_array_get(own, label)) : number,
                      names ? "" : ", which are numbers from 0");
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
    for (int i = 0; samples->labels && !samples->class_names && strcasestr(file_name, "letters") &&
                    i < images->count;
         i++)
        TRY(((int *)samples->labels)[i]-- > 0 ||
            REFUSE(arena->context, "%s: label %d is 0, but EMNIST's letters start at 1", file_name,
                   i));
    return true;
}

uint32_t samples_checksum(const Samples *samples, uint32_t checksum) {
    const Images *images = &samples->images;
    checksum = crc32_z(checksum, images_data(images), images->count * image_bytes(images));
    return crc32_z(checksum, (const Bytef *)samples->labels, images->count * sizeof(int)) ^
           samples->choice_checksum;
}
