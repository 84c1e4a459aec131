// Folders that are filled out of sight, and then appear whole.
#ifndef ONN_BASE_DRAFTS_H
#define ONN_BASE_DRAFTS_H

#include "base/files.h"

// Removes what killed processes left under the names that `path_partial` gives.
void partials_remove(Context *context, const char *folder, const char *purpose);

// A new folder of such a name, which is removed with the arena.
[[nodiscard]] char *folder_scratch(Arena *arena, const char *parent, const char *purpose);
// A scratch folder from which `folder_publish` can reach `path`.
[[nodiscard]] char *folder_draft(Arena *arena, const char *path);
// Moves a draft to `path`, which must be missing, or hold only hidden files.
[[nodiscard]] bool folder_publish(Context *context, const char *draft, const char *path);
// Refuses at once a `path` that `folder_publish` would.
[[nodiscard]] bool folder_check_free(Context *context, const char *path);
// With all that it holds. Only for folders that optonn made for itself.
void folder_remove(const char *path);

#endif
