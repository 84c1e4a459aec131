// One key's value, from YAML and back.
#ifndef ONN_SPEC_VALUES_H
#define ONN_SPEC_VALUES_H

#include "spec/document.h"
#include "spec/keys.h"
#include "spec/text.h"

// Relative data paths are taken from `folder`.
[[nodiscard]] bool value_from_node(Context *context, const Key *key, yaml_document_t *document,
                                   const yaml_node_t *node, const char *folder, void *field);
// For kinds that one scalar can give.
[[nodiscard]] bool value_from_text(Context *context, const Key *key, const char *text,
                                   const char *folder, void *field);
// Returns the number of bytes written.
int value_write(FILE *stream, const Key *key, const void *field);
[[nodiscard]] char *value_text(Arena *arena, const Key *key, const void *field);

#endif
