#include "data/dataset.h"

#include "base/files.h"
#include "base/numeric.h"
#include "base/random.h"
#include "data/drawn_digits.h"
#include "data/idx_set.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

static const char DRAWN_DIGITS[] = "drawn-digits";
static const struct {
    const char *name, *advice;
} PUBLIC_SETS[] = {
    {"mnist", "put its four IDX files in DIR/mnist and set OPTONN_DATA=DIR"},
    {"fashion-mnist", "install Debian's dataset-fashion-mnist, or put its four IDX files in "
                      "DIR/fashion-mnist and set OPTONN_DATA=DIR"},
};

static int public_set(const char *name) {
    for (int i = 0; i < COUNT_OF(PUBLIC_SETS); i++)
        if (strcasecmp(name, PUBLIC_SETS[i].name) == 0)
            return i;
    return -1;
}

bool dataset_is_known(const char *name) {
    return public_set(name) >= 0 || strcasecmp(name, DRAWN_DIGITS) == 0;
}

static const char *find_public_set(Arena *arena, int index) {
    const char *name = PUBLIC_SETS[index].name, *cache = getenv("XDG_CACHE_HOME");
    const struct {
        const char *root, *below;
    } places[] = {{getenv("OPTONN_DATA"), ""},
                  {cache ? cache : getenv("HOME"), cache ? "/optonn" : "/.cache/optonn"},
                  {"/usr/share/datasets", ""}};
    const char *searched = "";
    for (int i = 0; i < COUNT_OF(places); i++) {
        if (!places[i].root || !*places[i].root)
            continue;
        const char *folder = arena_format(arena, "%s%s/%s", places[i].root, places[i].below, name);
        if (!folder || path_is_folder(folder))
            return folder;
        TRY(searched = arena_format(arena, "%s%s%s", searched, *searched ? ", " : "", folder));
    }
    context_set_error(arena->context, STATUS_BAD_INPUT, "the data set %s is not in %s; %s", name,
                      searched, PUBLIC_SETS[index].advice);
    return NULL;
}

static int class_count(const Samples *samples) {
    int classes = 0;
    for (int i = 0; i < samples->count; i++)
        classes = MAX(classes, samples->labels[i] + 1);
    return classes;
}

bool dataset_load(Arena *arena, const char *name, DataNeed need, DataSet *set) {
    *set = (DataSet){0};
    if (strcasecmp(name, DRAWN_DIGITS) == 0) {
        TRY(drawn_digits_generate(arena, need, set));
    } else {
        const char *path = public_set(name) < 0 ? name : find_public_set(arena, public_set(name));
        TRY(path);
        if (!path_exists(path))
            return REFUSE(arena->context,
                          "%s: no such file or folder, and not a known data set "
                          "(mnist, fashion-mnist, drawn-digits)",
                          path);
        TRY(idx_set_read(arena, path, need, set));
    }
    const int train_classes = class_count(&set->train), test_classes = class_count(&set->test);
    set->classes = MAX(train_classes, test_classes);
    return true;
}

bool dataset_split(Arena *arena, const DataSet *set, double validation, int limit, Splits *splits) {
    int left = set->train.count;
    int *order = NEW(arena, int, left);
    TRY(order);
    for (int i = 0; i < left; i++)
        order[i] = i;
    random_shuffle(random_key(0, RANDOM_VALIDATION_SPLIT, 0), order, left);
    *splits = (Splits){set->train, set->train, set->test};
    if (set->test.count == 0) {
        if (left < 2)
            return REFUSE(arena->context, "%s: one image is too few to train and test",
                          set->source);
        splits->test = set->train;
        splits->test.count = divide_up(left, 6);
        left -= splits->test.count;
        splits->test.chosen = order + left;
    }
    const int used = limit > 0 ? MIN(limit, left) : left;
    splits->validation.count = MIN((int)ceil(validation * used - 1e-9), left - 1);
    left -= splits->validation.count;
    splits->validation.chosen = order + left;
    splits->train.count = MIN(used, left);
    splits->train.chosen = order;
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
