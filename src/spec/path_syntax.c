#include "spec/path_syntax.h"

#include "base/numeric.h"
#include "formats/quantity.h"
#include "spec/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_KINDS = 32 };

typedef struct {
    Context *context;
    yaml_document_t *document;
    const char *folder;
    LightPath *path;
    const yaml_node_t **place;
} Reader;

static bool find_kind(Context *context, const char *key, const ElementKind **kind) {
    const char *keys[MOST_KINDS] = {};
    int index;
    for (int i = 0; ELEMENT_KINDS[i]; i++)
        keys[i] = ELEMENT_KINDS[i]->key;
    TRY(choice_parse(context, key ? key : "?", keys, &index));
    return (*kind = ELEMENT_KINDS[index]);
}

static bool read_length(Context *context, const ElementKind *kind, const char *text,
                        double *metres) {
    char low[32], high[32];
    TRY(text || REFUSE(context, "expected a length, such as %s", kind->example));
    TRY(length_parse(context, text, metres));
    const double size = kind->may_be_negative ? fabs(*metres) : *metres;
    return (size >= kind->least && size <= kind->most) ||
           REFUSE(context, "%.40s is out of range; use %s to %s%s", text,
                  length_text(kind->least, low), length_text(kind->most, high),
                  kind->may_be_negative ? ", of either sign" : "");
}

static bool has_text(const yaml_node_t *node) {
    return node_text(node) && *node_text(node) && !node_is_null(node);
}

static bool read_name(Context *context, const yaml_node_t *node, char name[static NAME_SIZE]) {
    TRY(has_text(node) || REFUSE(context, "expected a name"));
    return value_copy_text(context, node_text(node), name, NAME_SIZE);
}

static bool read_value(const Reader *reader, const yaml_node_t *node, PathItem *item) {
    Context *context = reader->context;
    const ElementKind *kind = item->kind;
    if (kind->value == VALUE_NAME)
        return read_name(context, node, item->name);
    if (kind->value == VALUE_FILE) {
        TRY(has_text(node) || REFUSE(context, "expected a file, such as %s", kind->example));
        return value_parse_path(context, node_text(node), reader->folder,
                                reader->path->files[item->file]);
    }
    item->lengths[1] = 0;
    if (kind->value == VALUE_LENGTH || node_text(node))
        return read_length(context, kind, node_text(node), &item->lengths[0]);
    TRY(node_length(node) == 2 || REFUSE(context, "expected a diameter, or [height, width]"));
    for (int axis = 0; axis < 2; axis++)
        TRY(read_length(context, kind, node_text(node_item(reader->document, node, axis)),
                        &item->lengths[axis]));
    return true;
}

static PathItem *add_item(const Reader *reader, const ElementKind *kind, const yaml_node_t *node,
                          int split, int arm) {
    LightPath *path = reader->path;
    TRY(path->count < MAX_PATH_ITEMS ||
        REFUSE(reader->context, "the limit is %d elements", MAX_PATH_ITEMS));
    TRY(kind->value != VALUE_FILE || path->file_count < MAX_PATH_FILES ||
        REFUSE(reader->context, "the limit is %d plates", MAX_PATH_FILES));
    path->items[path->count] = (PathItem){.kind = kind,
                                          .file = path->file_count,
                                          .split = split,
                                          .arm = arm,
                                          .line = node_line(node)};
    path->file_count += kind->value == VALUE_FILE;
    return &path->items[path->count++];
}

// Two masks, or two arms of one split.
static bool check_name_is_new(Context *context, const LightPath *path, const PathItem *item) {
    for (const PathItem *other = path->items; *item->name && other < path->items + path->count;
         other++)
        if (other != item && other->kind == item->kind &&
            strcasecmp(other->name, item->name) == 0 &&
            (item->kind->value == VALUE_NAME || other->split == item->split))
            return REFUSE(context, "the name '%s' is given twice", item->name);
    return true;
}

static bool read_list(const Reader *reader, const yaml_node_t *list, int split, int arm);

static bool read_arms(const Reader *reader, const ElementKind *kind, const yaml_node_t *mapping) {
    Context *context = reader->context;
    const int split = reader->path->count;
    Entries arms = {};
    TRY(mapping->type != YAML_MAPPING_NODE ||
        node_add_entries(context, reader->document, mapping, &arms));
    TRY((arms.count >= 1 && arms.count <= MAX_TASKS) ||
        REFUSE(context, "split: expected 1 to %d arms, such as %s", MAX_TASKS, kind->example));
    for (int arm = 0; arm < arms.count; arm++) {
        *reader->place = arms.at[arm].name;
        PathItem *start = add_item(reader, kind, arms.at[arm].name, split, arm);
        TRY(start);
        TRY(read_name(context, arms.at[arm].name, start->name));
        TRY(check_name_is_new(context, reader->path, start));
        TRY(read_list(reader, arms.at[arm].value, split, arm));
    }
    return true;
}

static bool read_element(const Reader *reader, const yaml_node_t *node, int split, int arm) {
    Context *context = reader->context;
    const ElementKind *kind;
    Entries entries = {};
    *reader->place = node;
    TRY(node->type != YAML_MAPPING_NODE ||
        node_add_entries(context, reader->document, node, &entries));
    TRY(entries.count == 1 ||
        REFUSE(context, "an element is one key and its value, such as {gap: 30cm}"));
    TRY(find_kind(context, node_text(entries.at[0].name), &kind));
    if (kind->value == VALUE_ARMS) {
        TRY(split == NO_ELEMENT ||
            REFUSE(context, "a split cannot lie within another; give the outer one more arms"));
        return read_arms(reader, kind, entries.at[0].value);
    }
    PathItem *item = add_item(reader, kind, node, split, arm);
    TRY(item);
    TRY(read_value(reader, entries.at[0].value, item) || BLAME(context, "%s", kind->key));
    return check_name_is_new(context, reader->path, item);
}

