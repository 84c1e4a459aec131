#include "data/columns.h"

#include "base/numeric.h"
#include "data/samples.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_NUMBERED_ROWS = 6, FEW_LEVELS = 12, ROWS_SAMPLED = 2000 };

static const char *const *const LABEL_NAMES =
    NAME_LIST("label", "labels", "class", "class_name", "target", "category", "species", "digit");

static bool is_one_of(const char *name, const char *const *names) {
    return table_find(&(Table){.columns = 1, .names = (char **)&name}, names) == 0;
}

bool is_label_name(const char *name) {
    for (const char *const *known = LABEL_NAMES; *known; known++)
        if (names_agree(name, *known))
            return true;
    return is_one_of(name, LABEL_NAMES);
}

static bool is_pixel_name(const char *name) {
    const size_t digits = strspn(name, "0123456789");
    return strncmp(name, "pix", 3) == 0 || (digits > 0 && name[digits] == 'x');
}

static const char *column_name(const Table *table, int column) {
    return table->names ? table->names[column] : "";
}

bool column_survey(Arena *arena, const Cells *cells, int column, Survey *survey) {
    *survey = (Survey){.whole = true, .rises = true, .low = INFINITY, .high = -INFINITY};
    for (int row = 0; row < cells->table.rows; row++) {
        const float value = cell_value(cells, row, column);
        survey->words += isinf(value) != 0;
        survey->rises &= isfinite(value) && value > survey->high;
        if (!isfinite(value))
            continue;
        survey->numbers++;
        survey->whole &= value == floorf(value);
        survey->low = MIN(survey->low, value);
        survey->high = MAX(survey->high, value);
    }
    TRY(survey->levels = json_hold(arena, json_object()));
    int numberish = 0, filled = 0;
    for (int row = 0; row < cells->table.rows && survey->distinct <= 2 * MAX_CLASSES &&
                      (survey->whole || survey->words > 0);
         row++) {
        SCOPED_ARENA(scratch, arena->context);
        const float value = cell_value(cells, row, column);
        if (isnan(value))
            continue;
        const char *text = survey->words > 0 ? cell_text(arena->context, cells, row, column)
                                             : arena_format(&scratch, "%.0f", value);
        const char *level = text ? json_string_value(folded_text(&scratch, text)) : nullptr;
        TRY(level);
        const int count = (int)json_number_at(survey->levels, level) + 1;
        json_object_set_new(survey->levels, level, json_integer(count));
        survey->distinct += count == 1;
        survey->commonest = MAX(survey->commonest, count);
        numberish += isdigit((unsigned char)level[strspn(level, "+-<>~$\u20ac\u00a3 .")]) != 0;
        filled++;
    }
    survey->numberish = 2 * numberish > filled;
    return true;
}

bool survey_is_text(const Survey *survey) {
    const bool few = survey->distinct <= FEW_LEVELS;
    return survey->numberish ? few && survey->words > 1 && 5 * survey->words > survey->numbers
                             : survey->words > survey->numbers;
}

// Passes over the first `taken` of `used`, so that columns of one name are met in order.
static int find_named(const Table *table, const char *name, const int *used, int taken) {
    for (int column = 0; table->names && column < table->columns; column++) {
        int other = names_agree(table->names[column], name) ? 0 : taken + 1;
        while (other < taken && used[other] != column)
            other++;
        if (other == taken)
            return column;
    }
    return NO_COLUMN;
}

static bool is_index(const char *text) {
    return *text && strlen(text) < 9 && strspn(text, "0123456789") == strlen(text);
}

static int find_stated(const Table *table, const char *text) {
    const int named = find_named(table, text, nullptr, 0);
    if (named != NO_COLUMN || !is_index(text))
        return named;
    const int index = (int)strtol(text, nullptr, 10);
    return index < table->columns ? index : NO_COLUMN;
}

static bool refuse_absent(Context *context, const Table *table, const char *key, const char *text) {
    return REFUSE(context, "%s has no column '%.80s' for %s; it has %d columns, counted from 0, %s",
                  table->path, text, key, table->columns,
                  table->names ? "under a header" : "and no header");
}

