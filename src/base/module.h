// Parts that are built only where their libraries are found, and loaded only when asked for.
#ifndef ONN_BASE_MODULE_H
#define ONN_BASE_MODULE_H

#include "base/context.h"

// The table of functions in liboptonn-<name>.so, which lies beside the library or on its path.
[[nodiscard]] const void *module_load(Context *context, const char *name, const char *needs);

#endif
