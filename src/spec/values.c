#include "spec/values.h"

#include "base/numeric.h"
#include "data/dataset.h"
#include "formats/quantity.h"
#include "spec/path_syntax.h"
#include "spec/response.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_automatic(const Key *key, const char *text) {
    return key->fallback && strcmp(key->fallback, "auto") == 0 && strcasecmp(text, "auto") == 0;
}

static bool parse_bounded(Context *context, const Key *key, const char *text, double *value) {
    const bool length = key->kind == KIND_LENGTH || key->kind == KIND_LENGTHS;
    if (!text)
        return REFUSE(context, "expected a single %s here", length ? "length" : "number");
    TRY(length ? length_parse(context, text, value) : number_parse(context, text, value));
    char low[32], high[32];
    return (*value >= key->low && *value <= key->high) ||
           REFUSE(context, "%.40s is out of range; use %s to %s", text,
                  length ? length_text(key->low, low) : number_text(key->low, low),
                  length ? length_text(key->high, high) : number_text(key->high, high));
}

static bool parse_integer(Context *context, const Key *key, const char *text, int *value) {
    double number;
    TRY(parse_bounded(context, key, text, &number));
    *value = (int)number;
    return number == *value || REFUSE(context, "%.40s is not a whole number", text);
}

static bool is_none(const char *text) {
    return strcasecmp(text, "none") == 0;
}

// A number whose default is `none` is then zero.
static bool may_be_none(const Key *key) {
    return key->fallback && is_none(key->fallback);
}

static bool parse_response_file(Context *context, const char *text, const char *folder,
                                Response *response) {
    char path[PATH_MAX];
    memset(response, 0, sizeof *response);
    if (is_none(text))
        return true;
    TRY(value_parse_path(context, text, folder, path));
    return response_read(context, path, response);
}

static bool add_column(Context *context, const char *name, ColumnList *list) {
    size_t used = 0;
    for (int i = 0; i < list->count; i++)
        used += strlen(list->names + used) + 1;
    TRY((name && *name) || REFUSE(context, "expected a column's name or index"));
    TRY(used + strlen(name) < sizeof list->names ||
        REFUSE(context, "the names take more than %zu bytes in all", sizeof list->names));
    list->count++;
    return value_copy_text(context, name, list->names + used, sizeof list->names - used);
}

bool value_from_text(Context *context, const Key *key, const char *text, const char *folder,
                     void *field) {
    const bool automatic = is_automatic(key, text);
    int *integer = field;
    if (!*text)
        return REFUSE(context, "the value is missing");
    switch (key->kind) {
    case KIND_INTEGER:
        *integer = AUTOMATIC;
        return automatic || parse_integer(context, key, text, integer);
    case KIND_NUMBER:
    case KIND_LENGTH:
        *(double *)field = automatic ? AUTOMATIC : 0;
        return automatic || (may_be_none(key) && is_none(text)) ||
               parse_bounded(context, key, text, field);
    case KIND_CHOICE:
        return choice_parse(context, text, key->choices, integer);
    case KIND_FLAG:
        TRY(choice_parse(context, text, FLAG_WORDS, integer));
        *integer %= 2;
        return true;
    case KIND_NAME:
        return value_copy_text(context, text, field, NAME_SIZE);
    case KIND_LIGHT_PATH:
        ((LightPath *)field)->count = ((LightPath *)field)->file_count = 0;
        return is_none(text) ||
               REFUSE(context,
                      "expected a list of elements, such as [{gap: 30cm}, {mask: a}, {gap: 30cm}]");
    case KIND_COLUMN:
        return value_copy_text(context, automatic ? "" : text, field, COLUMN_NAME_SIZE);
    case KIND_COLUMNS:
        *(ColumnList *)field = (ColumnList){};
        return automatic || add_column(context, text, field);
    case KIND_DATA:
        return dataset_is_known(text) ? value_copy_text(context, text, field, PATH_MAX)
                                      : value_parse_path(context, text, folder, field);
    case KIND_PATH:
        *(char *)field = '\0';
        return is_none(text) || value_parse_path(context, text, folder, field);
    case KIND_RESPONSE:
        return parse_response_file(context, text, folder, field);
    case KIND_GRID:
        integer[0] = AUTOMATIC;
        TRY(automatic || parse_integer(context, key, text, &integer[0]) ||
            BLAME(context, "give one size or [rows, columns]"));
        integer[1] = integer[0];
        return true;
    case KIND_LENGTHS:
        ((Lengths *)field)->count = !automatic;
        return automatic || parse_bounded(context, key, text, ((Lengths *)field)->metres);
    default:
        ((Regions *)field)->count = 0;
        return automatic || REFUSE(context, "expected a list of [row, column, height, width]");
    }
}

