#include "formats/number_grid.h"

#include "formats/table.h"

#include <stdlib.h>

// Whether the columns from `first` on are headed 0, 1, 2... or 1, 2, 3... Without `heading`, the
// table's names are meant.
static bool columns_count_up(const Table *table, const TableRow *heading, int first) {
    double start = 0;
    for (int column = first; column < table->columns; column++) {
        const char *text = heading ? table_text(heading, column) : table->names[column];
        char *end;
        const double number = strtod(text, &end);
        start = column == first ? number : start;
        if (end == text || (start != 0 && start != 1) || number != start + column - first)
            return false;
    }
    return true;
}

static bool check_row_number(Context *context, const TableRow *row, int index, int *start) {
    double number;
    TRY(table_number(context, row, 0, &number));
    *start = index == 0 ? number == 1 : *start;
    if (number == *start + index)
        return true;
    context_set_error(context, STATUS_BAD_INPUT,
                      "the grid is a column too wide, and that column does not number the rows in "
                      "order: expected %d, not %g",
                      *start + index, number);
    return table_blame(context, row);
}

bool number_grid_read(Context *context, const char *path, const int size[2], double *values,
                      bool *numbered) {
    SCOPED_ARENA(scratch, context);
    Table table;
    TRY(table_read(&scratch, path, &table));
    TableRow *row = table_row_create(&scratch, &table);
    TRY(row);
    TRY(table_row_load(context, row, table.rows - 1)); // a footer is named by its line
    TRY(table_row_load(context, row, 0));
    *numbered = table.columns == size[1] + 1;
    const int first_column = *numbered;
    const int first_row =
        !table.names &&
        ((*numbered && !table_is_number(row, 0)) ||
         (table.rows == size[0] + 1 && columns_count_up(&table, row, first_column)));
    if ((table.names || first_row) &&
        !columns_count_up(&table, first_row ? row : nullptr, first_column) &&
        table.columns - first_column == size[1])
        return REFUSE(context, "%s: the header must number the columns in order, from 0 or 1",
                      path);
    if (table.rows - first_row != size[0] || table.columns - first_column != size[1])
        return REFUSE(context, "%s has %d rows and %d columns%s, but the panel has %d and %d", path,
                      table.rows - first_row, table.columns - first_column,
                      *numbered ? " beside their numbers" : "", size[0], size[1]);
    for (int index = 0, start = 0; index < size[0]; index++) {
        TRY(table_row_load(context, row, first_row + index));
        TRY(!*numbered || check_row_number(context, row, index, &start));
        for (int column = first_column; column < table.columns; column++)
            TRY(table_number(context, row, column, values++));
    }
    return true;
}

static bool write_grid(Context *, FILE *stream, const void *content) {
    const Array *greys = content;
    const uint16_t *grey = greys->data;
    fputs("Y/X", stream);
    for (int column = 0; column < greys->shape[1]; column++)
        fprintf(stream, ",%d", column);
    for (int row = 0; row < greys->shape[0]; row++) {
        fprintf(stream, "\r\n%d", row);
        for (int column = 0; column < greys->shape[1]; column++)
            fprintf(stream, ",%d", *grey++);
    }
    fputs("\r\n", stream);
    return true;
}

bool number_grid_write(Context *context, const char *path, const Array *greys) {
    return file_write(context, path, write_grid, greys);
}
