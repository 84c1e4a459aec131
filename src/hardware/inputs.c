#include "hardware/inputs.h"

#include "data/columns.h"
#include "mesh/chip.h"

static const char INPUTS_FILE[] = "inputs.csv";

static const Chip *scaling_chip(const Package *package) {
    const Chip *chip = (const Chip *)package->model;
    return package->model->spec.family == FAMILY_MESH && chip->scaling.scales ? chip : nullptr;
}

static bool write_rows(Context *, FILE *stream, const void *content) {
    const Chip *chip = content;
    const json_t *columns = chip->base.shapes[0].columns;
    const int features = model_features(&chip->base);
    fputs("input,kind,column,name,level,offset,scale\n", stream);
    for (int input = 0, source = 0, level = 0; input < features; input++) {
        const json_t *levels = column_levels(columns, source),
                     *place = json_array_get(json_object_get(columns, "inputs"), source);
        const char *name =
                       json_string_value(json_array_get(json_object_get(columns, "names"), source)),
                   *word = json_string_value(json_array_get(levels, level));
        fprintf(stream, "%d,%s,%d,", input, word ? "level" : "number",
                place ? (int)json_integer_value(place) : source);
        table_write_text(stream, name ? name : "");
        fputc(',', stream);
        table_write_text(stream, word ? word : "");
        fprintf(stream, ",%.9g,%.9g\n", chip->scaling.offsets[input], chip->scaling.scales[input]);
        level = (size_t)level + 1 < json_array_size(levels) ? level + 1 : 0;
        source += level == 0;
    }
    fprintf(stream, "%d,bias,,,,0,1\n", features);
    return true;
}

bool inputs_write(const Package *package) {
    const Chip *chip = scaling_chip(package);
    if (!chip)
        return true;
    package_instruct(
        package,
        "%s says what drives each input: (value - offset) * scale, or 0 where the value "
        "is missing. A level's value is 1 if its column holds that word and otherwise "
        "0. The bias is always 1.",
        INPUTS_FILE);
    const char *path = package_add(package, INPUTS_FILE);
    TRY(path);
    return file_write(chip->base.context, path, write_rows, chip);
}

static bool is_never_header(const Table *, TableRow *, bool, const void *) {
    return false;
}

bool inputs_read(const Package *package) {
    const Chip *chip = scaling_chip(package);
    if (!chip)
        return true;
    Context *context = chip->base.context;
    const int features = model_features(&chip->base);
    const char *path = package_path(package, INPUTS_FILE);
    Table table;
    int input_column, offset_column, scale_column;
    TRY(path);
    TRY(table_read_mixed(package->arena, path, is_never_header, nullptr, &table));
    TRY(table_require(context, &table, "input", &input_column));
    TRY(table_require(context, &table, "offset", &offset_column));
    TRY(table_require(context, &table, "scale", &scale_column));
    TableRow *row = table_row_create(package->arena, &table);
    bool *met = NEW(package->arena, bool, features + 1);
    TRY(row && met);
    for (int i = 0; i < table.rows; i++) {
        int input;
        double offset, scale;
        TRY(table_row_load(context, row, i));
        TRY(table_integer(context, row, input_column, 0, features, &input));
        TRY(table_number(context, row, offset_column, &offset));
        TRY(table_number(context, row, scale_column, &scale));
        if (met[input])
            return REFUSE(context, "an earlier row has the same input") ||
                   table_blame(context, row);
        met[input] = true;
        if (input == features && (offset != 0 || scale != 1))
            return REFUSE(context, "the bias keeps an offset of 0 and a scale of 1") ||
                   table_blame(context, row);
        if (input == features)
            continue;
        chip->scaling.offsets[input] = (float)offset;
        chip->scaling.scales[input] = (float)scale;
    }
    return table.rows == features + 1 ||
           REFUSE(context, "%s has %d of the chip's %d inputs", path, table.rows, features + 1);
}
