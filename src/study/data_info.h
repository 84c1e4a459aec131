// What was understood of a data set.
#ifndef ONN_STUDY_DATA_INFO_H
#define ONN_STUDY_DATA_INFO_H

#include "formats/json.h"

[[nodiscard]] json_t *data_info(Arena *arena, const char *name);

#endif
