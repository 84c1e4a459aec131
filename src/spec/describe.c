#include "spec/describe.h"

#include "spec/values.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

// Numbers, lists and quoted text are JSON as they are written.
static json_t *describe_value(Arena *arena, const Key *key, const void *field) {
    const char *text = value_text(arena, key, field);
    TRY(text);
    json_t *value = json_loads(text, JSON_DECODE_ANY, nullptr);
    return json_hold(arena, value ? value : json_string(text));
}

static const char *item_key(Arena *arena, const Spec *spec, const Key *key, int item, bool named) {
    const ListSection *list = key_list(key, spec->family);
    const char *name = key->path + key_section_length(key);
    if (!list)
        return key->path;
    return named && key_is_in(key, "tasks")
               ? arena_format(arena, "%s.%s%s", list->name, spec->tasks[item].name, name)
               : arena_format(arena, "%s.%d%s", list->name, item, name);
}

static const LightPath *with_bare_files(Arena *arena, const LightPath *path) {
    LightPath *bare = path->file_count > 0 ? NEW(arena, LightPath, 1) : (LightPath *)path;
    TRY(bare);
    if (bare != path)
        *bare = *path;
    for (int i = 0; i < path->file_count; i++)
        snprintf(bare->files[i], PATH_MAX, "%s", path_name(path->files[i]));
    return bare;
}

static bool add_key(Context *context, const Spec *spec, const Key *key, bool as_set, json_t *keys) {
    const ListSection *list = key_list(key, spec->family);
    for (int item = 0; item < (list ? *list_count(list, spec) : 1); item++) {
        SCOPED_ARENA(scratch, context);
        const void *field = key_field(key, spec, item);
        if (key->kind == KIND_PATH && !as_set && *(const char *)field) {
            char *path = arena_format(&scratch, "%s", (const char *)field);
            TRY(path);
            field = basename(path);
        }
        if (key->kind == KIND_LIGHT_PATH && !as_set)
            TRY(field = with_bare_files(&scratch, field));
        const char *name = item_key(&scratch, spec, key, item, as_set);
        json_t *value = describe_value(&scratch, key, field);
        TRY(name && value);
        json_object_set(keys, name, value);
    }
    return true;
}

json_t *spec_describe_set(Arena *arena, const Spec *spec) {
    json_t *keys = json_hold(arena, json_object());
    for (const Key *key = KEYS; keys && key < KEYS + KEY_COUNT; key++)
        if (key_applies(key, spec->family) && spec_was_set(spec, key->path))
            TRY(add_key(arena->context, spec, key, true, keys));
    return keys;
}

json_t *spec_describe(Arena *arena, const Spec *spec) {
    json_t *keys = json_hold(arena, json_object());
    for (const Key *key = KEYS; keys && key < KEYS + KEY_COUNT; key++)
        if (key_is_used(key, spec) && key->kind != KIND_DATA && !(key->flags & OF_EXPORT))
            TRY(add_key(arena->context, spec, key, false, keys));
    return keys;
}

const char *described_text(Arena *arena, const json_t *value) {
    if (!value || json_is_string(value))
        return value ? json_string_value(value) : "(absent)";
    return arena_adopt(arena, json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(14)), free);
}

const char *described_list(Arena *arena, json_t *keys) {
    const char *list = "", *key;
    const json_t *value;
    json_object_foreach(keys, key, value) {
        const char *text = described_text(arena, value);
        TRY(text);
        TRY(list = arena_format(arena, "%s%s%s=%.200s", list, *list ? "; " : "", key, text));
    }
    return list;
}
