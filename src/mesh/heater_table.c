#include "mesh/heater_table.h"

#include <strings.h>

bool place_table_open(Arena *arena, const Chip *chip, const char *path, RowKind kind,
                      PlaceTable *places) {
    const char *const names[] = {"layer", "block_row", "block_col",
                                 kind == ROWS_OF_PORTS ? "wire" : "order", "factor"};
    *places = (PlaceTable){
        .chip = chip, .kind = kind, .seen = NEW(arena, bool, chip->base.parameter_count)};
    TRY(places->seen);
    TRY(table_read(arena, path, &places->table));
    for (int i = 0; i < COUNT_OF(names) - (kind == ROWS_OF_PORTS); i++)
        TRY(table_require(arena->context, &places->table, names[i], &places->columns[i]));
    return (places->row = table_row_create(arena, &places->table));
}

bool place_table_row(PlaceTable *places, int index, Place *place) {
    const Chip *chip = places->chip;
    Context *context = chip->base.context;
    const TableRow *row = places->row;
    const int *columns = places->columns;
    const bool ports = places->kind == ROWS_OF_PORTS;
    int block_row, block_column, item;
    TRY(table_row_load(context, places->row, index));
    TRY(table_integer(context, row, columns[0], 0, chip->layer_count - 1, &place->layer));
    const ChipLayer *layer = &chip->layers[place->layer];
    TRY(table_integer(context, row, columns[1], 0, layer->block_rows - 1, &block_row));
    TRY(table_integer(context, row, columns[2], 0, layer->block_columns - 1, &block_column));
    TRY(table_integer(context, row, columns[3], 0,
                      (ports ? layer->layout.size : layer->layout.count) - 1, &item));
    const char *factor = ports ? "U" : table_text(row, columns[4]);
    if (strcasecmp(factor, "V") == 0)
        item += layer->layout.count;
    else if (strcasecmp(factor, "U") != 0)
        return REFUSE(context, "the factor is '%.20s', not U or V", factor) ||
               table_blame(context, row);
    place->index =
        ((size_t)item * layer->block_rows + block_row) * layer->block_columns + block_column;
    bool *seen = &places->seen[layer->start[ports ? SECTION_GAINS : SECTION_PHASES] + place->index];
    if (*seen)
        return REFUSE(context, "an earlier row has the same %s", ports ? "port" : "heater") ||
               table_blame(context, row);
    return (*seen = true);
}

bool gammas_read_file(Chip *chip, const char *path) {
    Context *context = chip->base.context;
    SCOPED_ARENA(scratch, context);
    PlaceTable places;
    TRY(place_table_open(&scratch, chip, path, ROWS_OF_HEATERS, &places));
    const int v_pi = table_find(&places.table, NAME_LIST("v_pi", "vpi"));
    const int gamma = table_find(&places.table, NAME_LIST("gamma"));
    if ((gamma < 0) == (v_pi < 0))
        return REFUSE(context, "%s: the header needs one column, gamma or v_pi", path);
    for (int i = 0; i < places.table.rows; i++) {
        Place place;
        double value;
        TRY(place_table_row(&places, i, &place));
        TRY(table_number(context, places.row, MAX(gamma, v_pi), &value));
        const double found = gamma >= 0 ? value : PI / square(value);
        // Further off than this is a slip of units, or a dead heater that no code can drive.
        if (!(value > 0 && found > chip->heater.gamma / 10 && found < chip->heater.gamma * 10))
            return REFUSE(context,
                          "%g is not within ten times the gamma of %.4g that control.v_pi gives",
                          value, chip->heater.gamma) ||
                   table_blame(context, places.row);
        chip->gammas[chip->layers[place.layer].first_heater + place.index] = (float)found;
    }
    if ((size_t)places.table.rows < chip->heater_count)
        context_note(context, "%s has %d of %zu heaters; the others keep control.v_pi", path,
                     places.table.rows, chip->heater_count);
    return true;
}
