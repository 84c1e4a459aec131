#include "formats/table.h"

#include "base/memory.h"
#include "base/numeric.h"

#include <csv.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

enum { MOST_COLUMNS = 1 << 22, MOST_TITLE_LINES = 100, LINES_SAMPLED = 7, LINES_PROFILED = 15 };
enum { LONGEST_BROKEN_CELL = 4096 };
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

struct TableRow {
    const Table *table;
    const TableLine *line;
    struct csv_parser parser;
    char *storage, *end, **cells;
    int count, capacity; // `count` leaves out empty cells at the end
    int seen;
};

// Programs on old Macs end lines with a carriage return alone.
static char line_ending(const char *text, size_t size) {
    return memchr(text, '\n', size) ? '\n' : '\r';
}

static bool is_empty(const char *text, size_t length) {
    while (length > 0 && strchr(" \t\r,;|\"", text[length - 1]))
        length--;
    return length == 0;
}

// Where a line ends, given that a quoted cell may hold line breaks.
static const char *line_end(const char *text, const char *end, char ending, int *breaks) {
    const char *first = memchr(text, ending, (size_t)(end - text)), *stop = first ? first : end;
    for (const char *quote = text; (quote = memchr(quote, '"', (size_t)(stop - quote))); quote++) {
        if (quote > text && !strchr(",;|\t", quote[-1]))
            continue; // such as an inch mark
        const char *limit = end - stop > LONGEST_BROKEN_CELL ? stop + LONGEST_BROKEN_CELL : end;
        int inner = 0;
        for (quote++; quote < limit && (*quote != '"' || (quote + 1 < limit && quote[1] == '"'));
             quote++) {
            inner += *quote == ending;
            quote += *quote == '"';
        }
        if (quote >= limit)
            break;
        *breaks += inner;
        if (quote > stop && !(stop = memchr(quote, ending, (size_t)(end - quote))))
            stop = end;
    }
    return stop;
}

// With nullptr `lines`, only counts them.
static size_t find_lines(const char *text, size_t size, TableLine *lines) {
    const char *end = text + size, ending = line_ending(text, size);
    size_t count = 0;
    for (int number = 1; text < end && number < INT_MAX / 2; number++) {
        const int first = number;
        size_t length = (size_t)(line_end(text, end, ending, &number) - text);
        const char *next = text + length + 1;
        while (length > 0 && (text[length - 1] == '\r' || text[length - 1] == ' '))
            length--;
        if (!is_empty(text, length)) {
            if (lines)
                lines[count] = (TableLine){.text = text, .length = length, .number = first};
            count++;
        }
        text = next;
    }
    return count;
}

static size_t occurrences(const TableLine *line, char separator) {
    size_t count = 0;
    bool quoted = false;
    for (size_t i = 0; i < line->length; i++) {
        quoted ^= line->text[i] == '"';
        count += !quoted && line->text[i] == separator;
    }
    return count;
}

// A comma may be a decimal mark and a blank may be padding, so the others come first.
static char find_separator(const TableLine *lines, int count) {
    const int sampled = MIN(count, LINES_SAMPLED);
    for (const char *separator = "\t;|,"; *separator; separator++) {
        int holding = 0;
        for (int i = 0; i < sampled; i++)
            holding += occurrences(&lines[count - 1 - i], *separator) > 0;
        if (2 * holding > sampled)
            return *separator;
    }
    return ' ';
}

static void take_cell(void *text, size_t length, void *user) {
    TableRow *row = user;
    if ((length == 0 && row->table->separator == ' ') || row->seen == row->capacity)
        return;
    row->cells[row->seen++] = row->end;
    if (length > 0) {
        memcpy(row->end, text, length);
        row->count = row->seen;
    }
    row->end[length] = '\0';
    row->end += length + 1;
}

static int is_padding(unsigned char letter) {
    return letter == ' ';
}

static void split_line(TableRow *row, const TableLine *line) {
    row->line = line;
    row->end = row->storage;
    row->count = row->seen = 0;
    csv_parse(&row->parser, line->text, line->length, take_cell, nullptr, row);
    csv_fini(&row->parser, take_cell, nullptr, row);
}

static void release_parser(void *parser) {
    csv_free(parser);
}

