// Reads a spec, and applies single overrides to one.
#include "formats/quantity.h"
#include "spec/path_syntax.h"
#include "spec/paths.h"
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
    char *written_in; // takes that key, which only a whole spec can have
    bool overrides;   // the text is one override, so its lines mean nothing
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

// `*place` may become a node within it.
static bool take_value(const Reader *reader, const Key *key, const yaml_node_t **place,
                       void *field) {
    const yaml_node_t *node = *place;
    if (key->kind == KIND_LIGHT_PATH && !node_text(node))
        return path_from_node(reader->context, reader->document, node, reader->folder, field,
                              place);
    if (node_is_null(node) && key->fallback)
        return value_from_text(reader->context, key, key->fallback, ".", field);
    // In format 1, a task or a file could be called null without quotes.
    if (node_is_null(node) && reader->spec->format != 1)
        return REFUSE(reader->context, "it has no default for null to stand for; give a value");
    return value_from_node(reader->context, key, reader->document, node, reader->folder, field);
}

static bool read_value(const Reader *reader, const Key *key, int item, const yaml_node_t *node) {
    TRY(check_adjustable(reader, key->flags, key->path));
    reader->spec->lines[key - KEYS] = reader->overrides ? -1 : node_line(node);
    return take_value(reader, key, &node, key_field(key, reader->spec, item)) ||
           (!reader->overrides &&
            (BLAME(reader->context, "%s", key->path) || blame_node(reader, node)));
}

static bool read_entry(const Reader *reader, const char *path, int item, const yaml_node_t *name,
                       const yaml_node_t *value, bool *seen);

static bool list_entries(const Reader *reader, const yaml_node_t *mapping, Entries *entries) {
    entries->count = 0;
    return node_add_entries(reader->context, reader->document, mapping, entries) ||
           blame_node(reader, mapping);
}

static bool reset_section(const Reader *reader, const char *section, const yaml_node_t *null) {
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (key_applies(key, reader->spec->family) && key_is_in(key, section))
            TRY(read_value(reader, key, 0, null));
    return true;
}

// `seen` marks the keys read so far, to catch one that is given twice.
static bool read_mapping(const Reader *reader, const char *section, int item,
                         const yaml_node_t *node, bool *seen) {
    if (node_is_null(node) && reader->overrides && item < 0)
        return reset_section(reader, section, node);
    if (node_is_null(node) || (node_text(node) && !*node_text(node)))
        return true;
    if (node->type != YAML_MAPPING_NODE)
        return REFUSE_AT(reader, node, "%s must be a mapping of 'key: value' pairs",
                         *section ? section : "a spec");
    Entries entries;
    TRY(list_entries(reader, node, &entries));
    for (int i = 0; i < entries.count; i++) {
        const yaml_node_t *name = entries.at[i].name;
        char path[2 * NAME_SIZE];
        snprintf(path, sizeof path, "%s%s%s", section, *section ? "." : "",
                 node_text(name) ? node_text(name) : "?");
        TRY(read_entry(reader, path, item, name, entries.at[i].value, seen));
    }
    return true;
}

static bool is_required(const ListSection *list, Family family) {
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (key_applies(key, family) && key_list(key, family) == list && !key->fallback)
            return true;
    return false;
}

