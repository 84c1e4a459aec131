// Reads a spec, and applies single overrides to one.
#include "spec/quantity.h"
#include "spec/values.h"

#include <libgen.h>
#include <string.h>
#include <strings.h>

constexpr double LARGEST_SPEC = 1e6;

typedef struct {
    Context *context;
    Spec *spec;
    yaml_document_t *document;
    const char *folder;
    bool overrides; // the text is one override, so its lines mean nothing
    bool trained;
} Reader;

static bool blame_node(const Reader *reader, const yaml_node_t *node) {
    return reader->overrides
               ? false
               : BLAME(reader->context, "%s:%d", reader->spec->source, node_line(node));
}

#define REFUSE_AT(reader, node, ...)                                                               \
    (REFUSE((reader)->context, __VA_ARGS__) || blame_node(reader, node))

// Fills in the keys outside lists, or those of one item of `list`.
static bool apply_defaults(Context *context, Spec *spec, const ListSection *list, int item) {
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (key_applies(key, spec->family) && key->fallback && key_list(key, spec->family) == list)
            TRY(value_from_text(context, key, key->fallback, ".", key_field(key, spec, item)));
    return true;
}

static bool check_adjustable(const Reader *reader, int flags, const char *path) {
    return !reader->trained || flags & ADJUSTABLE ||
           REFUSE(reader->context, "%s was fixed by training; train again to change it", path);
}

static bool read_value(const Reader *reader, const Key *key, int item, const yaml_node_t *node) {
    TRY(check_adjustable(reader, key->flags, key->path));
    reader->spec->lines[key - KEYS] = reader->overrides ? -1 : node_line(node);
    return value_from_node(reader->context, key, reader->document, node, reader->folder,
                           key_field(key, reader->spec, item)) ||
           (!reader->overrides &&
            (BLAME(reader->context, "%s", key->path) || blame_node(reader, node)));
}

static bool read_entry(const Reader *reader, const char *path, int item, const yaml_node_t *name,
                       const yaml_node_t *value, bool *seen);

// `seen` marks the keys read so far, to catch one that is given twice.
static bool read_mapping(const Reader *reader, const char *section, int item,
                         const yaml_node_t *node, bool *seen) {
    if (node_text(node) && !*node_text(node))
        return true;
    if (node->type != YAML_MAPPING_NODE)
        return REFUSE_AT(reader, node, "%s must be a mapping of 'key: value' pairs",
                         *section ? section : "a spec");
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = yaml_document_get_node(reader->document, pair->key);
        char path[2 * NAME_SIZE];
        snprintf(path, sizeof path, "%s%s%s", section, *section ? "." : "",
                 node_text(name) ? node_text(name) : "?");
        TRY(read_entry(reader, path, item, name,
                       yaml_document_get_node(reader->document, pair->value), seen));
    }
    return true;
}

static bool read_list(const Reader *reader, const ListSection *list, const yaml_node_t *node) {
    Spec *spec = reader->spec;
    const int count = node_length(node);
    TRY(check_adjustable(reader, 0, list->name));
    if (!reader->overrides && *list_count(list, spec) > 0)
        return REFUSE_AT(reader, node, "%s is given twice", list->name);
    if (count < 1 || count > list->most)
        return REFUSE_AT(reader, node, "%s must be a list of 1 to %d items, such as %s", list->name,
                         list->most, list->example);
    *list_count(list, spec) = count;
    for (int item = 0; item < count; item++) {
        const yaml_node_t *mapping = node_item(reader->document, node, item);
        bool seen[MAX_KEYS] = {};
        TRY(apply_defaults(reader->context, spec, list, item));
        TRY(read_mapping(reader, list->name, item, mapping, seen));
        for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
            if (key_applies(key, spec->family) && key_list(key, spec->family) == list &&
                !key->fallback && !seen[key - KEYS])
                return REFUSE_AT(reader, mapping, "this item lacks the key %s", key->path);
    }
    return true;
}

static bool is_section(const char *path, Family family) {
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (key_applies(key, family) && key_is_in(key, path))
            return true;
    return false;
}

// `item` is negative outside a list.
static bool read_entry(const Reader *reader, const char *path, int item, const yaml_node_t *name,
                       const yaml_node_t *value, bool *seen) {
    const Family family = reader->spec->family;
    const Key *key = key_find(path, family);
    if (list_section(path, family))
        return read_list(reader, list_section(path, family), value);
    if (is_section(path, family))
        return read_mapping(reader, path, -1, value, seen);
    if (!key) {
        key_refuse_unknown(reader->context, path, family);
        return blame_node(reader, name);
    }
    const ListSection *list = key_list(key, family);
    if (list && item < 0)
        return REFUSE_AT(reader, name, "say which item of %s is meant, as in %s.<name or index>%s",
                         list->name, list->name, key->path + key_section_length(key));
    if (seen[key - KEYS])
        return REFUSE_AT(reader, name, "%s is given twice", key->path);
    seen[key - KEYS] = true;
    return read_value(reader, key, item, value);
}

// The format and the model decide what the other keys mean.
static bool read_first(const Reader *reader, const yaml_node_t *root, const char *path) {
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++) {
        const char *name = node_text(yaml_document_get_node(reader->document, pair->key));
        if (name && strcasecmp(name, path) == 0)
            return read_value(reader, key_find(path, FAMILY_DIFFRACTIVE), 0,
                              yaml_document_get_node(reader->document, pair->value));
    }
    return true;
}

