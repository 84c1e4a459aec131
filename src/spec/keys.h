// The one table of spec keys. Parsing, defaults, overrides, `init` and the reference come from it.
#ifndef ONN_SPEC_KEYS_H
#define ONN_SPEC_KEYS_H

#include "spec/spec.h"

typedef enum {
    KIND_INTEGER,
    KIND_NUMBER,
    KIND_LENGTH,
    KIND_CHOICE,
    KIND_FLAG,
    KIND_NAME,
    KIND_COLUMN,
    KIND_COLUMNS,
    KIND_DATA,
    KIND_PATH, // or "none"
    KIND_GRID,
    KIND_LENGTHS,
    KIND_REGIONS,
    KIND_RESPONSE,
    KIND_LIGHT_PATH,
} KeyKind;

enum {
    FOR_DIFFRACTIVE = 1 << FAMILY_DIFFRACTIVE,
    FOR_MESH = 1 << FAMILY_MESH,
    FOR_ALL = (1 << FAMILY_COUNT) - 1,
    ADJUSTABLE = 1 << FAMILY_COUNT, // may be changed when scoring a trained run
    OF_READOUT = ADJUSTABLE << 1, // acts on the readings, so the light need not be simulated again
    OF_EXPORT = ADJUSTABLE << 2,  // changes only the files that `export` writes
    OF_LAYERS = ADJUSTABLE << 4,  // part of the shorthand that a path replaces
    RANDOM = ADJUSTABLE << 3,     // a number that, unless zero, makes draws differ
};

typedef struct {
    const char *path; // "section.name", or a bare name
    int flags;
    KeyKind kind;
    size_t offset;        // in the Spec, or in one item of the section's list
    const char *fallback; // as YAML; nullptr if the key is required
    double low, high;
    const char *const *choices;
    const char *help;
} Key;

// A section that is a list of mappings.
typedef struct {
    const char *name;
    int flags;
    size_t count_offset, offset, item_size;
    int most;
    const char *example;
} ListSection;

extern const Key KEYS[];
extern const int KEY_COUNT;
extern const char *const FAMILY_NAMES[];

static inline bool key_applies(const Key *key, Family family) {
    return key->flags & (1 << family);
}

static inline bool key_is_used(const Key *key, const Spec *spec) {
    return key_applies(key, spec->family) && !(key->flags & OF_LAYERS && spec->path.count > 0);
}

Effect key_effect(const Key *key);
// Zero for a bare name.
int key_section_length(const Key *key);
bool key_is_in(const Key *key, const char *section);
// nullptr unless the key belongs to the items of a list.
const ListSection *key_list(const Key *key, Family family);
const ListSection *list_section(const char *name, Family family);
// `item` matters only for keys of a list.
void *key_field(const Key *key, const Spec *spec, int item);
int *list_count(const ListSection *list, const Spec *spec);

const Key *key_find(const char *path, Family family);
// Refuses `path`, and names the nearest valid key.
void key_refuse_unknown(Context *context, const char *path, Family family);

#endif
