// A data set of tables: each row is a label, and the pixels of an image or plain features.
#include "base/memory.h"
#include "base/numeric.h"
#include "data/columns.h"
#include "data/readers.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LEVELS = 256 };

static bool read_named_labels(Arena *arena, const Cells *cells, const DataRequest *request,
                              int column, bool are_words, Samples *samples) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    const char **names = NEW(&scratch, const char *, cells->table.rows);
    TRY(names);
    for (int row = 0; row < cells->table.rows; row++) {
        const float value = cell_value(cells, row, column);
        const char *text = cell_text(context, cells, row, column);
        TRY(text);
        // A mark such as NA could be a class, which only the user can say.
        const bool is_class =
            *text && are_words &&
            (request->format_1 || *request->reading.label || names_agree(text, "none"));
        TRY(isfinite(value) || (isinf(value) ? are_words : is_class) ||
            cell_refuse(context, cells, row, column));
        TRY(names[row] = are_words
                             ? arena_format(&scratch, "%s", text)
                             : arena_format(&scratch, "%.15g", table_value(cells->row, column)));
    }
    return samples_name_labels(arena, names, request->format_1, samples) ||
           BLAME(context, "%s", cells->table.path);
}

static bool read_labels(Arena *arena, const Cells *cells, const DataRequest *request, int column,
                        Samples *samples) {
    Context *context = arena->context;
    const int rows = cells->table.rows;
    int *labels = NEW(arena, int, rows), words = 0, missing = 0, odd = -1, unused;
    bool signs = true, whole = true; // signs are -1 and 1, as for two-class machines
    TRY(labels);
    for (int row = rows - 1; row >= 0; row--) {
        const float value = cell_value(cells, row, column);
        const bool counts = value >= 0 && value == floorf(value);
        words += isinf(value) != 0;
        missing += isnan(value) != 0;
        signs &= fabsf(value) == 1 || value == 0;
        odd = counts && (value < MAX_CLASSES || !request->format_1) ? odd : row;
        whole &= counts && value < MAX_CLASSES;
        labels[row] = whole ? (int)value : 0;
    }
    if (missing == rows)
        return true;
    if (whole)
        return (samples->labels = labels);
    const bool are_words = 2 * (words + request->format_1 * missing) >= rows;
    if (are_words || odd < 0 || (!request->format_1 && (signs || *request->reading.label)))
        return read_named_labels(arena, cells, request, column, are_words, samples);
    TRY(table_row_load(context, cells->row, odd));
    return table_integer(context, cells->row, column, 0, MAX_CLASSES - 1, &unused);
}

static json_t *find_levels(Arena *arena, const Cells *cells, int column) {
    SCOPED_ARENA(scratch, arena->context);
    Survey survey;
    TRY(column_survey(&scratch, cells, column, &survey));
    if (!survey_is_text(&survey))
        return json_null();
    TRY(survey.distinct <= MOST_LEVELS ||
        REFUSE(arena->context,
               "%s: column %d holds more than %d different words; leave it out with tasks.columns",
               cells->table.path, column + 1, MOST_LEVELS));
    const char *words[MOST_LEVELS], *word;
    const json_t *recurs;
    int count = 0;
    json_object_foreach(survey.levels, word, recurs) {
        words[count++] = word;
        if (json_is_false(recurs) && survey.words > 10 * survey.distinct)
            context_note(arena->context, "%s: column %d has '%.40s' only once; is it misspelt?",
                         cells->table.path, column + 1, word);
    }
    qsort(words, count, sizeof *words, compare_names);
    json_t *levels = json_hold(arena, json_array());
    for (int i = 0; levels && i < count; i++)
        json_array_append_new(levels, json_string(words[i]));
    return levels;
}

// A missing word, or one that training never met, leaves every level missing.
static bool read_levels(Context *context, const Cells *cells, int column, const json_t *levels,
                        size_t width, float *values) {
    const size_t count = json_array_size(levels);
    bool noted = false;
    for (int row = 0; row < cells->table.rows; row++, values += width) {
        const char *word = cells->words[column] ? cells->words[column][row]
                                                : cell_text(context, cells, row, column);
        TRY(word);
        size_t found = 0;
        while (found < count && strcmp(word, json_string_value(json_array_get(levels, found))) != 0)
            found++;
        for (size_t level = 0; level < count; level++)
            values[level] = found == count ? NAN : (float)(level == found);
        if (found < count || noted || isnan(cell_value(cells, row, column)))
            continue;
        context_note(context, "%s:%d: the training data has no '%.40s', so it counts as missing",
                     cells->table.path, cells->table.lines[row].number, word);
        noted = true;
    }
    return true;
}

