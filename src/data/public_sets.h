// MNIST and Fashion-MNIST: where they are stored, and fetching them.
#ifndef ONN_DATA_PUBLIC_SETS_H
#define ONN_DATA_PUBLIC_SETS_H

#include "formats/json.h"

bool public_set_is_known(const char *name);

// The folder that holds a known set.
[[nodiscard]] const char *public_set_find(Arena *arena, const char *name);

// `mirror` replaces the usual servers, and `folder` the user's cache; either may be nullptr. The
// folder appears whole or not at all.
[[nodiscard]] json_t *public_set_fetch(Arena *arena, const char *name, const char *mirror,
                                       const char *folder);

#endif
