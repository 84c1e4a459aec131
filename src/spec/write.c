// Writes a spec with every key, and the reference of keys.
#include "base/numeric.h"
#include "spec/values.h"

#include <string.h>

enum { COMMENT_COLUMN = 28 };

typedef struct {
    const Spec *spec;
    TextForm form;
} Content;

static void write_help(FILE *stream, const Key *key, const char *between_choices) {
    for (int i = 0; key->choices && key->choices[i]; i++)
        fprintf(stream, "%s%s", key->choices[i], key->choices[i + 1] ? between_choices : ": ");
    fputs(key->help, stream);
}

static void write_line(FILE *stream, const Content *content, const Key *key, int item,
                       const char *indent) {
    const int section = key_section_length(key);
    int column = fprintf(stream, "%s%s:%s", indent, key->path + section + (section > 0),
                         key->kind == KIND_LIGHT_PATH && content->spec->path.count > 0 ? "" : " ");
    column += value_write(stream, key, key_field(key, content->spec, item));
    if (content->form == TEXT_COMMENTED && item == 0) {
        fprintf(stream, "%*s# ", MAX(2, COMMENT_COLUMN - column), "");
        write_help(stream, key, " | ");
    }
    fputc('\n', stream);
}

// Writes the section that starts at `first`, and returns the key after it.
static const Key *write_section(FILE *stream, const Content *content, const Key *first) {
    const Spec *spec = content->spec;
    const ListSection *list = key_list(first, spec->family);
    const int length = key_section_length(first);
    const Key *end = first;
    while (end < KEYS + KEY_COUNT && strncmp(end->path, first->path, length + 1) == 0)
        end++;
    if (!key_is_used(first, spec) || (list && *list_count(list, spec) == 0 && !first->fallback))
        return end;
    fprintf(stream, "%.*s:\n", length, first->path);
    for (int item = 0; item < (list ? *list_count(list, spec) : 1); item++)
        for (const Key *key = first; key < end; key++) {
            const char *list_indent = key == first ? "  - " : "    ";
            if (key_is_used(key, spec))
                write_line(stream, content, key, item, list ? list_indent : "  ");
        }
    return end;
}

static bool write_spec(Context *, FILE *stream, const void *content) {
    const Content *own = content;
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT;)
        if (!key_applies(key, own->spec->family))
            key++;
        else if (key_section_length(key) > 0)
            key = write_section(stream, content, key);
        else
            write_line(stream, content, key++, 0, "");
    return true;
}

// Keys at their defaults are left out, so that a key added later changes no run's text.
static bool write_score_keys(Context *context, FILE *stream, const void *content) {
    const Spec *spec = content;
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++) {
        const ListSection *list = key_list(key, spec->family);
        if (!key_is_used(key, spec) || key->flags & OF_EXPORT || key_is_in(key, "noise") ||
            strcmp(key->path, "format") == 0)
            continue;
        for (int item = 0; item < (list ? *list_count(list, spec) : 1); item++) {
            SCOPED_ARENA(scratch, context);
            const char *value = value_text(&scratch, key, key_field(key, spec, item));
            TRY(value);
            if (!key->fallback || strcmp(value, key->fallback) != 0)
                fprintf(stream, "%s %d %s\n", key->path, item, value);
        }
    }
    return true;
}

char *spec_text(Arena *arena, const Spec *spec, TextForm form) {
    if (form == TEXT_OF_SCORES)
        return text_from_writer(arena, write_score_keys, spec);
    return text_from_writer(arena, write_spec, &(Content){.spec = spec, .form = form});
}

static bool write_reference(Context *, FILE *stream, const void *) {
    for (Family family = 0; family < FAMILY_COUNT; family++) {
        fprintf(stream, "%s### `model: %s`\n\n| Key | Default | Meaning |\n| --- | --- | --- |\n",
                family ? "\n" : "", FAMILY_NAMES[family]);
        for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++) {
            if (!key_applies(key, family))
                continue;
            fprintf(stream, "| `%s`%s | %s | ", key->path, key->flags & ADJUSTABLE ? " *" : "",
                    key->fallback ? key->fallback : "required");
            write_help(stream, key, ", ");
            fputs(" |\n", stream);
        }
    }
    return true;
}

char *spec_reference(Arena *arena) {
    return text_from_writer(arena, write_reference, nullptr);
}