static bool check_whole(Context *context, const Spec *spec) {
    if (spec->format > SPEC_FORMAT)
        return REFUSE_KEY(context, spec, "format", "format %d needs a newer optonn", spec->format);
    for (int task = 0; task < spec->task_count; task++) {
        const char *name = spec->tasks[task].name;
        if (strcasecmp(name, "shared") == 0)
            return REFUSE_KEY(context, spec, "tasks.name",
                              "'shared' names the shared masks; "
                              "give the task another name");
        for (int other = 0; other < task; other++)
            if (strcasecmp(name, spec->tasks[other].name) == 0)
                return REFUSE_KEY(context, spec, "tasks.name", "two tasks are named '%s'", name);
    }
    return true;
}

bool spec_parse(Context *context, Bytes text, const char *source, const char *folder, Spec *spec) {
    SCOPED_ARENA(scratch, context);
    memset(spec, 0, sizeof *spec);
    snprintf(spec->source, sizeof spec->source, "%s", source);
    const Reader reader = {context, spec, document_load(&scratch, text, source), .folder = folder};
    TRY(reader.document);
    const yaml_node_t *root = yaml_document_get_root_node(reader.document);
    if (!root || root->type != YAML_MAPPING_NODE)
        return REFUSE(context, "%s: not a spec; `optonn init` prints one to start from", source);
    TRY(read_first(&reader, root, "format") && check_whole(context, spec));
    TRY(read_first(&reader, root, "model") && apply_defaults(context, spec, nullptr, 0));
    bool seen[MAX_KEYS] = {};
    TRY(read_mapping(&reader, "", -1, root, seen));
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++) {
        const ListSection *list = key_list(key, spec->family);
        if (key_applies(key, spec->family) && !key->fallback && !spec->lines[key - KEYS])
            return REFUSE(context, "%s: the key '%s' is required, such as %s: %s", source,
                          list ? list->name : key->path, list ? list->name : key->path,
                          list ? list->example : key->choices[0]);
    }
    return check_whole(context, spec);
}

bool spec_read(Context *context, const char *path, Spec *spec) {
    SCOPED_ARENA(scratch, context);
    Bytes text;
    char *copy = arena_format(&scratch, "%s", path);
    TRY(copy && file_read(&scratch, path, LARGEST_SPEC, &text));
    return spec_parse(context, text, path, dirname(copy), spec);
}

// Turns "list.item.name" into "list.name" and the item's index.
static bool take_item(Context *context, const Spec *spec, char *path, int *item) {
    char *first = strchr(path, '.'), *last = strrchr(path, '.');
    if (first == last)
        return true;
    *first = '\0';
    const ListSection *list = list_section(path, spec->family);
    *first = '.';
    if (!list)
        return true;
    *last = '\0';
    const char *name = first + 1;
    double index;
    if (list->offset != offsetof(Spec, tasks) || !spec_find_task(context, spec, name, item)) {
        if (!*name || strspn(name, "0123456789") != strlen(name))
            return list->offset != offsetof(Spec, tasks) &&
                   REFUSE(context, "items of %s are named by their index, from 0", list->name);
        if (!number_parse(context, name, &index) || index >= *list_count(list, spec))
            return REFUSE(context, "%s has no item %s", list->name, name);
        *item = (int)index;
    }
    memmove(first + 1, last + 1, strlen(last + 1) + 1);
    return true;
}

Effect spec_key_effect(const Spec *spec, const char *key) {
    Context unused = {};
    char path[4 * NAME_SIZE];
    int item;
    snprintf(path, sizeof path, "%s", key);
    const Key *found =
        take_item(&unused, spec, path, &item) ? key_find(path, spec->family) : nullptr;
    return found ? key_effect(found) : EFFECT_OPTICS;
}

static bool apply_override(Reader *reader, const char *typed_path, const char *value) {
    Context *context = reader->context;
    SCOPED_ARENA(scratch, context);
    const Family family = reader->spec->family;
    char *path = arena_format(&scratch, "%s", typed_path);
    int item = -1;
    TRY(path && take_item(context, reader->spec, path, &item));
    const Key *key = key_find(path, family);
    const bool plain_text =
        key && (key->kind == KIND_DATA || key->kind == KIND_PATH || key->kind == KIND_NAME ||
                key->kind == KIND_COLUMN || (key->kind == KIND_RESPONSE && *value != '['));
    yaml_node_t text = {YAML_SCALAR_NODE, .data.scalar.value = (yaml_char_t *)value};
    const yaml_node_t *root = nullptr;
    if (!plain_text) {
        const Bytes bytes = {(const unsigned char *)value, strlen(value)};
        TRY(reader->document = document_load(&scratch, bytes, "value"));
        root = yaml_document_get_root_node(reader->document);
    }
    bool seen[MAX_KEYS] = {};
    TRY(read_entry(reader, path, item, &text, root ? root : &text, seen));
    if (reader->spec->family != family)
        return REFUSE(context, "the other keys depend on the model; change it in the spec");
    return check_whole(context, reader->spec);
}

bool spec_set(Context *context, Spec *spec, const char *key, const char *value, bool trained) {
    SCOPED_ARENA(scratch, context);
    Spec *changed = NEW(&scratch, Spec, 1);
    TRY(changed);
    *changed = *spec;
    Reader reader = {context, changed, .folder = ".", .overrides = true, .trained = trained};
    TRY(apply_override(&reader, key, value) || BLAME(context, "setting %.200s", key));
    *spec = *changed;
    return true;
}
