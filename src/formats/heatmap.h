// A grid of values as a picture with axes and a colour bar, and as CSV.
#ifndef ONN_FORMATS_HEATMAP_H
#define ONN_FORMATS_HEATMAP_H

#include "formats/chart.h"
#include "formats/json.h"
#include "formats/png.h"

// The cyclic one is for phase: light at 0, blue, dark at pi, then red.
typedef enum { PALETTE_CYCLIC, PALETTE_LIGHT, PALETTE_COUNTS } Palette;

typedef struct {
    const char *title, *x_label, *y_label, *unit;
    int size[2];
    const float *values;
    Palette palette;
    double top;          // of the colour bar, which starts at zero
    double cell;         // its width on the axes, which are centred; zero to number the cells
    const json_t *names; // of numbered rows; may be nullptr
    bool named_columns;
    int box_count;
    const double (*boxes)[4]; // outlines in cells: row, column, height, width
} Heatmap;

// One pixel a value.
[[nodiscard]] bool heatmap_colours(Arena *arena, const Heatmap *map, Array *pixels);

// FileWriters of a Heatmap.
[[nodiscard]] bool heatmap_write_svg(Context *context, FILE *stream, const void *content);
[[nodiscard]] bool heatmap_write_csv(Context *context, FILE *stream, const void *content);

#endif
