// Users' tables with a row for each heater or port, named as in the DAC export.
#ifndef ONN_MESH_HEATER_TABLE_H
#define ONN_MESH_HEATER_TABLE_H

#include "formats/table.h"
#include "mesh/chip.h"

typedef enum { ROWS_OF_HEATERS, ROWS_OF_PORTS } RowKind;

typedef struct {
    const Chip *chip;
    RowKind kind;
    Table table;
    TableRow *row;
    int columns[5]; // that name a row's place
    bool *seen;
} PlaceTable;

// Where a row belongs: `index` counts within a layer's phases or gains.
typedef struct {
    int layer;
    size_t index;
} Place;

[[nodiscard]] bool place_table_open(Arena *arena, const Chip *chip, const char *path, RowKind kind,
                                    PlaceTable *places);

// Loads a row. Refuses a place that the chip lacks, or that an earlier row had.
[[nodiscard]] bool place_table_row(PlaceTable *places, int index, Place *place);

// Reads a table of each heater's gamma or v_pi. Heaters that it lacks keep their own.
[[nodiscard]] bool gammas_read_file(Chip *chip, const char *path);

#endif