static bool read_features(Arena *arena, const Cells *cells, const DataRequest *request,
                          const Columns *columns, Samples *samples) {
    Context *context = arena->context;
    const int rows = cells->table.rows;
    const bool first = !request->columns && !request->features && !request->format_1;
    size_t width = 0;
    for (int i = 0; i < columns->count; i++) {
        json_t *levels = first && cells->words[columns->inputs[i]]
                             ? find_levels(arena, cells, columns->inputs[i])
                             : column_levels(request->columns, i);
        TRY(levels);
        column_set_levels(samples->columns, i, levels);
        width += MAX(1, json_array_size(levels));
    }
    TRY(memory_check(context, 4.0 * rows * (double)width, cells->table.path, "use fewer rows"));
    float *values = NEW(arena, float, rows *width);
    samples->images =
        (Images){.count = rows, .size = {1, (int)width}, .values = values, .is_table = true};
    TRY(values);
    size_t missing = 0;
    for (int i = 0; i < columns->count; i++) {
        const int column = columns->inputs[i];
        const json_t *levels = column_levels(samples->columns, i);
        TRY(json_is_null(levels) || read_levels(context, cells, column, levels, width, values));
        for (int row = 0; json_is_null(levels) && row < rows; row++) {
            const float value = values[row * width] = cell_value(cells, row, column);
            missing += isnan(value) != 0;
            TRY(isfinite(value) || (isnan(value) && !request->format_1) ||
                cell_refuse(context, cells, row, column));
        }
        values += MAX(1, json_array_size(levels));
    }
    if (missing > 0)
        context_note(context, "%s: %zu missing cells take their column's mean", cells->table.path,
                     missing);
    return true;
}

static bool find_image_size(Context *context, const Table *table, const Columns *columns,
                            int size[2]) {
    const int count = columns->count;
    char *rest = "";
    const long rows = columns->named_as_pixels && table->names
                          ? strtol(table->names[columns->inputs[count - 1]], &rest, 10)
                          : 0;
    size[0] = rows > 0 && rows <= count ? (int)rows : (int)sqrt(count);
    size[1] = count / size[0];
    return (size[0] * size[1] == count &&
            (rows > 0 ? size[1] == strtol(rest + 1, nullptr, 10) : size[0] == size[1])) ||
           REFUSE(context,
                  "%s: %d pixels make no square; name the columns 1x1, 1x2, ... by row and column",
                  table->path, count);
}

// Moves the pixels together, over the cells.
static bool pack_bytes(Context *context, const Cells *cells, const Columns *columns) {
    SCOPED_ARENA(scratch, context);
    const size_t count = columns->count;
    uint8_t *image = NEW(&scratch, uint8_t, count);
    TRY(image);
    bool in_order = true;
    for (size_t i = 1; i < count; i++)
        in_order &= columns->inputs[i] == columns->inputs[i - 1] + 1;
    for (size_t row = 0; row < (size_t)cells->table.rows; row++) {
        const uint8_t *line = cells->bytes + row * cells->table.columns;
        for (size_t i = 0; !in_order && i < count; i++)
            image[i] = line[columns->inputs[i]];
        memmove(cells->bytes + row * count, in_order ? line + columns->inputs[0] : image, count);
    }
    return true;
}

static bool read_pixels(Arena *arena, const Cells *cells, const DataRequest *request,
                        const Columns *columns, ValueRange range, Images *images) {
    Context *context = arena->context;
    const Table *table = &cells->table;
    const double stated = request->reading.full_scale;
    const float scale = stated > 0 ? (float)stated : (range.high > 1 ? 255.0F : 1);
    *images = (Images){.count = table->rows};
    TRY(find_image_size(context, table, columns, images->size));
    const bool packs =
        !request->format_1 || table->columns - columns->count <= (columns->label != NO_COLUMN);
    if (cells->bytes && scale == 255 && packs) {
        images->bytes = cells->bytes;
        return pack_bytes(context, cells, columns);
    }
    float *values = NEW(arena, float, (size_t)table->rows * columns->count);
    TRY(images->values = values);
    for (int row = 0; row < table->rows; row++)
        for (int i = 0; i < columns->count; i++) {
            const float value = cell_value(cells, row, columns->inputs[i]);
            TRY(isfinite(value) || cell_refuse(context, cells, row, columns->inputs[i]));
            if (value < 0 || value > scale || (stated <= 0 && scale > 1 && value != floorf(value)))
                return REFUSE(
                    context,
                    "%s:%d: a pixel is %g and the brightest %g, so their scale is unclear; "
                    "give whole numbers from 0 to 255 or values from 0 to 1, or set "
                    "tasks.full_scale, or tasks.columns: features",
                    table->path, table->lines[row].number, value, range.high);
            *values++ = value / scale;
        }
    return true;
}

