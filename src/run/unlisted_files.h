// Runs of format 1 have no list of optonn's own files, so those are told by their content.
#ifndef ONN_RUN_UNLISTED_FILES_H
#define ONN_RUN_UNLISTED_FILES_H

#include "formats/json.h"

// Names within the folder, of which some may not exist.
[[nodiscard]] json_t *unlisted_files(Arena *arena, const char *folder);

#endif
