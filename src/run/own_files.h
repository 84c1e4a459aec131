// Which pictures, report figures and sweeps in a run folder are optonn's to replace. A hidden list
// has their names and checksums, so a file that was added or edited since is the user's.
// The caller holds the folder's lock for writing.
#ifndef ONN_RUN_OWN_FILES_H
#define ONN_RUN_OWN_FILES_H

#include "base/files.h"

typedef enum { USERS_FILE_REFUSES, USERS_FILE_STAYS } Clash;

// Makes `places`, which name files or flat folders, the same in `folder` as in `draft`, apart from
// the user's files. Without a draft it only removes. The draft stays, so this can be repeated.
[[nodiscard]] bool own_files_replace(Context *context, const char *folder, const char *draft,
                                     const char *const *places, Clash clash);

// Lists files that have just been written, by their names within `folder`.
[[nodiscard]] bool own_files_add(Context *context, const char *folder, const char *const *names);

// Removes the list itself.
void own_files_forget(const char *folder);

#endif
