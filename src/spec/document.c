#include "spec/document.h"

#include <string.h>

enum { DEEPEST_NESTING = 16 };

static void release_parser(void *parser) {
    yaml_parser_delete(parser);
}

static void release_document(void *document) {
    yaml_document_delete(document);
}

static yaml_parser_t *parser_create(Arena *arena, Bytes text) {
    yaml_parser_t *parser = NEW(arena, yaml_parser_t, 1);
    TRY(parser &&
        arena_adopt(arena, yaml_parser_initialize(parser) ? parser : nullptr, release_parser));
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

// The loader takes quadratic time on deep nesting, so the events are checked first.
static bool check_events(Context *context, Bytes text, const char *source) {
    SCOPED_ARENA(scratch, context);
    yaml_parser_t *parser = parser_create(&scratch, text);
    TRY(parser);
    for (int depth = 0, documents = 0;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return refuse_syntax(context, parser, text, source);
        const yaml_event_type_t type = event.type;
        const size_t line = event.start_mark.line + 1;
        yaml_event_delete(&event);
        const bool opens = type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        documents += opens && depth == 0;
        depth += opens - (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT);
        if (depth > DEEPEST_NESTING)
            return REFUSE(context, "%s:%zu: nested more than %d deep", source, line,
                          DEEPEST_NESTING);
        if (documents > 1)
            return REFUSE(context, "%s:%zu: a second YAML document; keep one to a file", source,
                          line);
        if (type == YAML_STREAM_END_EVENT)
            return true;
    }
}

yaml_document_t *document_load(Arena *arena, Bytes text, const char *source) {
    TRY(check_events(arena->context, text, source));
    yaml_parser_t *parser = parser_create(arena, text);
    yaml_document_t *document = NEW(arena, yaml_document_t, 1);
    TRY(parser && document);
    TRY(yaml_parser_load(parser, document) || refuse_syntax(arena->context, parser, text, source));
    return arena_adopt(arena, document, release_document);
}