TableRow *table_row_create(Arena *arena, const Table *table) {
    size_t longest = 0;
    for (int i = 0; i < table->rows; i++)
        longest = MAX(longest, table->lines[i].length);
    TableRow *row = NEW(arena, TableRow, 1);
    TRY(row);
    *row = (TableRow){.table = table, .capacity = (int)MIN(longest + 1, MOST_COLUMNS)};
    TRY(row->storage = NEW(arena, char, longest + 2));
    TRY(row->cells = NEW(arena, char *, row->capacity));
    csv_init(&row->parser, 0);
    csv_set_delim(&row->parser, (unsigned char)table->separator);
    csv_set_space_func(&row->parser, is_padding);
    return arena_adopt(arena, &row->parser, release_parser) ? row : nullptr;
}

const char *table_text(const TableRow *row, int column) {
    return column < row->count ? row->cells[column] : "";
}

static bool parse_number(const TableRow *row, int column, double *value) {
    const char *text = table_text(row, column);
    char copy[64], *end;
    const bool minus = strncmp(text, "\u2212", strlen("\u2212")) == 0;
    const size_t length = strlen(text += minus ? strlen("\u2212") : 0);
    if (length == 0 || length >= sizeof copy)
        return false;
    memcpy(copy, text, length + 1);
    if (strchr(copy, ','))
        *strchr(copy, ',') = '.';
    *value = strtod(copy, &end) * (minus ? -1 : 1);
    return !*end;
}

bool table_is_number(const TableRow *row, int column) {
    double value;
    return parse_number(row, column, &value);
}

bool table_is_missing(const TableRow *row, int column) {
    for (const char *const *mark = NAME_LIST("", "NA", "N/A", "#N/A", "<NA>", "NaN", "-NaN", "null",
                                             "None", "?", "-", ".");
         *mark; mark++)
        if (strcasecmp(table_text(row, column), *mark) == 0)
            return true;
    return false;
}

static bool could_be_thousands(const TableRow *row, const char *text) {
    const char *comma = strchr(text, ',');
    return comma && row->table->separator == ',' && strlen(comma) == 4 && *text != '0';
}

double table_value(const TableRow *row, int column) {
    double value;
    if (parse_number(row, column, &value) && isfinite(value) &&
        !could_be_thousands(row, table_text(row, column)))
        return value;
    return table_is_missing(row, column) ? NAN : INFINITY;
}

bool table_blame(Context *context, const TableRow *row) {
    return BLAME(context, "%s:%d", row->table->path, row->line->number);
}

static bool blame_cell(Context *context, const TableRow *row, int column) {
    if (row->table->names)
        context_prefix_error(context, "column %d (%.40s)", column + 1, row->table->names[column]);
    else
        context_prefix_error(context, "column %d", column + 1);
    return table_blame(context, row);
}

bool table_number(Context *context, const TableRow *row, int column, double *value) {
    const char *text = table_text(row, column);
    if (!parse_number(row, column, value) || !isfinite(*value))
        return REFUSE(context, *text ? "'%.40s' is not a finite number" : "the cell is empty%s",
                      text) ||
               blame_cell(context, row, column);
    if (could_be_thousands(row, text))
        return REFUSE(context, "the comma in '%.40s' could mark thousands or decimals; use a point",
                      text) ||
               blame_cell(context, row, column);
    return true;
}

bool table_integer(Context *context, const TableRow *row, int column, int low, int high,
                   int *value) {
    double number;
    TRY(table_number(context, row, column, &number));
    if (number < low || number > high || number != floor(number))
        return REFUSE(context, "%g is not a whole number from %d to %d", number, low, high) ||
               blame_cell(context, row, column);
    *value = (int)number;
    return true;
}

bool table_row_load(Context *context, TableRow *row, int index) {
    split_line(row, &row->table->lines[index]);
    const int columns = row->table->columns;
    return (row->count <= columns && row->seen >= columns) ||
           REFUSE(context, "the row has %d cells, but the table has %d columns", row->count,
                  columns) ||
           table_blame(context, row);
}

bool table_row_bytes(const Table *table, int index, uint8_t *values) {
    const unsigned char *text = (const unsigned char *)table->lines[index].text,
                        *end = text + table->lines[index].length;
    const unsigned char separator = (unsigned char)table->separator;
    // Dark pixels come in long runs.
    const unsigned char zeros[8] = {'0', separator, '0', separator, '0', separator, '0', separator};
    for (const uint8_t *last = values + table->columns - 1; text < end; text++) {
        for (; end - text > 8 && last - values >= 4 && memcmp(text, zeros, 8) == 0;
             text += 8, values += 4)
            memset(values, 0, 4);
        const unsigned char *start = text;
        unsigned value = 0;
        for (; text < end && *text - (unsigned)'0' < 10 && value < 256; text++)
            value = 10 * value + *text - '0';
        if (text == start || value > 255)
            return false;
        *values = (uint8_t)value;
        if (values++ == last || text == end || *text != separator)
            return values > last && text == end;
    }
    return false;
}

