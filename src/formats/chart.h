// Charts as SVG, and their numbers as CSV.
#ifndef ONN_FORMATS_CHART_H
#define ONN_FORMATS_CHART_H

#include "base/files.h"

enum { MAX_SERIES = 12 };

typedef struct {
    const char *name;
    int count;
    double *x, *y;      // a NaN in `y` leaves its point out
    double *low, *high; // a band about `y`; may be nullptr
} Series;

typedef struct {
    const char *title, *x_label, *y_label; // with their units
    bool bars;
    int category_count; // if positive, x counts these names
    const char *const *categories;
    int series_count;
    Series series[MAX_SERIES];
} Chart;

// Adds a series of `count` points, with x counting from zero. The chart must have room.
[[nodiscard]] Series *chart_add(Arena *arena, Chart *chart, const char *name, int count,
                                bool banded);

// FileWriters of a Chart.
[[nodiscard]] bool chart_write_svg(Context *context, FILE *stream, const void *content);
[[nodiscard]] bool chart_write_csv(Context *context, FILE *stream, const void *content);

// 1, 2 or 5 times a power of ten, so that a span has a few ticks.
double chart_tick_step(double span);

// Of the nth series.
const char *chart_colour(int series);

#endif
