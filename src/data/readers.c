#include "data/readers.h"

#include "base/numeric.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

bool path_ends_with_any(const char *path, const char *const *endings) {
    while (*endings && !path_ends_with(path, *endings))
        endings++;
    return *endings;
}

// Words are runs of letters and digits. Returns the list that holds the name's first known word.
static int find_word(const char *name, const char *const *lists, int count) {
    while (*name) {
        int length = 0;
        while (isalnum((unsigned char)name[length]))
            length++;
        char word[32];
        snprintf(word, sizeof word, " %.*s ", MIN(length, 20), name);
        for (int i = 0; length > 0 && i < count; i++)
            if (strcasestr(lists[i], word))
                return i;
        name += MAX(length, 1);
    }
    return count;
}

Split split_in_name(const char *name) {
    static const char *const WORDS[] = {" train training trainset xtrain ytrain ",
                                        " val valid validation dev ",
                                        " test testing testset t10k xtest ytest "};
    return find_word(name, WORDS, SPLIT_COUNT);
}

Part part_in_name(const char *name) {
    static const char *const LABELS[] = {" y label labels target targets ytrain ytest "},
                             *const IMAGES[] = {
                                 " x image images imgs data features inputs xtrain xtest "};
    if (find_word(name, LABELS, 1) == 0 || strcmp(name, "arr_1") == 0)
        return PART_LABELS;
    return find_word(name, IMAGES, 1) == 0 || strcmp(name, "arr_0") == 0 ? PART_IMAGES
                                                                         : PART_UNNAMED;
}

bool found_add(Context *context, Found *found, Split split, Part part, const char *place) {
    const char **slot = &found->places[split == SPLIT_UNNAMED ? SPLIT_TRAIN : split][part];
    if (*slot)
        return REFUSE(
            context,
            "both %s and %s could be meant; keep one data set to a folder, or name one file", *slot,
            place);
    return (*slot = place);
}

bool pair_read(Arena *arena, const Found *found, Split split,
               bool (*read_array)(Arena *, const Found *, const char *, Array *),
               Samples *samples) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    const char *images = found->places[split][PART_IMAGES],
               *labels = found->places[split][PART_LABELS];
    if (!images || !labels)
        return REFUSE(context, "%s has no %s of %s beside it", images ? images : labels,
                      found->archive ? "array" : "file", images ? "labels" : "images");
    Array array;
    TRY(read_array(arena, found, images, &array));
    TRY(images_from_stack(arena, &array, found->request, &samples->images) ||
        BLAME(context, "%s", images));
    TRY(read_array(&scratch, found, labels, &array));
    TRY(samples_take_labels(arena, &array, samples) || BLAME(context, "%s", labels));
    return true;
}
