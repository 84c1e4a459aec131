// The tables that drive a chip's heaters and set its ports.
#include "hardware/inputs.h"
#include "mesh/blocks.h"
#include "mesh/heater_table.h"

static const char HEATERS_FILE[] = "heaters.csv", PORTS_FILE[] = "ports.csv",
                  GAMMAS_FILE[] = "gammas.csv";

typedef struct {
    const Chip *chip;
    bool gammas;
} HeaterRows;

static bool write_heaters(Context *, FILE *stream, const void *content) {
    const HeaterRows *rows = content;
    const Chip *chip = rows->chip;
    fprintf(stream, "layer,block_row,block_col,factor,order,wire_a,wire_b,%s\n",
            rows->gammas ? "gamma" : "code,volts");
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        const int count = layer->layout.count;
        for (int block = 0; block < layer->block_count; block++)
            for (int item = 0; item < 2 * count; item++) {
                const Mzi *mzi = &layer->layout.mzis[item % count];
                const size_t heater =
                    layer->first_heater + (size_t)item * layer->block_count + block;
                fprintf(stream, "%d,%d,%d,%c,%d,%d,%d,", index, block / layer->block_columns,
                        block % layer->block_columns, item < count ? 'U' : 'V', item % count,
                        mzi->a, mzi->b);
                if (rows->gammas)
                    fprintf(stream, "%.9g\n", chip->gammas[heater]);
                else
                    fprintf(stream, "%d,%.12g\n", chip->codes[heater],
                            chip->codes[heater] * chip->heater.volts_a_code);
            }
    }
    return true;
}

static bool write_ports(Context *, FILE *stream, const void *content) {
    const Chip *chip = content;
    fputs("layer,block_row,block_col,wire,sign_u,sign_v,gain\n", stream);
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        const BlockArrays arrays = chip_arrays(chip, index, chip->base.state);
        for (int block = 0; block < layer->block_count; block++)
            for (int wire = 0; wire < layer->layout.size; wire++) {
                const size_t at = (size_t)wire * layer->block_count + block;
                // An attenuator cannot be negative, so V's sign on the same wire takes that over.
                const float sign_v = arrays.signs[layer->size[SECTION_GAINS] + at] *
                                     (arrays.gains[at] < 0 ? -1.0F : 1.0F);
                fprintf(stream, "%d,%d,%d,%d,%.0f,%.0f,%.9g\n", index, block / layer->block_columns,
                        block % layer->block_columns, wire, arrays.signs[at], sign_v,
                        fabsf(arrays.gains[at]));
            }
    }
    return true;
}

static bool settle(Context *context, Spec *spec) {
    return spec->train.method != RECIPE_FLOAT ||
           REFUSE(
               context,
               "a run of method float has no codes; train another method from it, with train.from");
}

static bool write_tables(const Package *package) {
    const Chip *chip = (const Chip *)package->model;
    Context *context = chip->base.context;
    const Spec *spec = &chip->base.spec;
    const char *heaters = package_add(package, HEATERS_FILE),
               *ports = package_add(package, PORTS_FILE);
    TRY(heaters && ports);
    TRY(file_write(context, heaters, write_heaters, &(HeaterRows){.chip = chip}));
    TRY(file_write(context, ports, write_ports, chip));
    package_instruct(package,
                     "%s gives each heater's code for a DAC of %d bits and %g V. `order` counts a "
                     "factor's MZIs along the light.",
                     HEATERS_FILE, spec->control.bits, spec->control.v_max);
    package_instruct(
        package,
        "%s gives each wire's gain, and the sign that follows each factor: -1 is a phase of pi.",
        PORTS_FILE);
    TRY(inputs_write(package));
    if (!*spec->control.gammas)
        return true;
    package_instruct(package, "The codes are for the one chip whose gammas are in %s.",
                     GAMMAS_FILE);
    const char *gammas = package_add(package, GAMMAS_FILE);
    TRY(gammas);
    return file_write(context, gammas, write_heaters, &(HeaterRows){.chip = chip, .gammas = true});
}

