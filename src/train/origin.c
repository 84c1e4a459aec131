#include "train/origin.h"

#include "spec/describe.h"

#include <stdlib.h>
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

bool origin_find(Arena *arena, const Model *model, Origin *origin) {
    const Spec *spec = &model->spec;
    const char *earlier = path_in(arena, spec->train.from, MODEL_FILE);
    TRY(earlier);
    *origin = (Origin){.known = true, .inputs = names_checksum(model)};
    TRY(origin->keys = spec_describe(arena, spec));
    if (*spec->control.gammas)
        TRY(file_checksum(arena->context, spec->control.gammas, &origin->inputs));
    for (int i = 0; i < spec->path.file_count; i++)
        TRY(file_checksum(arena->context, spec->path.files[i], &origin->inputs));
    // A run that has started no longer needs the earlier one.
    if (*spec->train.from && path_exists(earlier))
        TRY(file_checksum(arena->context, earlier, &origin->from));
    return true;
}

const char *origin_to_text(Arena *arena, const Origin *origin) {
    if (!origin->known)
        return "{}";
    const json_t *object =
        json_hold(arena, json_pack("{s:O*, s:I, s:I}", "keys", origin->keys, "inputs",
                                   (json_int_t)origin->inputs, "from", (json_int_t)origin->from));
    TRY(object);
    return arena_adopt(arena, json_dumps(object, JSON_COMPACT), free);
}

bool origin_from_text(Arena *arena, const char *text, Origin *origin) {
    const json_t *object = json_hold(arena, json_loads(text ? text : "{}", 0, nullptr));
    if (!object)
        return REFUSE(arena->context, "its record of the spec is not JSON");
    *origin = (Origin){.known = json_object_size(object) > 0,
                       .keys = json_object_get(object, "keys"),
                       .inputs = (uint32_t)json_integer_value(json_object_get(object, "inputs")),
                       .from = (uint32_t)json_integer_value(json_object_get(object, "from"))};
    return true;
}

bool origin_check(Context *context, const Origin *stored, const Origin *wanted, StartMode mode) {
    TRY(check_same_keys(context, stored->keys, wanted->keys) ||
        BLAME(context, "its checkpoint was made with another spec"));
    const char *gammas = json_text_at(wanted->keys, "control.gammas");
    if (stored->known ? stored->inputs != wanted->inputs
                      : mode == START_REUSE && *gammas && strcmp(gammas, "none") != 0)
        return REFUSE(context, "its checkpoint was made with other data: other names of classes or "
                               "columns, another plate, or another table in control.gammas");
    return mode != START_REUSE || stored->from == wanted->from ||
           REFUSE(context, "the run that train.from names has changed");
}
