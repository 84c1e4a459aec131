#include "spec/document.h"

#include <string.h>
#include <strings.h>

enum { DEEPEST_NESTING = 16, DEEPEST_EXPANSION = 64, MAX_ANCHORS = 1000 };
constexpr size_t LARGEST_EXPANSION = 4'000'000; // nodes, and bytes of their text

static void release_parser(void *parser) {
    yaml_parser_delete(parser);
}

static void release_document(void *document) {
    yaml_document_delete(document);
}

static yaml_parser_t *parser_create(Arena *arena, Bytes text) {
    yaml_parser_t *parser = NEW(arena, yaml_parser_t, 1);
    TRY(parser);
    TRY(arena_adopt(arena, yaml_parser_initialize(parser) ? parser : nullptr, release_parser));
    yaml_parser_set_input_string(parser, text.data, text.size);
    return parser;
}

static bool refuse_syntax(Context *context, const yaml_parser_t *parser, Bytes text,
                          const char *source) {
    if (parser->error == YAML_READER_ERROR)
        return REFUSE(context, "%s: byte %zu: %s; save the file as UTF-8 text", source,
                      parser->problem_offset, parser->problem);
    const char *hint = memchr(text.data, '\t', text.size) ? " (indent with spaces, not tabs)" : "";
    if (memmem(text.data, text.size, "\u00a0", strlen("\u00a0")))
        hint = " (the file has no-break spaces; use plain ones)";
    return REFUSE(context, "%s:%zu: invalid YAML: %s%s%s%s", source, parser->problem_mark.line + 1,
                  parser->problem ? parser->problem : "out of memory", parser->context ? " " : "",
                  parser->context ? parser->context : "", hint);
}