static bool read_heaters(Arena *arena, Chip *chip, const char *path) {
    Context *context = arena->context;
    PlaceTable places;
    int code_column;
    TRY(place_table_open(arena, chip, path, ROWS_OF_HEATERS, &places));
    TRY(table_require(context, &places.table, "code", &code_column));
    const int volts_column = table_find(&places.table, NAME_LIST("volts"));
    for (int i = 0; i < places.table.rows; i++) {
        Place place;
        int code;
        double volts;
        TRY(place_table_row(&places, i, &place));
        TRY(table_integer(context, places.row, code_column, 0, chip->heater.last_code, &code));
        chip->codes[chip->layers[place.layer].first_heater + place.index] = code;
        if (volts_column < 0)
            continue;
        TRY(table_number(context, places.row, volts_column, &volts));
        if (fabs(volts - code * chip->heater.volts_a_code) >
            fmax(chip->heater.volts_a_code / 2, 0.005))
            return REFUSE(context,
                          "code %d is %.4g V, not %.4g V; change both, or remove the column volts",
                          code, code * chip->heater.volts_a_code, volts) ||
                   table_blame(context, places.row);
    }
    return (size_t)places.table.rows == chip->heater_count ||
           REFUSE(context, "%s has %d of the chip's %zu heaters", path, places.table.rows,
                  chip->heater_count);
}

static bool read_ports(Arena *arena, Chip *chip, const char *path) {
    Context *context = arena->context;
    static const char *const NAMES[] = {"sign_u", "sign_v", "gain"};
    PlaceTable places;
    int columns[3];
    TRY(place_table_open(arena, chip, path, ROWS_OF_PORTS, &places));
    for (int k = 0; k < 3; k++)
        TRY(table_require(context, &places.table, NAMES[k], &columns[k]));
    for (int i = 0; i < places.table.rows; i++) {
        Place place;
        double values[3];
        TRY(place_table_row(&places, i, &place));
        for (int k = 0; k < 3; k++)
            TRY(table_number(context, places.row, columns[k], &values[k]));
        if (fabs(values[0]) != 1 || fabs(values[1]) != 1 || fabs(values[2]) > 1e30)
            return REFUSE(context, "a sign must be 1 or -1, and a gain below 1e30") ||
                   table_blame(context, places.row);
        const BlockArrays arrays = chip_arrays(chip, place.layer, chip->base.state);
        arrays.signs[place.index] = (float)values[0];
        arrays.signs[chip->layers[place.layer].size[SECTION_GAINS] + place.index] =
            (float)values[1];
        arrays.gains[place.index] = (float)values[2];
    }
    const size_t count =
        chip->section_start[SECTION_GAINS + 1] - chip->section_start[SECTION_GAINS];
    return (size_t)places.table.rows == count ||
           REFUSE(context, "%s has %d of the chip's %zu ports", path, places.table.rows, count);
}

static bool read_tables(const Package *package) {
    Chip *chip = (Chip *)package->model;
    const char *heaters = package_path(package, HEATERS_FILE),
               *ports = package_path(package, PORTS_FILE),
               *gammas = package_path(package, GAMMAS_FILE);
    TRY(heaters && ports && gammas);
    TRY(chip->heater_count == 0 || read_heaters(package->arena, chip, heaters));
    TRY(read_ports(package->arena, chip, ports));
    TRY(!*chip->base.spec.control.gammas || gammas_read_file(chip, gammas));
    TRY(inputs_read(package));
    // The tables hold no full-precision weights, so those that they build stand in.
    Blocks blocks;
    TRY(chip->base.ops->check_loaded(&chip->base));
    TRY(blocks_create(package->arena, chip, &blocks));
    blocks_build_drawn(&blocks, 0, chip->base.state);
    return true;
}

const Format FORMAT_DAC = {
    .families = 1 << FAMILY_MESH, .settle = settle, .write = write_tables, .read = read_tables};