static bool read_list(const Reader *reader, const yaml_node_t *list, int split, int arm) {
    TRY(node_length(list) >= (split == NO_ELEMENT) ||
        REFUSE(reader->context,
               "expected a list of elements, such as [{gap: 30cm}, {mask: a}, {gap: 30cm}]"));
    for (int i = 0; i < node_length(list); i++)
        TRY(read_element(reader, node_item(reader->document, list, i), split, arm));
    return true;
}

bool path_from_node(Context *context, yaml_document_t *document, const yaml_node_t *list,
                    const char *folder, LightPath *path, const yaml_node_t **place) {
    const Reader reader = {
        .context = context, .document = document, .folder = folder, .path = path, .place = place};
    path->count = path->file_count = 0;
    return read_list(&reader, list, NO_ELEMENT, NO_ARM);
}

static bool starts_arm(const PathItem *item) {
    return item->kind->value == VALUE_ARMS;
}

// The nth element of the top list, or of the arm that `start` begins; null if there is none.
static PathItem *nth_item(LightPath *path, const PathItem *start, const char *number) {
    char *end;
    long left = strtol(number, &end, 10);
    for (PathItem *item = path->items; *number && !*end && item < path->items + path->count;
         item++) {
        const bool listed =
            start ? item > start && item->split == start->split && item->arm == start->arm
                  : item->split == NO_ELEMENT || item->split == item - path->items;
        if (listed && left-- == 0)
            return item;
    }
    return nullptr;
}

// `middle` is the address without its first and last parts: an arm's name, and an index.
static PathItem *item_in_arm(LightPath *path, const PathItem *split, char *middle) {
    char *number = strrchr(middle, '.');
    TRY(number);
    *number++ = '\0';
    if (strncasecmp(middle, "split.", strlen("split.")) == 0)
        middle += strlen("split.");
    for (const PathItem *item = split; item < path->items + path->count; item++)
        if (starts_arm(item) && item->split == split->split && strcasecmp(item->name, middle) == 0)
            return nth_item(path, item, number);
    return nullptr;
}

bool path_set(Context *context, const char *address, const char *value, LightPath *path) {
    SCOPED_ARENA(scratch, context);
    char *first = arena_format(&scratch, "%s", address);
    TRY(first);
    TRY(path->count > 0 ||
        REFUSE(context,
               "this spec has layers, not a path; set optics.distance, or the whole path"));
    char *key = strrchr(first, '.'), *middle = strchr(first, '.');
    TRY(key ||
        REFUSE(
            context,
            "name an element by its index and its key, as in path.2.gap or path.6.digits.1.gap"));
    *key++ = *middle++ = '\0';
    PathItem *item = nth_item(path, nullptr, first);
    if (item && middle != key)
        item = starts_arm(item) ? item_in_arm(path, item, middle) : nullptr;
    TRY(item || REFUSE(context, "the path has no such element; they count from 0, as in path.2.gap "
                                "or path.6.digits.1.gap"));
    TRY((!starts_arm(item) && strcasecmp(key, item->kind->key) == 0) ||
        REFUSE(context, "that element is a %s", item->kind->key));
    Reader reader = {.context = context, .folder = ".", .path = path};
    yaml_node_t text = {
        .type = YAML_SCALAR_NODE,
        .data.scalar = {.value = (yaml_char_t *)value, .style = YAML_DOUBLE_QUOTED_SCALAR_STYLE}};
    const yaml_node_t *root = &text;
    if (item->kind->value == VALUE_SIZE && *value == '[') {
        TRY(reader.document = document_load(
                &scratch, (Bytes){.data = (const unsigned char *)value, .size = strlen(value)},
                "value"));
        root = yaml_document_get_root_node(reader.document);
    }
    item->line = 0;
    TRY(read_value(&reader, root, item));
    return check_name_is_new(context, path, item);
}

static int write_item(FILE *stream, const LightPath *path, const PathItem *item) {
    char text[2][32];
    int length = fprintf(stream, "{%s: ", item->kind->key);
    if (item->kind->value == VALUE_NAME || item->kind->value == VALUE_FILE)
        length += value_write_text(
            stream, item->kind->value == VALUE_NAME ? item->name : path->files[item->file]);
    else if (item->lengths[1] != 0)
        length += fprintf(stream, "[%s, %s]", length_text(item->lengths[0], text[0]),
                          length_text(item->lengths[1], text[1]));
    else
        length += fprintf(stream, "%s", length_text(item->lengths[0], text[0]));
    return length + fprintf(stream, "}");
}

int path_write(FILE *stream, const LightPath *path) {
    const PathItem *end = path->items + path->count;
    int length = 0;
    if (path->count == 0)
        return fprintf(stream, "none");
    for (const PathItem *item = path->items; item < end; item++) {
        if (item->split == NO_ELEMENT) {
            length = fprintf(stream, "\n  - ");
            length += write_item(stream, path, item);
        } else if (starts_arm(item)) {
            fputs(item->arm == 0 ? "\n  - split:\n      " : "\n      ", stream);
            value_write_text(stream, item->name);
            length = fprintf(stream, ": [");
        } else {
            length += fprintf(stream, "%s", starts_arm(item - 1) ? "" : ", ");
            length += write_item(stream, path, item);
        }
        if (item->split != NO_ELEMENT &&
            (item + 1 == end || item[1].split == NO_ELEMENT || starts_arm(item + 1)))
            length += fprintf(stream, "]");
    }
    return length;
}
