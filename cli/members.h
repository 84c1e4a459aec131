// Members of a result's JSON. One that is missing reads as zero, or as "".
#ifndef CLI_MEMBERS_H
#define CLI_MEMBERS_H

#include <jansson.h>

static inline double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static inline const char *text(const json_t *object, const char *key) {
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : "";
}

static inline double item(const json_t *array, size_t index) {
    return json_number_value(json_array_get(array, index));
}

#endif
