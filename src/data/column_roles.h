// Telling a table's label and row numbers by their names and content, where nobody has said.
#ifndef ONN_DATA_COLUMN_ROLES_H
#define ONN_DATA_COLUMN_ROLES_H

#include "data/column_names.h"
#include "data/survey.h"

enum { NO_COLUMN = -1 };

typedef struct {
    int label;
    int count, *inputs;
    bool named_as_pixels;
} Columns;

static inline const char *column_name(const Table *table, int column) {
    return table->names ? table->names[column] : "";
}

// Takes the label from among `columns->inputs`, unless the table plainly has none.
[[nodiscard]] bool find_label(Arena *arena, const Cells *cells, const DataRequest *request,
                              Columns *columns);

// Whether a column holds row numbers, or names that tell rows apart.
[[nodiscard]] bool find_identity(Arena *arena, const Cells *cells, const DataRequest *request,
                                 int column, bool *identifies);

#endif
