// A run that overwrites another is trained in a hidden folder within it. One rename then marks it
// as whole, and from there on any command can finish moving it into place.
#ifndef ONN_RUN_REPLACEMENT_H
#define ONN_RUN_REPLACEMENT_H

#include "base/arena.h"

// Where the new run is trained.
extern const char REPLACEMENT_FOLDER[];

[[nodiscard]] bool replacement_commit(Context *context, const char *folder);

bool replacement_is_pending(const char *folder);
// Does nothing unless one is pending.
[[nodiscard]] bool replacement_finish(Context *context, const char *folder);

#endif
