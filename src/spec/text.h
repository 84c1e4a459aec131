// Users' own words and paths, into a spec and back out.
#ifndef ONN_SPEC_TEXT_H
#define ONN_SPEC_TEXT_H

#include "base/arena.h"

#include <stdio.h>

// No and yes, in turns. It ends with null.
extern const char *const FLAG_WORDS[];

// Refuses control characters, and anything but UTF-8.
[[nodiscard]] bool value_copy_text(Context *context, const char *text, char *field, size_t size);
// Into PATH_MAX bytes.
[[nodiscard]] bool value_parse_path(Context *context, const char *text, const char *folder,
                                    char *field);
// In quotes where YAML would misread it. Returns the number of bytes written.
int value_write_text(FILE *stream, const char *text);

#endif
