#include "formats/json.h"

#include "base/files.h"
#include "base/memory.h"

static void release(void *value) {
    json_decref(value);
}

json_t *json_hold(Arena *arena, json_t *value) {
    return arena_adopt(arena, value, release);
}

json_t *json_read(Arena *arena, const char *path) {
    SCOPED_ARENA(scratch, arena->context);
    Bytes bytes;
    json_error_t error;
    TRY(file_read(&scratch, path, memory_limit() / 16, &bytes));
    json_t *value = json_loadb((const char *)bytes.data, bytes.size, 0, &error);
    TRY(value || REFUSE(arena->context, "%s:%d: damaged JSON: %s", path, error.line, error.text));
    return json_hold(arena, value);
}

static bool write_value(Context *context, FILE *stream, const void *value) {
    return (json_dumpf(value, stream, JSON_INDENT(2)) == 0 && fputc('\n', stream) != EOF) ||
           FAIL(context, "cannot write JSON");
}

bool json_write(Context *context, const char *path, const json_t *value) {
    return file_write(context, path, write_value, value);
}
