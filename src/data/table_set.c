// A data set of tables: each row is a label, and the pixels of an image or plain features.
#include "base/memory.h"
#include "base/numeric.h"
#include "base/parallel.h"
#include "data/readers.h"
#include "formats/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_SAMPLED = 2000, NO_COLUMN = -1 };

typedef struct {
    Table table;
    TableRow *rows[MAX_THREADS];
    int index_column, label_column;
    bool *left_out; // for each column
    int left_out_count;
    int width, size[2];     // of the values; the size is zero for features
    uint8_t *bytes, *lines; // `lines` holds a whole row for each thread
    float *values;
    int *labels;
} Reader;

static bool holds_values(const Reader *reader, int column) {
    return !reader->left_out[column] && column != reader->label_column;
}

static bool is_pixel_name(const char *name) {
    const size_t digits = strspn(name, "0123456789");
    return strncmp(name, "pix", 3) == 0 || (digits > 0 && name[digits] == 'x');
}

// Labels are text, or small whole numbers with no gaps and none that is nearly everywhere.
static bool looks_like_labels(const Reader *reader, int column) {
    Context unused = {};
    int counts[MAX_CLASSES] = {}, low = MAX_CLASSES, high = 0, distinct = 0, most = 0, label;
    const int sampled = MIN(reader->table.rows, ROWS_SAMPLED);
    for (int i = 0; i < sampled; i++) {
        if (!table_row_load(&unused, reader->rows[0],
                            (int)share_start(reader->table.rows, i, sampled)))
            continue;
        if (i == 0 && !table_is_number(reader->rows[0], column))
            return true;
        if (!table_integer(&unused, reader->rows[0], column, 0, MAX_CLASSES - 1, &label))
            return false;
        distinct += counts[label]++ == 0;
        most = MAX(most, counts[label]);
        low = MIN(low, label);
        high = MAX(high, label);
    }
    return low <= 1 && distinct == high - low + 1 && most < 0.9 * sampled;
}

static bool find_label_column(Context *context, Reader *reader, int features) {
    const Table *table = &reader->table;
    const int first = reader->index_column == 0, last = table->columns - 1,
              count = table->columns - (reader->index_column >= 0);
    reader->label_column = table_find(table, NAME_LIST("label", "labels", "class", "class_name",
                                                       "target", "category", "species", "digit"));
    if (reader->label_column >= 0 || count == features)
        return true;
    const bool pixel_ends[2] = {table->names && is_pixel_name(table->names[first]),
                                table->names && is_pixel_name(table->names[last])};
    if (pixel_ends[0] || pixel_ends[1]) {
        reader->label_column =
            pixel_ends[0] == pixel_ends[1] ? NO_COLUMN : (pixel_ends[0] ? last : first);
        return true;
    }
    if (!table->names && !features && image_side_of_row(count))
        return true;
    const bool at_first = looks_like_labels(reader, first),
               at_last = looks_like_labels(reader, last);
    reader->label_column = at_last ? last : first;
    if (at_first != at_last || (!at_first && !table->names && image_side_of_row(count - 1)))
        return true;
    reader->label_column = table_find(table, NAME_LIST("y"));
    return reader->label_column >= 0 ||
           REFUSE(context,
                  "%s: cannot tell which column holds the labels; name it 'label' in a header",
                  table->path);
}

// The rows' numbers, and any remarks beside named pixels.
static void leave_out_columns(Context *context, Reader *reader) {
    const Table *table = &reader->table;
    int pixels = 0;
    for (int column = 0; table->names && column < table->columns; column++)
        pixels += is_pixel_name(table->names[column]);
    for (int column = 0; table->names && column < table->columns; column++) {
        const bool remark = 2 * pixels > table->columns && !is_pixel_name(table->names[column]);
        if (column == reader->label_column || (column != reader->index_column && !remark))
            continue;
        reader->left_out[column] = true;
        reader->left_out_count++;
        context_note(context, "%s: column %d (%.40s) is left out", table->path, column + 1,
                     table->names[column]);
    }
}