static bool take_stated_inputs(Context *context, const Table *table, const ColumnList *list,
                               Columns *columns) {
    const char *name = list->names;
    for (columns->count = 0; columns->count < list->count; name += strlen(name) + 1) {
        const int column = find_stated(table, name);
        TRY(column != NO_COLUMN || refuse_absent(context, table, "tasks.columns", name));
        bool twice = column == columns->label;
        for (int i = 0; i < columns->count; i++)
            twice |= columns->inputs[i] == column;
        if (twice)
            return REFUSE(context, "%s: tasks.columns has '%.80s' twice, or it is the label",
                          table->path, name);
        columns->inputs[columns->count++] = column;
    }
    return true;
}

// The table's names, spelt as a description holds them.
static bool fold_names(Arena *arena, const Table *table, Table *folded) {
    *folded = *table;
    TRY(!table->names || (folded->names = NEW(arena, char *, table->columns)));
    for (int column = 0; table->names && column < table->columns; column++)
        TRY(folded->names[column] =
                (char *)json_string_value(folded_text(arena, table->names[column])));
    return true;
}

// Leaves the count at zero, and a message, if the training data's columns are not there.
static void follow_earlier(Context *context, const Table *table, const json_t *earlier,
                           Columns *columns) {
    const json_t *names = json_object_get(earlier, "names"),
                 *places = json_object_get(earlier, "inputs");
    const int count = (int)json_array_size(places), width = (int)json_number_at(earlier, "width"),
              label = (int)json_number_at(earlier, "label");
    const bool by_name = names && table->names;
    if (!by_name && table->columns != width && table->columns != count) {
        context_set_error(context, STATUS_BAD_INPUT,
                          "%s has %d columns, but the training data had %d, with %d inputs",
                          table->path, table->columns, width, count);
        return;
    }
    int absent = NO_COLUMN;
    for (int i = 0; i < count && absent == NO_COLUMN; i++) {
        const int place = (int)json_integer_value(json_array_get(places, i));
        const char *name = json_string_value(json_array_get(names, i));
        const int column = by_name ? find_named(table, name, columns->inputs, i)
                                   : (table->columns == width ? place : i);
        if (column == NO_COLUMN)
            absent = i;
        else
            columns->inputs[i] = column;
    }
    if (absent != NO_COLUMN) {
        context_set_error(context, STATUS_BAD_INPUT,
                          "%s has no column '%.80s', which the training data had; rename it, or "
                          "list this table's inputs in tasks.columns",
                          table->path, json_string_value(json_array_get(names, absent)));
        return;
    }
    columns->count = count;
    columns->label =
        by_name ? find_named(table, json_text_at(earlier, "label_name"), columns->inputs, count)
                : (table->columns == width ? label : NO_COLUMN);
}

static void remove_input(Columns *columns, int column) {
    int kept = 0;
    for (int i = 0; i < columns->count; i++)
        if (columns->inputs[i] != column)
            columns->inputs[kept++] = columns->inputs[i];
    columns->count = kept;
}

