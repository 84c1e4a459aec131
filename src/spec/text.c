#include "spec/text.h"

#include <ctype.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const FLAG_WORDS[] = {"false", "true", "no", "yes", "off", "on", nullptr};

bool value_copy_text(Context *context, const char *text, char *field, size_t size) {
    for (const char *letter = text; *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            return REFUSE(context, "the text holds a control character");
    json_t *unicode = json_string(text);
    const bool valid = unicode;
    json_decref(unicode);
    return (valid && (size_t)snprintf(field, size, "%s", text) < size) ||
           REFUSE(context, "the text must be UTF-8, and shorter than %zu bytes", size);
}

// Paths are made absolute, so that a run's own spec still finds the data.
bool value_parse_path(Context *context, const char *text, const char *folder, char *field) {
    if (*text == '/')
        return value_copy_text(context, text, field, PATH_MAX);
    SCOPED_ARENA(scratch, context);
    char base[PATH_MAX];
    const char *home = strncmp(text, "~/", 2) == 0 ? getenv("HOME") : nullptr;
    if (!realpath(home ? home : folder, base))
        return REFUSE(context, "cannot find the folder %s", folder);
    const char *path = arena_format(&scratch, "%s/%s", base, home ? text + 2 : text);
    return path && value_copy_text(context, path, field, PATH_MAX);
}

int value_write_text(FILE *stream, const char *text) {
    bool bare = (isalpha((unsigned char)*text) || *text == '/') && strcasecmp(text, "null") != 0;
    for (const char *letter = text; *letter; letter++)
        bare &= isalnum((unsigned char)*letter) || strchr("/_.-", *letter);
    for (const char *const *word = FLAG_WORDS; *word; word++)
        bare &= strcasecmp(text, *word) != 0;
    if (bare)
        return fprintf(stream, "%s", text);
    json_t *string = json_string(text);
    json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
    return (int)strlen(text) + 2;
}
