#include "data/cells.h"

#include "base/memory.h"
#include "base/numeric.h"
#include "base/parallel.h"
#include "data/column_names.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { ROWS_SEARCHED = 500, LEAST_ROWS_SEARCHED = 12, COLUMNS_SEARCHED = 16, LONG_AXIS = 7 };

json_t *folded_text(Arena *arena, const char *text) {
    SCOPED_ARENA(scratch, arena->context);
    utf8proc_uint8_t *folded = utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)text);
    const char *valid =
        folded ? arena_adopt(&scratch, folded, free) : file_name_for(&scratch, text);
    return valid ? json_hold(arena, json_string(valid)) : nullptr;
}

static bool load_row(const Table *table, TableRow *row, int index) {
    return index < table->rows && table_row_load(&(Context){}, row, index);
}

// Whether a row's numbers rise or fall throughout, as wavelengths do, and in equal steps.
static bool is_axis(const Table *table, TableRow *row, int index, bool *even) {
    TRY(load_row(table, row, index));
    double last = 0, last_step = 0;
    int count = 0;
    *even = true;
    for (int column = 0; column < table->columns; column++) {
        const double value = table_value(row, column), step = value - last;
        if (!isfinite(value))
            continue;
        TRY(count < 2 || step * last_step > 0);
        *even &= count < 2 || fabs(step - last_step) < 1e-3 * fabs(step);
        last = value;
        last_step = step;
        count++;
    }
    return count >= 3;
}

// Whether the first row's first number lies far from all those below it.
static bool stands_apart(const Table *table, TableRow *row) {
    TRY(load_row(table, row, 0));
    int column = 0;
    while (!isfinite(table_value(row, column)))
        column++;
    const double own = table_value(row, column);
    double low = INFINITY, high = -INFINITY;
    for (int other = 1; other < ROWS_SEARCHED && load_row(table, row, other); other++) {
        low = fmin(low, table_value(row, column));
        high = fmax(high, table_value(row, column));
    }
    return table->rows >= LEAST_ROWS_SEARCHED && (own < 2 * low - high || own > 2 * high - low);
}

static bool recurs(const Table *table, TableRow *row, int index, int column) {
    char text[COLUMN_NAME_SIZE];
    TRY(load_row(table, row, index));
    TRY(isinf(table_value(row, column)));
    snprintf(text, sizeof text, "%s", table_text(row, column));
    for (int other = index + 1; other < ROWS_SEARCHED && load_row(table, row, other); other++)
        if (strcasecmp(text, table_text(row, column)) == 0)
            return true;
    return false;
}

// Whether words recur down the columns, but never those of the first row.
static bool has_own_words(const Table *table, TableRow *row) {
    int columns[COLUMNS_SEARCHED], count = 0;
    TRY(table->rows >= LEAST_ROWS_SEARCHED);
    TRY(load_row(table, row, 0));
    for (int column = 0; column < table->columns && count < COLUMNS_SEARCHED; column++)
        if (isinf(table_value(row, column)))
            columns[count++] = column;
    bool others_recur = false;
    for (int i = 0; i < count; i++) {
        TRY(!recurs(table, row, 0, columns[i]));
        others_recur =
            others_recur || recurs(table, row, 1, columns[i]) || recurs(table, row, 2, columns[i]);
    }
    return others_recur;
}

static bool holds_name(const Table *table, const TableRow *row, const char *name) {
    for (int column = 0; column < table->columns; column++)
        if (names_agree(table_text(row, column), name))
            return true;
    return false;
}

// For a header of numbers, such as wavelengths, and one over columns that are all words.
static bool is_header(const Table *table, TableRow *row, bool has_stray_text, const void *user) {
    const DataRequest *request = user;
    const json_t *names = json_object_get(request->columns, "names");
    const size_t sought = MIN(json_array_size(names), COLUMNS_SEARCHED);
    size_t known = 0;
    while (known < sought &&
           holds_name(table, row, json_string_value(json_array_get(names, known))))
        known++;
    if (known > 0 && known == sought)
        return true;
    int numbers = 0;
    for (int column = 0; column < table->columns; column++) {
        const char *text = table_text(row, column);
        numbers += table_is_number(row, column);
        if (!table_is_number(row, column) && *text &&
            (has_stray_text || strcasecmp(text, "label") == 0) &&
            (is_label_name(text) || names_agree(text, request->reading.label)))
            return true;
    }
    if (numbers == 0)
        return (table->rows == 1 && !request->columns) || has_own_words(table, row);
    bool even = false, next_even = false;
    TRY(is_axis(table, row, 0, &even));
    const bool next_is_axis = is_axis(table, row, 1, &next_even);
    even &= !(next_is_axis && next_even);
    if (numbers == table->columns)
        return even && numbers > 3 && table->rows > 1;
    return (even || (numbers >= LONG_AXIS && !next_is_axis) || stands_apart(table, row)) &&
           (has_stray_text || has_own_words(table, row));
}

