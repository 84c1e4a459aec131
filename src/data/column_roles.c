#include "data/column_roles.h"

#include "base/numeric.h"
#include "data/samples.h"

#include <string.h>

enum { LEAST_NUMBERED_ROWS = 6, WIDE_TABLE = 64 };

// Small whole numbers from 0 or 1, with no gaps and none that is nearly everywhere; or words.
static bool counts_classes(const Cells *cells, int column) {
    int counts[MAX_CLASSES] = {}, low = MAX_CLASSES, high = 0, distinct = 0, most = 0;
    const int sampled = MIN(cells->table.rows, SURVEYED_ROWS);
    for (int i = 0; i < sampled; i++) {
        const float value =
            cell_value(cells, (int)share_start(cells->table.rows, i, sampled), column);
        if (!(value >= 0 && value < MAX_CLASSES && value == floorf(value)))
            return i == 0 && !isfinite(value);
        const int label = (int)value;
        distinct += counts[label]++ == 0;
        most = MAX(most, counts[label]);
        low = MIN(low, label);
        high = MAX(high, label);
    }
    return low <= 1 && distinct == high - low + 1 && most < 0.9 * sampled;
}

// Among unnamed pixels, which are all small whole numbers, the label is at one end. Format 1 took
// it so in every table.
static int label_at_an_end(const Cells *cells, const Columns *columns) {
    const Table *table = &cells->table;
    const int first = columns->inputs[0], last = columns->inputs[columns->count - 1];
    if (is_pixel_name(column_name(table, first)) != is_pixel_name(column_name(table, last)))
        return is_pixel_name(column_name(table, first)) ? last : first;
    const bool at_first = counts_classes(cells, first), at_last = counts_classes(cells, last);
    if (at_first != at_last ||
        (!at_first && !table->names && image_side_of_row(columns->count - 1)))
        return at_last ? last : first;
    return table_find(table, NAME_LIST("y"));
}

// The only column of repeated words, or else of a few repeated whole numbers.
static bool label_by_content(Arena *arena, const Cells *cells, const Columns *columns, int *label) {
    const int rows = MIN(cells->table.rows, SURVEYED_ROWS),
              last = columns->inputs[columns->count - 1];
    int texts = 0, wholes = 0, text = NO_COLUMN, whole = NO_COLUMN;
    for (int i = 0; i < columns->count; i++) {
        SCOPED_ARENA(scratch, arena->context);
        const int column = columns->inputs[i];
        Survey survey;
        TRY(column_survey(&scratch, cells, column, &survey));
        if (survey.distinct < 2 || !survey.repeats)
            continue;
        const bool is_text = survey_is_text(&survey);
        if (!is_text && (!survey.whole || square(survey.distinct) > 4.0 * rows))
            continue;
        if (names_agree(column_name(&cells->table, column), "y")) {
            *label = column;
            return true;
        }
        ++*(is_text ? &texts : &wholes);
        *(is_text ? &text : &whole) = column;
    }
    // Words elsewhere may be a feature, as with a site beside a grade.
    const bool words_win = wholes == 0 || text == last ||
                           (text == columns->inputs[0] && (wholes > 2 || whole != last));
    *label = texts == 1 && words_win ? text : (texts == 0 && wholes == 1 ? whole : NO_COLUMN);
    return true;
}

static bool has_own_names(const Table *table, const Columns *columns) {
    const char *name = column_name(table, columns->inputs[columns->count / 2]);
    return *name && !is_index(name);
}

bool find_label(Arena *arena, const Cells *cells, const DataRequest *request, Columns *columns) {
    const Table *table = &cells->table;
    int pixels = 0, *label = &columns->label;
    for (int i = 0; i < columns->count; i++) {
        const char *name = column_name(table, columns->inputs[i]);
        pixels += is_pixel_name(name);
        if (request->format_1 || !is_label_name(name))
            continue;
        if (*label != NO_COLUMN && !request->unlabelled)
            return REFUSE(arena->context,
                          "%s: both '%.80s' and '%.80s' could be the label; set tasks.label, and "
                          "list the inputs in tasks.columns",
                          table->path, table->names[*label], name);
        *label = columns->inputs[i];
    }
    if (request->format_1)
        *label = table_find(table, LABEL_NAMES);
    const bool unnamed = request->format_1 ? !table->names : !has_own_names(table, columns),
               images = unnamed && requested_kind(request) != KIND_OF_FEATURES;
    if (*label != NO_COLUMN || pixels == columns->count || columns->count == request->features ||
        (images && image_side_of_row(columns->count)))
        return true;
    if (request->format_1 || pixels == columns->count - 1 ||
        (unnamed && image_side_of_row(columns->count - 1)))
        *label = label_at_an_end(cells, columns);
    if (*label == NO_COLUMN && !request->format_1) {
        Columns others = {.inputs = NEW(arena, int, columns->count)};
        TRY(others.inputs);
        for (int i = 0; i < columns->count; i++)
            if (!is_pixel_name(column_name(table, columns->inputs[i])))
                others.inputs[others.count++] = columns->inputs[i];
        TRY(label_by_content(arena, cells, &others, label));
    }
    return *label != NO_COLUMN || (request->unlabelled && 2 * pixels > columns->count) ||
           REFUSE(arena->context,
                  "%s: cannot tell which column holds the labels; set tasks.label to its name, or "
                  "to its index from 0",
                  table->path);
}

bool find_identity(Arena *arena, const Cells *cells, const DataRequest *request, int column,
                   bool *identifies) {
    const Table *table = &cells->table;
    const char *name = column_name(table, column);
    *identifies = table->names && column == 0 &&
                  name_is_one_of(name, NAME_LIST("id", "index", "unnamed: 0", ""));
    if (request->format_1 || *identifies || is_pixel_name(name) || is_label_name(name))
        return true;
    *identifies = names_agree(name, "id") || strncmp(name, "unnamed: ", strlen("unnamed: ")) == 0;
    if (*identifies || table->rows < LEAST_NUMBERED_ROWS || (cells->bytes && table->rows > 256) ||
        (table->columns > WIDE_TABLE && column > 1 && column < table->columns - 2 &&
         !cells->words[column]))
        return true;
    SCOPED_ARENA(scratch, arena->context);
    Survey survey;
    TRY(column_survey(&scratch, cells, column, &survey));
    const bool unique = survey.distinct > 0 && !survey.repeats,
               numbers_rows =
                   survey.high - survey.low + 1 == (float)table->rows ||
                   (column == 0 && survey.rises && table->rows > 3 * LEAST_NUMBERED_ROWS) ||
                   path_ends_with(name, "_id") || path_ends_with(name, " id");
    *identifies = unique && (survey.words > survey.numbers ? column == 0 || !survey.numberish
                                                           : survey.whole && numbers_rows);
    return true;
}