static bool has_anchor(const yaml_event_t *event) {
    return (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
           (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor) ||
           (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor);
}

// The loader takes quadratic time on deep nesting and on many anchors, so the events are checked
// first.
static bool check_events(Context *context, Bytes text, const char *source) {
    SCOPED_ARENA(scratch, context);
    yaml_parser_t *parser = parser_create(&scratch, text);
    TRY(parser);
    for (int depth = 0, documents = 0, anchors = 0;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return refuse_syntax(context, parser, text, source);
        const yaml_event_type_t type = event.type;
        const size_t line = event.start_mark.line + 1;
        anchors += has_anchor(&event);
        yaml_event_delete(&event);
        const bool opens = type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        documents += opens && depth == 0;
        depth += opens - (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT);
        if (depth > DEEPEST_NESTING)
            return REFUSE(context, "%s:%zu: nested more than %d deep", source, line,
                          DEEPEST_NESTING);
        if (anchors > MAX_ANCHORS)
            return REFUSE(context, "%s:%zu: more than %d anchors", source, line, MAX_ANCHORS);
        if (documents > 1)
            return REFUSE(context, "%s:%zu: a second YAML document; keep one to a file", source,
                          line);
        if (type == YAML_STREAM_END_EVENT)
            return true;
    }
}

// A mapping's children are its names and values in turn.
static int child_count(const yaml_node_t *node) {
    if (node->type == YAML_MAPPING_NODE)
        return 2 * (int)(node->data.mapping.pairs.top - node->data.mapping.pairs.start);
    return node->type == YAML_SEQUENCE_NODE ? node_length(node) : 0;
}

static const yaml_node_t *child_at(const yaml_document_t *document, const yaml_node_t *node,
                                   int child) {
    if (node->type == YAML_SEQUENCE_NODE)
        return document->nodes.start + node->data.sequence.items.start[child] - 1;
    const yaml_node_pair_t pair = node->data.mapping.pairs.start[child / 2];
    return document->nodes.start + (child % 2 ? pair.value : pair.key) - 1;
}

// Walks the document as a reader would, so an alias counts as often as it is used.
static bool check_expansion(Context *context, const yaml_document_t *document,
                            const yaml_node_t *node, const char *source, int depth, size_t *size) {
    *size += 1 + (node_text(node) ? node->data.scalar.length : 0);
    if (depth > DEEPEST_EXPANSION)
        return REFUSE(context, "%s:%d: an alias holds itself, or aliases nest more than %d deep",
                      source, node_line(node), DEEPEST_EXPANSION);
    if (*size > LARGEST_EXPANSION)
        return REFUSE(context, "%s:%d: with its aliases written out, the text passes %zu MB",
                      source, node_line(node), LARGEST_EXPANSION / 1'000'000);
    for (int child = 0; child < child_count(node); child++)
        TRY(check_expansion(context, document, child_at(document, node, child), source, depth + 1,
                            size));
    return true;
}

yaml_document_t *document_load(Arena *arena, Bytes text, const char *source) {
    TRY(check_events(arena->context, text, source));
    yaml_parser_t *parser = parser_create(arena, text);
    yaml_document_t *document = NEW(arena, yaml_document_t, 1);
    TRY(parser && document);
    TRY(yaml_parser_load(parser, document) || refuse_syntax(arena->context, parser, text, source));
    TRY(arena_adopt(arena, document, release_document));
    const yaml_node_t *root = yaml_document_get_root_node(document);
    size_t size = 0;
    TRY(!root || check_expansion(arena->context, document, root, source, 0, &size));
    return document;
}

static bool is_plain(const yaml_node_t *node, const char *word) {
    return node_text(node) && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           strcasecmp(node_text(node), word) == 0;
}

static bool has_tag(const yaml_node_t *node, const char *tag) {
    return node->tag && strcmp((const char *)node->tag, tag) == 0;
}

bool node_is_null(const yaml_node_t *node) {
    return is_plain(node, "null") || is_plain(node, "~") || has_tag(node, YAML_NULL_TAG);
}

bool node_is_aliased(const yaml_document_t *document, const yaml_node_t *node) {
    int uses = 0;
    for (const yaml_node_t *parent = document->nodes.start; parent < document->nodes.top; parent++)
        for (int child = 0; child < child_count(parent); child++)
            uses += child_at(document, parent, child) == node;
    return uses > 1;
}

static bool is_merge_key(const yaml_node_t *name) {
    return is_plain(name, "<<") || has_tag(name, "tag:yaml.org,2002:merge");
}

static bool is_among(const Entries *entries, int count, const yaml_node_t *name) {
    for (int i = 0; node_text(name) && i < count; i++)
        if (node_text(entries->at[i].name) &&
            strcasecmp(node_text(entries->at[i].name), node_text(name)) == 0)
            return true;
    return false;
}

static bool merge(Context *context, yaml_document_t *document, const yaml_node_t *value,
                  Entries *entries) {
    if (value->type == YAML_MAPPING_NODE)
        return node_add_entries(context, document, value, entries);
    if (value->type != YAML_SEQUENCE_NODE)
        return REFUSE(context, "'<<' merges a mapping or a list of them, as in <<: *name");
    for (int item = 0; item < node_length(value); item++)
        TRY(merge(context, document, node_item(document, value, item), entries));
    return true;
}

bool node_add_entries(Context *context, yaml_document_t *document, const yaml_node_t *mapping,
                      Entries *entries) {
    const int overriding = entries->count;
    const yaml_node_t *merged = nullptr;
    for (int child = 0; child < child_count(mapping); child += 2) {
        const yaml_node_t *name = child_at(document, mapping, child);
        const yaml_node_t *value = child_at(document, mapping, child + 1);
        if (is_merge_key(name)) {
            TRY(!merged ||
                REFUSE(context, "'<<' is given twice; merge a list, as in <<: [*a, *b]"));
            merged = value;
        } else if (!is_among(entries, overriding, name)) {
            TRY(entries->count < MAX_ENTRIES ||
                REFUSE(context, "a mapping has more than %d keys", MAX_ENTRIES));
            entries->at[entries->count].name = name;
            entries->at[entries->count++].value = value;
        }
    }
    return !merged || merge(context, document, merged, entries);
}
