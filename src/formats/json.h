// Jansson values held by an arena, and JSON files.
#ifndef ONN_FORMATS_JSON_H
#define ONN_FORMATS_JSON_H

#include "base/arena.h"

#include <jansson.h>

// Takes over the reference.
[[nodiscard]] json_t *json_hold(Arena *arena, json_t *value);
[[nodiscard]] json_t *json_read(Arena *arena, const char *path);
[[nodiscard]] bool json_write(Context *context, const char *path, const json_t *value);

// A member of an object, or zero, or "".
static inline double json_number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static inline const char *json_text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

#endif
