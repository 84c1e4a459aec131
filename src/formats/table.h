// Delimited text, as programs, spreadsheets and people write it: any common separator, decimal
// commas, a title above the header, and empty rows. It may be gzipped.
#ifndef ONN_FORMATS_TABLE_H
#define ONN_FORMATS_TABLE_H

#include "base/files.h"

#include <stdint.h>

typedef struct {
    const char *text;
    size_t length;
    int number; // in the file, from 1
} TableLine;

typedef struct {
    const char *path;
    char separator; // ' ' for any run of blanks
    int columns, rows;
    char **names;           // in lower case; nullptr without a header
    const TableLine *lines; // one for each row
    const TableLine *units; // a line of words between the header and the rows, or nullptr
} Table;

// The cells of one row at a time. Each thread needs its own.
typedef struct TableRow TableRow;

// Whether the first full line, `table->lines[0]`, names the columns though it could be data.
// `has_stray_text` is for text in a column of numbers. May load any row.
typedef bool HeaderTest(const Table *table, TableRow *row, bool has_stray_text, const void *user);

// A table of mostly numbers, whose header is mostly words.
[[nodiscard]] bool table_read(Arena *arena, const char *path, Table *table);
// A table of any cells.
[[nodiscard]] bool table_read_mixed(Arena *arena, const char *path, HeaderTest *is_header,
                                    const void *user, Table *table);
// The first column whose name, up to any unit in brackets, is one of `names`; or -1.
int table_find(const Table *table, const char *const *names);
// The same for one name, which must be there.
[[nodiscard]] bool table_require(Context *context, const Table *table, const char *name,
                                 int *column);

[[nodiscard]] TableRow *table_row_create(Arena *arena, const Table *table);
// Refuses a row with too few or too many cells. Errors name the file and the line.
[[nodiscard]] bool table_row_load(Context *context, TableRow *row, int index);
const char *table_text(const TableRow *row, int column);
bool table_is_number(const TableRow *row, int column);
// Empty, or a mark such as NA.
bool table_is_missing(const TableRow *row, int column);
// NaN for a missing cell, and infinity for any other that `table_number` refuses.
double table_value(const TableRow *row, int column);
[[nodiscard]] bool table_number(Context *context, const TableRow *row, int column, double *value);
[[nodiscard]] bool table_integer(Context *context, const TableRow *row, int column, int low,
                                 int high, int *value);
// Puts the file and the row's line before the context's message, and returns false.
bool table_blame(Context *context, const TableRow *row);
// The fast way for a row of plain whole numbers up to 255. Returns false for any other row.
[[nodiscard]] bool table_row_bytes(const Table *table, int index, uint8_t *values);

// Writes one cell of CSV, so that a spreadsheet takes it as text and never as a formula.
void table_write_text(FILE *stream, const char *text);

#endif