static bool parse_integers(Context *context, const Key *key, yaml_document_t *document,
                           const yaml_node_t *list, int count, const char *form, int *values) {
    if (node_length(list) != count)
        return REFUSE(context, "expected %s", form);
    for (int i = 0; i < count; i++)
        TRY(parse_integer(context, key, node_text(node_item(document, list, i)), &values[i]));
    return true;
}

static bool check_length(Context *context, int count, int most) {
    return (count >= 1 && count <= most) ||
           REFUSE(context, "expected a list of 1 to %d items", most);
}

static bool parse_response_rows(Context *context, yaml_document_t *document,
                                const yaml_node_t *list, Response *response) {
    TRY(check_length(context, node_length(list), MAX_RESPONSE_ROWS));
    memset(response, 0, sizeof *response);
    for (int i = 0; i < node_length(list); i++) {
        const yaml_node_t *row = node_item(document, list, i);
        double values[3];
        for (int k = 0; k < 3; k++) {
            const char *text =
                node_length(row) == 3 ? node_text(node_item(document, row, k)) : nullptr;
            TRY((text ? number_parse(context, text, &values[k])
                      : REFUSE(context, "expected [grey, phase, amplitude]")) ||
                BLAME(context, "row %d", i));
        }
        TRY(response_add(
                context, response,
                (ResponseRow){.grey = values[0], .phase = values[1], .amplitude = values[2]}) ||
            BLAME(context, "row %d", i));
    }
    return response_check(context, response);
}

bool value_from_node(Context *context, const Key *key, yaml_document_t *document,
                     const yaml_node_t *node, const char *folder, void *field) {
    const int count = node_length(node);
    if (node_text(node))
        return value_from_text(context, key, node_text(node), folder, field);
    if (key->kind == KIND_GRID)
        return parse_integers(context, key, document, node, 2, "[rows, columns]", field);
    if (key->kind == KIND_LENGTHS) {
        Lengths *lengths = field;
        TRY(check_length(context, count, COUNT_OF(lengths->metres)));
        lengths->count = count;
        for (int i = 0; i < count; i++)
            TRY(parse_bounded(context, key, node_text(node_item(document, node, i)),
                              &lengths->metres[i]));
        return true;
    }
    if (key->kind == KIND_COLUMNS) {
        TRY(check_length(context, count, COLUMN_LIST_SIZE / 2));
        *(ColumnList *)field = (ColumnList){};
        for (int i = 0; i < count; i++)
            TRY(add_column(context, node_text(node_item(document, node, i)), field));
        return true;
    }
    if (key->kind == KIND_RESPONSE)
        return parse_response_rows(context, document, node, field);
    if (key->kind != KIND_REGIONS)
        return REFUSE(context, "expected a single value, not a list or mapping");
    Regions *regions = field;
    TRY(check_length(context, count, MAX_DETECTORS));
    regions->count = count;
    for (int i = 0; i < count; i++)
        TRY(parse_integers(context, key, document, node_item(document, node, i), 4,
                           "[row, column, height, width]", regions->boxes[i]) ||
            BLAME(context, "detector %d", i));
    return true;
}

// Text that any YAML reader takes as a string stands bare. A JSON string is valid YAML.

// YAML 1.1 readers take 1e-05 for text, and want 1.0e-05.
static int write_number(FILE *stream, double value) {
    char text[32];
    const int mantissa = (int)strcspn(number_text(value, text), "e");
    const bool needs_point = text[mantissa] && !strchr(text, '.');
    return fprintf(stream, "%.*s%s%s", mantissa, text, needs_point ? ".0" : "", text + mantissa);
}

