#include "train/origin.h"

#include "spec/describe.h"

#include <string.h>
#include <zlib.h>

static uint32_t add_names(uint32_t checksum, const json_t *names) {
    size_t index;
    const json_t *name;
    json_array_foreach(names, index, name) {
        if (json_is_string(name))
            checksum = crc32_z(checksum, (const Bytef *)json_string_value(name),
                               json_string_length(name) + 1);
    }
    return checksum;
}

// Samples are only numbers, so their own checksum misses a class or column that was renamed.
static uint32_t names_checksum(const Model *model) {
    uint32_t checksum = 0;
    for (const TaskShape *shape = model->shapes; shape < model->shapes + model->spec.task_count;
         shape++) {
        checksum = add_names(checksum, shape->class_names);
        checksum = add_names(checksum, json_object_get(shape->columns, "names"));
    }
    return checksum;
}

json_t *origin_describe(Arena *arena, const Model *model) {
    const Spec *spec = &model->spec;
    json_t *keys = spec_describe(arena, spec);
    const char *earlier = path_in(arena, spec->train.from, MODEL_FILE);
    TRY(keys && earlier);
    uint32_t inputs = names_checksum(model), from = 0;
    TRY(!*spec->control.gammas || file_checksum(arena->context, spec->control.gammas, &inputs));
    // A run that has started no longer needs the earlier one.
    TRY(!*spec->train.from || !path_exists(earlier) ||
        file_checksum(arena->context, earlier, &from));
    return json_hold(arena, json_pack("{s:O, s:I, s:I}", "keys", keys, "inputs", (json_int_t)inputs,
                                      "from", (json_int_t)from));
}

static bool agree(const json_t *stored, const json_t *wanted, const char *key) {
    return json_number_at(stored, key) == json_number_at(wanted, key);
}

bool origin_check(Context *context, json_t *stored, json_t *wanted, StartMode mode) {
    json_t *keys = json_object_get(wanted, "keys");
    TRY(check_same_keys(context, json_object_get(stored, "keys"), keys) ||
        BLAME(context, "its checkpoint was made with another spec"));
    const char *gammas = json_text_at(keys, "control.gammas");
    const bool unknown = json_object_size(stored) == 0;
    if (unknown ? mode == START_REUSE && *gammas && strcmp(gammas, "none") != 0
                : !agree(stored, wanted, "inputs"))
        return REFUSE(context, "its checkpoint was made with other data: other names of classes or "
                               "columns, or another table in control.gammas");
    return mode != START_REUSE || agree(stored, wanted, "from") ||
           REFUSE(context, "the run that train.from names has changed");
}
