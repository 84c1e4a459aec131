// What each column of a table is: the label, an input, or neither.
#ifndef ONN_DATA_COLUMNS_H
#define ONN_DATA_COLUMNS_H

#include "data/column_roles.h"

// Follows the request's keys and earlier columns. Decides the rest only where one reading is
// plausible, and otherwise names the key to set.
[[nodiscard]] bool columns_choose(Arena *arena, const Cells *cells, const DataRequest *request,
                                  Columns *columns);

// What a later request needs to find the same columns in another table: `width`, `label` and
// `inputs` by place, and `label_name` and `names` if there is a header.
[[nodiscard]] json_t *columns_describe(Arena *arena, const Table *table, const Columns *columns);
bool columns_are_sound(const json_t *description);
// The words of an input column, which each become an input of 0 or 1; JSON's null for numbers.
json_t *column_levels(const json_t *description, int input);
void column_set_levels(json_t *description, int input, json_t *levels);

#endif
