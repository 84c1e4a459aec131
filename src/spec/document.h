// A YAML document, within limits of nesting and of what its aliases expand to.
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

// `null` or `~`, unless in quotes.
bool node_is_null(const yaml_node_t *node);
// Whether an alias repeats the node.
bool node_is_aliased(const yaml_document_t *document, const yaml_node_t *node);

enum { MAX_ENTRIES = 256 };

typedef struct {
    int count;
    struct {
        const yaml_node_t *name, *value;
    } at[MAX_ENTRIES];
} Entries;

// Adds a mapping's own entries, and then those that its merge keys bring and it doesn't override.
[[nodiscard]] bool node_add_entries(Context *context, yaml_document_t *document,
                                    const yaml_node_t *mapping, Entries *entries);

#endif
