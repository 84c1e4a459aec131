#include "spec/keys.h"

#include "base/numeric.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const ListSection LISTS[] = {
    {"tasks", FOR_ALL, offsetof(Spec, task_count), offsetof(Spec, tasks), sizeof(TaskSpec),
     MAX_TASKS, "[{name: digits, data: mnist}]"},
    {"layers", FOR_MESH, offsetof(Spec, mesh_layer_count), offsetof(Spec, mesh_layers),
     sizeof(MeshLayerSpec), MAX_LAYERS, "[{outputs: 64, block: 8}, {outputs: 10, block: 10}]"},
};

int key_section_length(const Key *key) {
    const char *dot = strchr(key->path, '.');
    return dot ? (int)(dot - key->path) : 0;
}

bool key_is_in(const Key *key, const char *section) {
    const size_t length = (size_t)key_section_length(key);
    return length > 0 && length == strlen(section) && strncasecmp(key->path, section, length) == 0;
}

const ListSection *key_list(const Key *key, Family family) {
    for (const ListSection *list = LISTS; list < LISTS + COUNT_OF(LISTS); list++)
        if (list->flags & (1 << family) && key_is_in(key, list->name))
            return list;
    return nullptr;
}

const ListSection *list_section(const char *name, Family family) {
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (key_is_in(key, name))
            return key_list(key, family);
    return nullptr;
}

void *key_field(const Key *key, const Spec *spec, int item) {
    const ListSection *list = key_list(key, spec->family);
    return (char *)spec + key->offset + (list ? list->offset + item * list->item_size : 0);
}

int *list_count(const ListSection *list, const Spec *spec) {
    return (int *)((char *)spec + list->count_offset);
}

const Key *key_find(const char *path, Family family) {
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (key_applies(key, family) && strcasecmp(key->path, path) == 0)
            return key;
    return nullptr;
}

static int edit_distance(const char *typed, const char *name, int length) {
    int row[NAME_SIZE];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; typed[i] && i < NAME_SIZE; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int replaced = diagonal + (tolower((unsigned char)typed[i]) != name[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, 1 + MIN(row[j], row[j - 1]));
        }
    }
    return row[length];
}

void key_refuse_unknown(Context *context, const char *path, Family family) {
    const char *dot = strrchr(path, '.'), *last_part = dot ? dot + 1 : path, *nearest = "";
    int best = INT_MAX, nearest_length = 0;
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++) {
        if (!key_applies(key, family))
            continue;
        const int length = (int)strlen(key->path), section = key_section_length(key);
        const char *name = key->path + section + (section > 0);
        // A misspelt key, the right name in the wrong section, or a misspelt section.
        const int distances[] = {2 * edit_distance(path, key->path, length),
                                 2 * edit_distance(last_part, name, (int)strlen(name)) + 3,
                                 !dot && section ? 2 * edit_distance(path, key->path, section)
                                                 : INT_MAX};
        for (int i = 0; i < COUNT_OF(distances); i++)
            if (distances[i] < best) {
                best = distances[i];
                nearest = key->path;
                nearest_length = i == 2 ? section : length;
            }
    }
    context_set_error(context, STATUS_BAD_INPUT,
                      "unknown key '%.80s' for a %s model; did you mean '%.*s'?", path,
                      FAMILY_NAMES[family], nearest_length, nearest);
}

void spec_blame(Context *context, const Spec *spec, const char *key) {
    const Key *found = key_find(key, spec->family);
    const int line = found ? spec->lines[found - KEYS] : 0;
    if (line > 0)
        context_prefix_error(context, "%s:%d: %s", spec->source, line, key);
    else
        context_prefix_error(context, "%s: %s%s", spec->source, key, line ? " (as set)" : "");
}

bool spec_was_set(const Spec *spec, const char *key) {
    return spec->lines[key_find(key, spec->family) - KEYS] < 0;
}

Effect key_effect(const Key *key) {
    if (!(key->flags & ADJUSTABLE))
        return EFFECT_TRAINING;
    return key->flags & OF_EXPORT ? EFFECT_EXPORT
                                  : (key->flags & OF_READOUT ? EFFECT_READOUT : EFFECT_OPTICS);
}

bool spec_is_random(const Spec *spec, Effect effect) {
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (key->flags & RANDOM && key_effect(key) == effect &&
            *(const double *)key_field(key, spec, 0) != 0)
            return true;
    return false;
}

bool spec_find_task(Context *context, const Spec *spec, const char *name, int *task) {
    char names[MAX_TASKS * (NAME_SIZE + 2)] = "";
    size_t length = 0;
    for (*task = 0; *task < spec->task_count; ++*task) {
        if (strcasecmp(name, spec->tasks[*task].name) == 0)
            return true;
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", *task ? ", " : "",
                                   spec->tasks[*task].name);
    }
    return REFUSE(context, "there is no task '%.80s'; the tasks are: %s", name, names);
}