static int write_lengths(FILE *stream, const Lengths *lengths) {
    char text[32];
    if (lengths->count <= 1)
        return fprintf(stream, "%s",
                       lengths->count ? length_text(lengths->metres[0], text) : "auto");
    int written = 0;
    for (int i = 0; i < lengths->count; i++)
        written += fprintf(stream, "%s%s", i ? ", " : "[", length_text(lengths->metres[i], text));
    return written + fprintf(stream, "]");
}

static int write_regions(FILE *stream, const Regions *regions) {
    int written = 0;
    for (int i = 0; i < regions->count; i++) {
        const int *box = regions->boxes[i];
        written +=
            fprintf(stream, "%s[%d, %d, %d, %d]", i ? ", " : "[", box[0], box[1], box[2], box[3]);
    }
    return written + fprintf(stream, regions->count ? "]" : "auto");
}

static int write_columns(FILE *stream, const ColumnList *list) {
    int written = 0;
    const char *name = list->names;
    for (int i = 0; i < list->count; i++, name += strlen(name) + 1) {
        written += fprintf(stream, i ? ", " : "[");
        written += value_write_text(stream, name);
    }
    return written + fprintf(stream, list->count ? "]" : "auto");
}

// In full, so that a run does not depend on the file.
static int write_response(FILE *stream, const Response *response) {
    int written = 0;
    for (int i = 0; i < response->count; i++) {
        written += fprintf(stream, "%s[%.0f, ", i ? ",\n    " : "[", response->rows[i].grey);
        written += write_number(stream, response->rows[i].phase) + 2;
        fputs(", ", stream);
        written += write_number(stream, response->rows[i].amplitude) + 1;
        fputc(']', stream);
    }
    return written + fprintf(stream, response->count ? "]" : "none");
}

int value_write(FILE *stream, const Key *key, const void *field) {
    const int *integer = field;
    const double *number = field;
    char text[32];
    switch (key->kind) {
    case KIND_INTEGER:
        return *integer == AUTOMATIC ? fprintf(stream, "auto") : fprintf(stream, "%d", *integer);
    case KIND_NUMBER:
        return is_automatic(key, "auto") && *number == AUTOMATIC ? fprintf(stream, "auto")
                                                                 : write_number(stream, *number);
    case KIND_LENGTH:
        if (*number == 0 && may_be_none(key))
            return fprintf(stream, "none");
        return fprintf(stream, "%s", *number == AUTOMATIC ? "auto" : length_text(*number, text));
    case KIND_CHOICE:
        return fprintf(stream, "%s", key->choices[*integer]);
    case KIND_FLAG:
        return fprintf(stream, "%s", FLAG_WORDS[*integer]);
    case KIND_LIGHT_PATH:
        return path_write(stream, field);
    case KIND_COLUMN:
        return value_write_text(stream, *(const char *)field ? field : "auto");
    case KIND_COLUMNS:
        return write_columns(stream, field);
    case KIND_RESPONSE:
        return write_response(stream, field);
    case KIND_GRID:
        if (integer[0] == AUTOMATIC)
            return fprintf(stream, "auto");
        return integer[0] == integer[1] ? fprintf(stream, "%d", integer[0])
                                        : fprintf(stream, "[%d, %d]", integer[0], integer[1]);
    case KIND_LENGTHS:
        return write_lengths(stream, field);
    case KIND_REGIONS:
        return write_regions(stream, field);
    default:
        return value_write_text(stream, *(const char *)field ? field : "none");
    }
}

typedef struct {
    const Key *key;
    const void *field;
} Value;

static bool write_one_value(Context *, FILE *stream, const void *content) {
    const Value *value = content;
    return value_write(stream, value->key, value->field) >= 0;
}

char *value_text(Arena *arena, const Key *key, const void *field) {
    return text_from_writer(arena, write_one_value, &(Value){.key = key, .field = field});
}