static bool find_size(Context *context, Reader *reader) {
    const Table *table = &reader->table;
    int last = table->columns - 1, *size = reader->size;
    while (!holds_values(reader, last))
        last--;
    const char *name = table->names ? table->names[last] : "";
    const bool numbered = strspn(name, "0123456789") == strlen(name);
    size[0] = size[1] = numbered ? image_side_of_row(reader->width) : 0;
    if (!is_pixel_name(name))
        return true;
    char *rest;
    const long rows = strtol(name, &rest, 10);
    size[0] = rows > 0 && rows <= reader->width ? (int)rows : (int)sqrt(reader->width);
    size[1] = reader->width / size[0];
    return (size[0] * size[1] == reader->width &&
            (rows > 0 ? size[1] == strtol(rest + 1, nullptr, 10) : size[0] == size[1])) ||
           REFUSE(context,
                  "%s: %d pixels make no square; name the columns 1x1, 1x2, ... by row and column",
                  table->path, reader->width);
}

static bool read_bytes(Context *, void *user, int thread, int item) {
    const Reader *reader = user;
    const int label = reader->label_column, before = label < 0 ? reader->width : label;
    uint8_t *line = reader->lines + (size_t)thread * (reader->table.columns + 64),
            *image = reader->bytes + (size_t)item * reader->width;
    TRY(table_row_bytes(&reader->table, item, line));
    memcpy(image, line, before);
    memcpy(image + before, line + before + 1, reader->width - before);
    reader->labels[item] = label < 0 ? 0 : line[label];
    return true;
}

// Leaves a label negative if it is text.
static bool read_numbers(Context *context, void *user, int thread, int item) {
    const Reader *reader = user;
    TableRow *row = reader->rows[thread];
    float *values = reader->values + (size_t)item * reader->width;
    TRY(table_row_load(context, row, item));
    for (int column = 0; column < reader->table.columns; column++) {
        double value;
        if (!holds_values(reader, column))
            continue;
        TRY(table_number(context, row, column, &value));
        TRY(fabs(value) <= 1e15 || REFUSE(context, "%g is too large", value) ||
            table_blame(context, row));
        *values++ = (float)value;
    }
    const int label = reader->label_column;
    reader->labels[item] = -1;
    return label < 0 || (*table_text(row, label) && !table_is_number(row, label)) ||
           table_integer(context, row, label, 0, MAX_CLASSES - 1, &reader->labels[item]);
}

static bool name_labels(Arena *arena, const Reader *reader, Samples *samples) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    const int count = reader->table.rows;
    int texts = 0, odd = 0, unused;
    for (int i = 0; i < count; i++)
        texts += reader->labels[i] < 0;
    if (texts == 0)
        return true;
    if (2 * texts < count) { // a slip among numbers
        while (reader->labels[odd] >= 0)
            odd++;
        return table_row_load(context, reader->rows[0], odd) &&
               table_integer(context, reader->rows[0], reader->label_column, 0, 0, &unused);
    }
    const char **names = NEW(&scratch, const char *, count);
    TRY(names);
    for (int i = 0; i < count; i++)
        TRY(table_row_load(context, reader->rows[0], i) &&
            (names[i] =
                 arena_format(&scratch, "%s", table_text(reader->rows[0], reader->label_column))));
    return samples_name_labels(arena, names, samples) || BLAME(context, "%s", reader->table.path);
}

// Pixels are whole numbers up to 255, or lie from 0 to 1.
static bool scale_pixels(Context *context, const Reader *reader) {
    const size_t count = (size_t)reader->table.rows * reader->width;
    float high = 0;
    for (size_t i = 0; i < count; i++)
        high = MAX(high, reader->values[i]);
    for (size_t i = 0; i < count; i++) {
        const float value = reader->values[i];
        if (value < 0 || value > 255 || (high > 1 && value != (float)(int)value))
            return REFUSE(
                context,
                "%s:%d: a pixel is %g and the brightest %g, so their scale is unclear; give whole "
                "numbers from 0 to 255, or values from 0 to 1; features need names in a header",
                reader->table.path, reader->table.lines[i / reader->width].number, value, high);
        reader->values[i] = high > 1 ? value / 255 : value;
    }
    return true;
}

