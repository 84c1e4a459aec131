// Reading and writing a light path.
#ifndef ONN_SPEC_PATH_SYNTAX_H
#define ONN_SPEC_PATH_SYNTAX_H

#include "spec/document.h"
#include "spec/light_path.h"

// Relative files are taken from `folder`. On failure, `*place` is the node at fault.
[[nodiscard]] bool path_from_node(Context *context, yaml_document_t *document,
                                  const yaml_node_t *list, const char *folder, LightPath *path,
                                  const yaml_node_t **place);
// Changes one element's value. `address` is what follows "path.": such as "2.gap", or
// "6.digits.1.gap".
[[nodiscard]] bool path_set(Context *context, const char *address, const char *value,
                            LightPath *path);
// Returns the length of the last line.
int path_write(FILE *stream, const LightPath *path);

#endif
