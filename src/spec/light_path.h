// The `path` of a spec: its elements as they were written, with each split laid out flat.
#ifndef ONN_SPEC_LIGHT_PATH_H
#define ONN_SPEC_LIGHT_PATH_H

#include "base/limits.h"
#include "elements/bench.h"

#include <limits.h>

enum { MAX_PATH_ITEMS = 512, MAX_PATH_FILES = 16 };

typedef struct {
    const ElementKind *kind;
    double lengths[2];
    char name[NAME_SIZE];
    int file;       // among the path's
    int split, arm; // as in an Element
    int line;       // of the spec; zero if it was set later
} PathItem;

typedef struct {
    int count, file_count;
    PathItem items[MAX_PATH_ITEMS];
    char files[MAX_PATH_FILES][PATH_MAX];
} LightPath;

#endif