// pandas numbers the columns that have no names.
static bool counts_up(const TableRow *row) {
    int next = 0, named = 0;
    for (int column = 0; column < row->count; column++) {
        double value;
        if (!parse_number(row, column, &value))
            named++;
        else if (value != next++)
            return false;
    }
    return next >= (named ? 4 : 9);
}

static bool is_text(const TableRow *row, int column) {
    return !table_is_number(row, column) && !table_is_missing(row, column);
}

// Sets the number of columns from the last lines. Returns each column's numbers less its words.
static int *profile_columns(Arena *arena, Table *table, TableRow *row) {
    const int lines = MIN(divide_up(table->rows, 2), LINES_PROFILED);
    int *balance = NEW(arena, int, row->capacity);
    double widths[LINES_PROFILED] = {};
    TRY(balance);
    for (int i = 0; i < lines; i++) {
        split_line(row, &table->lines[table->rows - 1 - i]);
        for (int column = 0; column < row->count; column++)
            balance[column] += table_is_number(row, column) - is_text(row, column);
        widths[i] = row->seen;
    }
    qsort(widths, lines, sizeof *widths, compare_doubles);
    const int usual_width = (int)widths[lines / 2]; // so that a bad row is blamed, not the rest
    for (int i = 0; i < lines; i++) {
        split_line(row, &table->lines[table->rows - 1 - i]);
        table->columns = MAX(table->columns, MIN(row->count, usual_width));
    }
    return balance;
}

static bool take_names(Arena *arena, const TableRow *header, int skipped, Table *table) {
    table->columns = MAX(table->columns, header->count - skipped);
    TRY(table->names = NEW(arena, char *, table->columns));
    char *storage = NEW(arena, char, header->line->length + table->columns + 1);
    TRY(storage);
    for (int column = 0; column < table->columns; column++) {
        const char *name = column + skipped < 0 ? "" : table_text(header, column + skipped);
        table->names[column] = storage;
        for (name += strspn(name, "# "); *name; name++)
            *storage++ = (char)tolower((unsigned char)*name);
        storage++;
    }
    return true;
}

// R gives its column of row names no heading at all.
static bool starts_with_row_names(const Table *table, TableRow *row) {
    split_line(row, &table->lines[0]);
    const bool one = strcmp(table_text(row, 0), "1") == 0;
    split_line(row, &table->lines[table->rows > 1]);
    return *table->lines[0].text == '"' || (one && strcmp(table_text(row, 0), "2") == 0);
}

// The header is the line above the data with the most cells, so titles and units are passed over.
static bool find_header(Arena *arena, Table *table, HeaderTest *is_header, const void *user) {
    SCOPED_ARENA(scratch, arena->context);
    TableRow *row = table_row_create(&scratch, table);
    const int *balance = row ? profile_columns(&scratch, table, row) : nullptr;
    TRY(balance);
    if (table->columns == MOST_COLUMNS)
        return REFUSE(arena->context, "%s: the limit is %d columns", table->path, MOST_COLUMNS);
    const TableLine *header = nullptr, *limit = table->lines + MIN(table->rows, MOST_TITLE_LINES);
    for (int most = MAX(2, table->columns - 1) - 1; table->lines < limit;
         table->lines++, table->rows--) {
        split_line(row, table->lines);
        const int cells = row->count;
        int numbers = 0, words = 0, missing = 0;
        for (int column = 0; column < cells; column++) {
            numbers += table_is_number(row, column);
            missing += table_is_missing(row, column);
            words += (balance[column] >= 0 || !is_header) && is_text(row, column);
        }
        const char *first = table_text(row, 0); // a comment, unlike a spreadsheet's #N/A
        const bool remark = (*first == '#' && !isupper((unsigned char)first[1])) ||
                            (cells == 1 && (!header || numbers == 0)) || missing == cells,
                   title = !header && cells < table->columns && (words > 0 || numbers == 0);
        if (!remark && !title && words <= numbers && !counts_up(row) &&
            (header || !is_header || !is_header(table, row, words > 0, user)))
            break;
        header = cells > most ? table->lines : header;
        most = MAX(most, cells);
    }
    if (table->lines == limit || table->columns < 2)
        return REFUSE(arena->context, "%s: found no rows of numbers in two or more columns",
                      table->path);
    if (!header)
        return true;
    table->units = header + 1 < table->lines ? header + 1 : nullptr;
    const bool row_names = is_header && starts_with_row_names(table, row);
    split_line(row, header);
    if (row_names && row->seen == table->columns - 1)
        return take_names(arena, row, -1, table);
    return take_names(arena, row, row->count > table->columns && strcmp(row->cells[0], "#") == 0,
                      table);
}