typedef struct {
    Cells *cells;
    TableRow *rows[MAX_THREADS];
} Readers;

static bool read_bytes(Context *, void *user, int, int item) {
    const Cells *cells = user;
    return table_row_bytes(&cells->table, item, cells->bytes + (size_t)item * cells->table.columns);
}

static bool read_values(Context *context, void *user, int thread, int item) {
    const Readers *readers = user;
    const int columns = readers->cells->table.columns;
    float *values = readers->cells->values + (size_t)item * columns;
    TRY(table_row_load(context, readers->rows[thread], item));
    for (int column = 0; column < columns; column++) {
        const double value = table_value(readers->rows[thread], column);
        values[column] = fabs(value) > LARGEST_FEATURE ? INFINITY : (float)value;
    }
    return true;
}

// Each spelling is folded and stored once.
static bool read_words(Arena *arena, Cells *cells) {
    const Table *table = &cells->table;
    json_t *spellings = json_hold(arena, json_object());
    TRY(spellings);
    bool any = false;
    for (size_t at = 0; at < (size_t)table->rows * table->columns; at++) {
        if (!isinf(cells->values[at]) || cells->words[at % table->columns])
            continue;
        TRY(cells->words[at % table->columns] = NEW(arena, const char *, table->rows));
        any = true;
    }
    for (int row = 0; any && row < table->rows; row++) {
        TRY(table_row_load(arena->context, cells->row, row));
        for (int column = 0; column < table->columns; column++) {
            if (!cells->words[column])
                continue;
            const char *text = table_text(cells->row, column);
            json_t *word = json_object_get(spellings, text);
            if (!word) {
                TRY(word = folded_text(arena, text));
                json_object_set_nocheck(spellings, text, word);
            }
            cells->words[column][row] = json_string_value(word);
        }
    }
    return true;
}

bool cells_read(Arena *arena, Arena *scratch, const char *path, const DataRequest *request,
                Cells *cells) {
    Context *context = arena->context;
    *cells = (Cells){};
    const Table *table = &cells->table;
    TRY(table_read_mixed(scratch, path, request->format_1 ? nullptr : is_header, request,
                         &cells->table));
    const size_t total = (size_t)table->rows * table->columns;
    TRY(memory_check(context, (double)total, path, "use fewer rows"));
    TRY(cells->row = table_row_create(scratch, table));
    TRY(cells->words = NEW(scratch, const char **, table->columns));
    TRY(cells->bytes = NEW(arena, uint8_t, total));
    if (parallel_items(context, "reading rows", table->rows, read_bytes, cells))
        return true;
    TRY(context->status != STATUS_INTERRUPTED);
    cells->bytes = nullptr;
    Readers readers = {.cells = cells};
    for (int thread = 0; thread < context->threads; thread++)
        TRY(readers.rows[thread] = table_row_create(scratch, table));
    TRY(memory_check(context, 8.0 * (double)total, path, "use fewer rows"));
    TRY(cells->values = NEW(scratch, float, total));
    TRY(parallel_items(context, "reading rows", table->rows, read_values, &readers));
    return read_words(scratch, cells);
}

const char *cell_text(Context *context, const Cells *cells, int row, int column) {
    return table_row_load(context, cells->row, row) ? table_text(cells->row, column) : nullptr;
}

bool cell_refuse(Context *context, const Cells *cells, int row, int column) {
    double value;
    TRY(table_row_load(context, cells->row, row));
    TRY(table_number(context, cells->row, column, &value));
    return REFUSE(context, "%g is too large", value) || table_blame(context, cells->row);
}
