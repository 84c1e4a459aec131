#include "data/columns.h"

#include <stdlib.h>
#include <string.h>

// The next column of this name from `start` on, going round. So columns of one name are met in
// order.
static int find_named(const Table *table, const char *name, int start) {
    for (int i = 0; table->names && i < table->columns; i++)
        if (names_agree(table->names[(start + i) % table->columns], name))
            return (start + i) % table->columns;
    return NO_COLUMN;
}

static int find_stated(const Table *table, const char *text) {
    const int named = find_named(table, text, 0);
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
        const int column = by_name ? find_named(table, name, i > 0 ? columns->inputs[i - 1] + 1 : 0)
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
    const char *label_name = json_string_value(json_object_get(earlier, "label_name"));
    if (by_name && label_name)
        columns->label = find_named(table, label_name, 0);
    else if (!by_name && table->columns == width)
        columns->label = label;
}

static void remove_input(Columns *columns, int column) {
    int kept = 0;
    for (int i = 0; i < columns->count; i++)
        if (columns->inputs[i] != column)
            columns->inputs[kept++] = columns->inputs[i];
    columns->count = kept;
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
    bool *used = NEW(arena, bool, cells->table.columns);
    TRY(rest.inputs && used);
    for (int i = 0; i < columns->count; i++)
        used[columns->inputs[i]] = true;
    for (int column = 0; column < cells->table.columns; column++) {
        TRY(used[column] || find_identity(arena, cells, request, column, &used[column]));
        if (!used[column])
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
    TRY(columns->inputs);
    TRY(fold_names(arena, table, &folded));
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
        TRY(place >= 0 && place < (int)width);
        TRY(!names || json_is_string(json_array_get(names, i)));
        const json_t *levels = column_levels(description, (int)i);
        for (size_t level = 0; level < json_array_size(levels); level++)
            TRY(json_is_string(json_array_get(levels, level)));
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