static bool has_bright_byte(const Reader *reader) {
    for (size_t i = 0; i < (size_t)reader->table.rows * reader->width; i++)
        if (reader->bytes[i] > 1)
            return true;
    return false;
}

static bool read_rows(Arena *arena, Reader *reader, Samples *samples) {
    Context *context = arena->context;
    const int count = reader->table.rows;
    const size_t total = (size_t)count * reader->width;
    const bool is_table = reader->size[0] == 0;
    TRY(memory_check(context, 5.0 * (double)total, reader->table.path, "use fewer rows") &&
        (reader->labels = NEW(arena, int, count)));
    *samples = samples_of(
        (Images){count,
                 {is_table ? 1 : reader->size[0], is_table ? reader->width : reader->size[1]},
                 .is_table = is_table},
        reader->label_column < 0 ? nullptr : reader->labels);
    if (!is_table && reader->left_out_count == 0) {
        TRY((reader->bytes = NEW(arena, uint8_t, total)) &&
            (reader->lines =
                 NEW(arena, uint8_t, (size_t)context->threads *(reader->table.columns + 64))));
        const bool plain = parallel_items(context, "reading rows", count, read_bytes, reader);
        if (plain && has_bright_byte(reader))
            return (samples->images.bytes = reader->bytes);
        TRY(plain || context->status != STATUS_INTERRUPTED);
    }
    TRY(samples->images.values = reader->values = NEW(arena, float, total));
    TRY(parallel_items(context, "reading rows", count, read_numbers, reader) &&
        (is_table || scale_pixels(context, reader)));
    return reader->label_column < 0 || name_labels(arena, reader, samples);
}

bool table_set_read(Arena *arena, const char *path, int features, Samples *samples) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    Reader *reader = NEW(&scratch, Reader, 1);
    TRY(reader && table_read(&scratch, path, &reader->table));
    const Table *table = &reader->table;
    for (int thread = 0; thread < context->threads; thread++)
        TRY(reader->rows[thread] = table_row_create(&scratch, table));
    reader->index_column =
        table_find(table, NAME_LIST("id", "index", "unnamed: 0", "")) == 0 ? 0 : NO_COLUMN;
    TRY(find_label_column(context, reader, features));
    TRY(reader->left_out = NEW(&scratch, bool, table->columns));
    leave_out_columns(context, reader);
    reader->width = table->columns - reader->left_out_count - (reader->label_column >= 0);
    TRY(reader->width > 0 || REFUSE(context, "%s has no columns of values", path));

    TRY((features || find_size(context, reader)) && read_rows(arena, reader, samples));
    return samples_mend_emnist(arena, path_name(path), samples);
}

static bool read_split(Arena *arena, const Found *found, Split split, Samples *samples) {
    const char *path = found->places[split][PART_IMAGES];
    TRY(table_set_read(arena, path, 0, samples));
    if (samples->labels)
        return true;
    TRY((split != SPLIT_TRAIN && found->places[SPLIT_TRAIN][PART_IMAGES]) ||
        REFUSE(arena->context, "%s has no column of labels", path));
    context_note(arena->context, "%s has no labels, so it is left out", path);
    *samples = (Samples){};
    return true;
}

static bool is_table(const char *path) {
    return path_ends_with(path, ".csv") || path_ends_with(path, ".tsv");
}

bool table_set_find(Arena *arena, Listing files, Found *found) {
    bool any_named = false;
    for (int i = 0; i < files.count; i++)
        any_named |=
            is_table(files.paths[i]) && split_in_name(path_name(files.paths[i])) != SPLIT_UNNAMED;
    for (int i = 0; i < files.count; i++) {
        const char *path = files.paths[i];
        const Split split = split_in_name(path_name(path));
        if (!is_table(path) &&
            !(files.count == 1 && (path_ends_with(path, ".txt") || path_ends_with(path, ".data"))))
            continue;
        if (any_named && split == SPLIT_UNNAMED)
            context_note(arena->context, "%s is not named as a split, and is left out", path);
        else
            TRY(found_add(arena->context, found, split, PART_IMAGES, path));
        found->description = "tables";
        found->read = read_split;
    }
    return true;
}