static bool read_list(const Reader *reader, const ListSection *list, const yaml_node_t *node) {
    Spec *spec = reader->spec;
    const int count = node_length(node);
    TRY(check_adjustable(reader, 0, list->name));
    if (!reader->overrides && *list_count(list, spec) > 0)
        return REFUSE_AT(reader, node, "%s is given twice", list->name);
    if (node_is_null(node) && !is_required(list, spec->family)) {
        *list_count(list, spec) = 0;
        return true;
    }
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

// An entry at the top that is there only for aliases to use.
static bool holds_anchors(const Reader *reader, const char *path, const yaml_node_t *value) {
    return !reader->overrides && (strncasecmp(path, "x-", 2) == 0 ||
                                  (!strchr(path + 1, '.') && value->type == YAML_MAPPING_NODE &&
                                   node_is_aliased(reader->document, value)));
}

static bool read_written_in(const Reader *reader, const yaml_node_t *value) {
    const char *folder = node_text(value);
    return (folder && *folder == '/' &&
            snprintf(reader->written_in, PATH_MAX, "%s", folder) < PATH_MAX) ||
           node_is_null(value) ||
           REFUSE_AT(reader, value, "%s must be the absolute path of a folder", WRITTEN_IN);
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
    if (reader->written_in && strcasecmp(path, WRITTEN_IN) == 0)
        return read_written_in(reader, value);
    if (!key && holds_anchors(reader, path, value))
        return true;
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
    Entries entries;
    TRY(list_entries(reader, root, &entries));
    for (int i = 0; i < entries.count; i++) {
        const char *name = node_text(entries.at[i].name);
        if (name && strcasecmp(name, path) == 0)
            return read_value(reader, key_find(path, FAMILY_DIFFRACTIVE), 0, entries.at[i].value);
    }
    return true;
}

// A path that is set later takes the place of a file's layers.
static bool check_path_or_layers(Context *context, const Spec *spec) {
    for (const Key *key = KEYS; spec->path.count > 0 && key < KEYS + KEY_COUNT; key++) {
        const int line = key->flags & OF_LAYERS ? spec->lines[key - KEYS] : 0;
        if (line < 0 || (line > 0 && !spec_was_set(spec, "path")))
            return REFUSE_KEY(context, spec, key->path,
                              "a path is given too; layers and optics.distance are shorthand for "
                              "one, so keep only one of them");
    }
    return true;
}

bool spec_require_tasks(Context *context, const Spec *spec) {
    return spec->task_count > 0 ||
           REFUSE(context, "%s: the key 'tasks' is required, such as tasks: %s", spec->source,
                  list_section("tasks", spec->family)->example);
}

static bool check_whole(Context *context, const Spec *spec) {
    TRY(check_path_or_layers(context, spec));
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

static bool parse(Context *context, Bytes text, const char *source, const char *folder, Spec *spec,
                  char *written_in) {
    SCOPED_ARENA(scratch, context);
    memset(spec, 0, sizeof *spec);
    snprintf(spec->source, sizeof spec->source, "%s", source);
    *written_in = '\0';
    const Reader reader = {.context = context,
                           .spec = spec,
                           .document = document_load(&scratch, text, source),
                           .folder = folder,
                           .written_in = written_in};
    TRY(reader.document);
    const yaml_node_t *root = yaml_document_get_root_node(reader.document);
    if (!root || root->type != YAML_MAPPING_NODE)
        return REFUSE(context, "%s: not a spec; `optonn init` prints one to start from", source);
    spec->format = SPEC_FORMAT;
    TRY(read_first(&reader, root, "format"));
    TRY(check_whole(context, spec));
    TRY(read_first(&reader, root, "model"));
    const int format = spec->format;
    TRY(apply_defaults(context, spec, nullptr, 0));
    spec->format = format;
    bool seen[MAX_KEYS] = {};
    TRY(read_mapping(&reader, "", -1, root, seen));
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (key_applies(key, spec->family) && !key->fallback && !key_list(key, spec->family) &&
            !spec->lines[key - KEYS])
            return REFUSE(context, "%s: the key '%s' is required, such as %s: %s", source,
                          key->path, key->path, key->choices[0]);
    TRY(spec->family == FAMILY_DIFFRACTIVE || spec_require_tasks(context, spec));
    return check_whole(context, spec);
}

bool spec_parse(Context *context, Bytes text, const char *source, const char *folder, Spec *spec) {
    char written_in[PATH_MAX];
    TRY(parse(context, text, source, folder, spec, written_in));
    spec_follow_move(context, spec, written_in, folder);
    return true;
}

bool spec_read_as_written(Context *context, const char *path, Spec *written, Spec *spec) {
    SCOPED_ARENA(scratch, context);
    Bytes text;
    char *copy = arena_format(&scratch, "%s", path), written_in[PATH_MAX];
    TRY(copy);
    TRY(file_read(&scratch, path, LARGEST_SPEC, &text));
    const char *folder = dirname(copy);
    TRY(parse(context, text, path, folder, spec, written_in));
    if (written)
        *written = *spec;
    spec_follow_move(context, spec, written_in, folder);
    return true;
}

bool spec_read(Context *context, const char *path, Spec *spec) {
    return spec_read_as_written(context, path, nullptr, spec);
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
    if (family == FAMILY_DIFFRACTIVE && strncasecmp(typed_path, "path.", strlen("path.")) == 0) {
        reader->spec->lines[key_find("path", family) - KEYS] = -1;
        return path_set(context, typed_path + strlen("path."), value, &reader->spec->path);
    }
    char *path = arena_format(&scratch, "%s", typed_path);
    int item = -1;
    TRY(path);
    TRY(take_item(context, reader->spec, path, &item));
    const Key *key = key_find(path, family);
    const bool plain_text =
        key && (key->kind == KIND_DATA || key->kind == KIND_PATH || key->kind == KIND_NAME ||
                key->kind == KIND_COLUMN || (key->kind == KIND_RESPONSE && *value != '['));
    const yaml_node_t text = {.type = YAML_SCALAR_NODE,
                              .data.scalar = {.value = (yaml_char_t *)value,
                                              .style = key && !key->fallback
                                                           ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
                                                           : YAML_PLAIN_SCALAR_STYLE}};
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
