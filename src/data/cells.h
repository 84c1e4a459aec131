// Every cell of a table of samples, as a number.
#ifndef ONN_DATA_CELLS_H
#define ONN_DATA_CELLS_H

#include "data/request.h"
#include "formats/json.h"
#include "formats/table.h"

constexpr double LARGEST_FEATURE = 1e15;

typedef struct {
    Table table;
    TableRow *row;
    // [rows][columns]. Floats serve unless every cell is a byte: NaN if missing, infinite if text.
    uint8_t *bytes;
    float *values;
    // [columns][rows], as `folded_text` gives them; nullptr for a column with no text.
    const char ***words;
} Cells;

// The bytes are held by `arena`, so that they can become images, and the rest by `scratch`.
[[nodiscard]] bool cells_read(Arena *arena, Arena *scratch, const char *path,
                              const DataRequest *request, Cells *cells);

static inline float cell_value(const Cells *cells, int row, int column) {
    const size_t at = (size_t)row * cells->table.columns + column;
    return cells->bytes ? (float)cells->bytes[at] : cells->values[at];
}

// Holds until the next call.
[[nodiscard]] const char *cell_text(Context *context, const Cells *cells, int row, int column);
// Says why the cell is no number, naming its line and column, and returns false.
bool cell_refuse(Context *context, const Cells *cells, int row, int column);

// Any text as JSON, in one letter case. Bytes that are not UTF-8 become %XX.
[[nodiscard]] json_t *folded_text(Arena *arena, const char *text);

#endif
