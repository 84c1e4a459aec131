// A YAML document, within limits of size and nesting.
#ifndef ONN_SPEC_DOCUMENT_H
#define ONN_SPEC_DOCUMENT_H

#include "base/files.h"

#include <yaml.h>

// Errors start with "source:line".
[[nodiscard]] yaml_document_t *document_load(Arena *arena, Bytes text, const char *source);

static inline int node_line(const yaml_node_t *node) {
    return (int)node->start_mark.line + 1;
}

// nullptr unless the node is a scalar.
static inline const char *node_text(const yaml_node_t *node) {
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : nullptr;
}

// Negative unless the node is a list.
static inline int node_length(const yaml_node_t *node) {
    return node->type == YAML_SEQUENCE_NODE
               ? (int)(node->data.sequence.items.top - node->data.sequence.items.start)
               : -1;
}

static inline yaml_node_t *node_item(yaml_document_t *document, const yaml_node_t *list, int item) {
    return yaml_document_get_node(document, list->data.sequence.items.start[item]);
}

#endif