// Small whole numbers from 0 or 1, with no gaps and none that is nearly everywhere; or words.
static bool counts_classes(const Cells *cells, int column) {
    int counts[MAX_CLASSES] = {}, low = MAX_CLASSES, high = 0, distinct = 0, most = 0;
    const int sampled = MIN(cells->table.rows, ROWS_SAMPLED);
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
    const int rows = cells->table.rows, last = columns->inputs[columns->count - 1];
    int texts = 0, wholes = 0, text = NO_COLUMN, whole = NO_COLUMN;
    for (int i = 0; i < columns->count; i++) {
        SCOPED_ARENA(scratch, arena->context);
        const int column = columns->inputs[i];
        Survey survey;
        TRY(column_survey(&scratch, cells, column, &survey));
        if (survey.distinct < 2 || survey.distinct == rows)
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

// Takes the label from among `columns->inputs`, unless the table plainly has none.
static bool find_label(Arena *arena, const Cells *cells, const DataRequest *request,
                       Columns *columns) {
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

// Row numbers, and names that tell rows apart.
static bool find_identity(Arena *arena, const Cells *cells, const DataRequest *request, int column,
                          bool *identifies) {
    const Table *table = &cells->table;
    const char *name = column_name(table, column);
    *identifies =
        table->names && column == 0 && is_one_of(name, NAME_LIST("id", "index", "unnamed: 0", ""));
    if (request->format_1 || *identifies || is_pixel_name(name) || is_label_name(name))
        return true;
    *identifies = names_agree(name, "id") || strncmp(name, "unnamed: ", strlen("unnamed: ")) == 0;
    if (*identifies || table->rows < LEAST_NUMBERED_ROWS || (cells->bytes && table->rows > 256))
        return true;
    SCOPED_ARENA(scratch, arena->context);
    Survey survey;
    TRY(column_survey(&scratch, cells, column, &survey));
    const bool unique = survey.commonest == 1,
               numbers_rows =
                   survey.high - survey.low + 1 == (float)table->rows ||
                   (column == 0 && survey.rises && table->rows > 3 * LEAST_NUMBERED_ROWS) ||
                   path_ends_with(name, "_id") || path_ends_with(name, " id");
    *identifies = unique && (survey.words > survey.numbers ? column == 0 || !survey.numberish
                                                           : survey.whole && numbers_rows);
    return true;
}

static void leave_out(Context *context, const Table *table, int column, Columns *columns) {
    remove_input(columns, column);
    context_note(context, "%s: column %d (%.40s) is left out", table->path, column + 1,
                 column_name(table, column));
}

static int compare_headings(const void *a, const void *b, void *names) {
    return strverscmp(((char **)names)[*(const int *)a], ((char **)names)[*(const int *)b]);
}

static bool choose_alone(Arena *arena, const Cells *cells, const DataRequest *request,
                         Columns *columns) {
    const Table *table = &cells->table;
    for (columns->count = 0; columns->count < table->columns; columns->count++)
        columns->inputs[columns->count] = columns->count;
    remove_input(columns, columns->label);
    for (int column = 0; column < table->columns && columns->count != request->features; column++) {
        bool identifies = false;
        TRY(column == columns->label || find_identity(arena, cells, request, column, &identifies));
        if (identifies)
            leave_out(arena->context, table, column, columns);
    }
    TRY(columns->label != NO_COLUMN || columns->count == 0 ||
        find_label(arena, cells, request, columns));
    remove_input(columns, columns->label);
    return true;
}

// Drops remarks beside named pixels, and puts those in the order of their names.
static void keep_named_pixels(Context *context, const Table *table, const DataRequest *request,
                              Columns *columns) {
    int pixels = 0;
    for (int i = 0; i < columns->count; i++)
        pixels += is_pixel_name(column_name(table, columns->inputs[i]));
    columns->named_as_pixels =
        2 * pixels > columns->count && stated_kind(&request->reading) != KIND_OF_FEATURES;
    for (int i = columns->count - 1; columns->named_as_pixels && i >= 0; i--)
        if (!is_pixel_name(table->names[columns->inputs[i]]))
            leave_out(context, table, columns->inputs[i], columns);
    if (columns->named_as_pixels && !request->format_1)
        qsort_r(columns->inputs, columns->count, sizeof(int), compare_headings, table->names);
}

// The label is whichever column the inputs leave over.
static bool find_label_beside(Arena *arena, const Cells *cells, const DataRequest *request,
                              Columns *columns) {
    Columns rest = {.label = NO_COLUMN, .inputs = NEW(arena, int, cells->table.columns)};
    TRY(rest.inputs);
    for (int column = 0; column < cells->table.columns; column++) {
        bool used = false;
        for (int i = 0; i < columns->count; i++)
            used |= columns->inputs[i] == column;
        TRY(used || find_identity(arena, cells, request, column, &used));
        if (!used)
            rest.inputs[rest.count++] = column;
    }
    TRY(rest.count == 0 || find_label(arena, cells, &(DataRequest){}, &rest));
    columns->label = rest.label;
    return true;
}

bool columns_choose(Arena *arena, const Cells *cells, const DataRequest *request,
                    Columns *columns) {
    Context *context = arena->context;
    const Reading *reading = &request->reading;
    const Table *table = &cells->table;
    Table folded;
    *columns = (Columns){.label = NO_COLUMN, .inputs = NEW(arena, int, table->columns)};
    TRY(columns->inputs && fold_names(arena, table, &folded));
    if (request->columns)
        follow_earlier(context, &folded, request->columns, columns);
    const bool follows = columns->count > 0,
               listed = reading->columns.count > 0 && stated_kind(reading) == KIND_OF_EITHER;
    // Images may be laid out anew, and a list of names may stand for renamed columns.
    TRY(follows || !request->columns || request->kind == KIND_OF_IMAGES ||
        (listed && table->names && !is_index(reading->columns.names)));
    // An index was meant for the training data's order.
    const bool keeps_label = follows && (request->unlabelled || is_index(reading->label));
    const int stated =
        *reading->label && !keeps_label ? find_stated(table, reading->label) : NO_COLUMN;
    if (stated != NO_COLUMN)
        columns->label = stated;
    else if (*reading->label && !follows && !request->unlabelled)
        return refuse_absent(context, table, "tasks.label", reading->label);
    for (int i = 0; i < columns->count; i++)
        TRY(columns->inputs[i] != columns->label ||
            REFUSE(context, "%s: tasks.label names one of the inputs", table->path));
    if (!follows)
        TRY(listed ? take_stated_inputs(context, table, &reading->columns, columns)
                   : choose_alone(arena, cells, request, columns));
    if ((follows || listed) && columns->label == NO_COLUMN && !request->unlabelled &&
        !*reading->label)
        TRY(find_label_beside(arena, cells, request, columns));
    keep_named_pixels(context, table, request, columns);
    return columns->count > 0 || REFUSE(context, "%s has no columns of values", table->path);
}

json_t *columns_describe(Arena *arena, const Table *table, const Columns *columns) {
    json_t *places = json_hold(arena, json_array()), *names = json_hold(arena, json_array());
    SCOPED_ARENA(scratch, arena->context);
    TRY(places && names);
    for (int i = 0; i < columns->count; i++) {
        json_array_append_new(places, json_integer(columns->inputs[i]));
        json_array_append(names, folded_text(&scratch, column_name(table, columns->inputs[i])));
    }
    json_t *label_name = table->names && columns->label != NO_COLUMN
                             ? folded_text(&scratch, table->names[columns->label])
                             : nullptr;
    return json_hold(arena,
                     json_pack("{s:i, s:i, s:O, s:O*, s:O*, s:[]}", "width", table->columns,
                               "label", columns->label, "inputs", places, "label_name", label_name,
                               "names", table->names ? names : nullptr, "levels"));
}

bool columns_are_sound(const json_t *description) {
    const json_t *places = json_object_get(description, "inputs"),
                 *names = json_object_get(description, "names");
    const double width = json_number_at(description, "width"),
                 label = json_number_at(description, "label");
    const size_t count = json_array_size(places);
    TRY(count > 0 && (double)count <= width && width < 1e9 && label >= NO_COLUMN && label < width);
    for (size_t i = 0; i < count; i++) {
        const json_int_t place = json_integer_value(json_array_get(places, i));
        TRY(place >= 0 && place < (int)width &&
            (!names || json_is_string(json_array_get(names, i))));
    }
    return true;
}

json_t *column_levels(const json_t *description, int input) {
    json_t *levels = json_array_get(json_object_get(description, "levels"), input);
    return json_array_size(levels) > 0 ? levels : json_null();
}

void column_set_levels(json_t *description, int input, json_t *levels) {
    json_t *all = json_object_get(description, "levels");
    while (!json_is_null(levels) && json_array_size(all) <= (size_t)input)
        json_array_append(all, json_array_size(all) == (size_t)input ? levels : json_null());
}
