// Jansson values held by an arena, and JSON files.
#ifndef ONN_FORMATS_JSON_H
#define ONN_FORMATS_JSON_H

#include "base/arena.h"

#include <jansson.h>

// Takes over the reference.
json_t *json_hold(Arena *arena, json_t *value);
json_t *json_read(Arena *arena, const char *path);
bool json_write(Context *context, const char *path, const json_t *value);

#endif