static bool write_unzipped(Context *context, FILE *stream, const void *path) {
    gzFile file = gzopen(path, "rbe");
    TRY(file || REFUSE(context, "cannot open it"));
    const double limit = memory_limit() / 4;
    char block[1 << 16];
    int size;
    while ((size = gzread(file, block, sizeof block)) > 0 && (double)gztell(file) <= limit)
        fwrite(block, 1, size, stream);
    const bool whole = gzclose(file) == Z_OK && size == 0;
    if (size > 0)
        return REFUSE(context, "it unzips to more than the limit of %.0f MB", limit / 1e6);
    return whole || REFUSE(context, "the compressed data is damaged or cut short; copy it again");
}

static bool read_text(Arena *arena, const char *path, Bytes *bytes) {
    TRY(file_map(arena, path, bytes));
    if (bytes->size < 2 || memcmp(bytes->data, "\x1f\x8b", 2) != 0)
        return true;
    char *text = nullptr;
    FILE *stream = open_memstream(&text, &bytes->size);
    TRY(stream || FAIL(arena->context, "out of memory"));
    const bool unzipped = write_unzipped(arena->context, stream, path);
    const bool stored = !ferror(stream);
    fclose(stream);
    TRY(bytes->data = arena_adopt(arena, text, free));
    TRY(stored || FAIL(arena->context, "out of memory"));
    return unzipped || BLAME(arena->context, "%s", path);
}

bool table_read_mixed(Arena *arena, const char *path, HeaderTest *is_header, const void *user,
                      Table *table) {
    Bytes bytes;
    *table = (Table){.path = arena_format(arena, "%s", path)};
    TRY(table->path);
    TRY(read_text(arena, path, &bytes));
    const size_t mark = bytes.size >= 3 && memcmp(bytes.data, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    const char *text = (const char *)bytes.data + mark;
    const size_t size = bytes.size - mark;
    if (memchr(text, 0, size))
        return REFUSE(arena->context, "%s: not plain text; save it as CSV in UTF-8", path);
    table->rows = (int)find_lines(text, size, nullptr);
    TRY(memory_check(arena->context, (double)table->rows * sizeof(TableLine), path,
                     "use fewer rows"));
    TableLine *lines = NEW(arena, TableLine, table->rows);
    TRY(table->lines = lines);
    find_lines(text, size, lines);
    table->separator = find_separator(lines, table->rows);
    return find_header(arena, table, is_header, user);
}

bool table_read(Arena *arena, const char *path, Table *table) {
    return table_read_mixed(arena, path, nullptr, nullptr, table);
}

static bool is_named(const char *heading, const char *name) {
    for (; *name; name++, heading++)
        if (*heading != *name && !(*name == '_' && (*heading == ' ' || *heading == '-')))
            return false;
    heading += strspn(heading, " ");
    return !*heading || strchr("([/", *heading);
}

int table_find(const Table *table, const char *const *names) {
    for (; table->names && *names; names++)
        for (int column = 0; column < table->columns; column++)
            if (is_named(table->names[column], *names))
                return column;
    return -1;
}

bool table_require(Context *context, const Table *table, const char *name, int *column) {
    *column = table_find(table, NAME_LIST(name));
    return *column >= 0 || REFUSE(context, "%s: the header has no column '%s'", table->path, name);
}

void table_write_text(FILE *stream, const char *text) {
    const char *guard = *text && strchr("=+-@\t\r", *text) ? "'" : "";
    const char *quote = strpbrk(text, ",;\"\n\r\t") ? "\"" : "";
    fprintf(stream, "%s%s", quote, guard);
    for (; *text; text++)
        fprintf(stream, *text == '"' ? "%c\"" : "%c", *text);
    fputs(quote, stream);
}