// Of bytes, only as far as tells that they are bright.
static ValueRange find_range(const Cells *cells, const Columns *columns) {
    ValueRange range = {.whole = true};
    for (int row = 0; row < cells->table.rows && !(cells->bytes && range.high > 127); row++)
        for (int i = 0; i < columns->count; i++) {
            const float value = cell_value(cells, row, columns->inputs[i]);
            if (!isfinite(value))
                continue;
            range.low = MIN(range.low, value);
            range.high = MAX(range.high, value);
            range.whole &= value == floorf(value);
        }
    return range;
}

bool table_set_read(Arena *arena, const char *path, const DataRequest *request, Samples *samples) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    Cells cells;
    Columns columns;
    TRY(cells_read(arena, &scratch, path, request, &cells));
    TRY(columns_choose(&scratch, &cells, request, &columns));
    *samples = samples_of((Images){.count = cells.table.rows}, nullptr);
    TRY(columns.label == NO_COLUMN || request->unlabelled ||
        read_labels(arena, &cells, request, columns.label, samples));
    TRY(samples->columns = columns_describe(arena, &cells.table, &columns));
    const ValueRange range = find_range(&cells, &columns);
    const char *name =
        cells.table.names ? cells.table.names[columns.inputs[columns.count - 1]] : "";
    bool images = request->kind != KIND_OF_FEATURES && columns.named_as_pixels;
    if (!images && (stated_kind(&request->reading) == KIND_OF_IMAGES || request->columns ||
                    strspn(name, "0123456789") == strlen(name)))
        TRY(rows_are_images(context, request, columns.count, range, &images) ||
            BLAME(context, "%s", path));
    TRY(images ? read_pixels(arena, &cells, request, &columns, range, &samples->images)
               : read_features(arena, &cells, request, &columns, samples));
    TRY(samples_mend_emnist(arena, path_name(path), samples));
    return request->format_1 || samples_close_gaps(arena, 0, samples);
}

static bool read_split(Arena *arena, const Found *found, Split split, Samples *samples) {
    const char *path = found->places[split][PART_IMAGES];
    TRY(table_set_read(arena, path, found->request, samples));
    if (samples->labels)
        return true;
    TRY((split != SPLIT_TRAIN && found->places[SPLIT_TRAIN][PART_IMAGES]) ||
        REFUSE(arena->context, "%s has no column of labels; name one with tasks.label", path));
    context_note(arena->context, "%s has no labels, so it is left out", path);
    *samples = (Samples){};
    return true;
}

bool is_table_name(const char *path) {
    return path_ends_with_any(path, NAME_LIST(".csv", ".tsv", ".csv.gz", ".tsv.gz"));
}

// A zipped table beside its unzipped self is the same table.
static bool is_zipped_copy(Listing files, int index) {
    const char *path = files.paths[index];
    return index > 0 && path_ends_with(path, ".gz") &&
           strlen(files.paths[index - 1]) == strlen(path) - strlen(".gz") &&
           strncmp(files.paths[index - 1], path, strlen(path) - strlen(".gz")) == 0;
}

bool table_set_find(Arena *arena, Listing files, Found *found) {
    bool any_named = false, any_csv = false;
    for (int i = 0; i < files.count; i++) {
        any_csv |= is_table_name(files.paths[i]);
        any_named |= is_table_name(files.paths[i]) &&
                     split_in_name(path_name(files.paths[i])) != SPLIT_UNNAMED;
    }
    for (int i = 0; i < files.count; i++) {
        const char *path = files.paths[i];
        const Split split = split_in_name(path_name(path));
        const bool other_ending = !any_csv && (files.count == 1 || split != SPLIT_UNNAMED);
        if ((!is_table_name(path) && !other_ending) || is_zipped_copy(files, i) ||
            (found->request->format_1 && path_ends_with(path, ".gz")))
            continue;
        if (any_named && split == SPLIT_UNNAMED)
            context_note(arena->context, "%s is not named as a split, and is left out", path);
        else
            TRY(found_add(arena->context, found, split, PART_IMAGES, path));
        found->description = "tables";
        found->read = read_split;
        found->follows_training = true;
    }
    return true;
}
