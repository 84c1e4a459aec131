// The specs that `optonn init` prints, compiled in from examples/.
#ifndef ONN_API_EXAMPLES_H
#define ONN_API_EXAMPLES_H

#include "base/context.h"

typedef struct {
    const char *name, *text;
} Example;

// A null name gives the default.
[[nodiscard]] const Example *example_find(Context *context, const char *name);

#endif
