// What was understood of a data set.
#ifndef ONN_STUDY_DATA_INFO_H
#define ONN_STUDY_DATA_INFO_H

#include "data/reading.h"
#include "formats/json.h"

[[nodiscard]] json_t *data_info(Arena *arena, const char *name, const Reading *reading);

#endif
