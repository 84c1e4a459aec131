#include "formats/chart.h"

#include "base/numeric.h"
#include "formats/markup.h"
#include "formats/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    WIDTH = 480,
    LEFT = 62,
    RIGHT = 464,
    TOP = 34,
    BOTTOM = 244,
    LEGEND = 300,
    LEGEND_ROW = 17,
    MOST_MARKERS = 40,
    MOST_NAMED = 20
};

typedef struct {
    double low, high, step, start, end;
} Scale;

const char *chart_colour(int series) {
    // The first seven are Okabe and Ito's, which stay apart under colour blindness.
    static const char *const COLOURS[MAX_SERIES] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                    "#e69f00", "#56b4e9", "#000000", "#882255",
                                                    "#999933", "#332288", "#888888", "#44aa99"};
    return COLOURS[series % MAX_SERIES];
}

Series *chart_add(Arena *arena, Chart *chart, const char *name, int count, bool banded) {
    double *values = NEW(arena, double, 4 * (size_t)count);
    TRY(values && name);
    Series *series = &chart->series[chart->series_count++];
    *series = (Series){.name = name,
                       .count = count,
                       .x = values,
                       .y = values + count,
                       .low = banded ? values + 2 * count : nullptr,
                       .high = banded ? values + 3 * count : nullptr};
    for (int i = 0; i < count; i++)
        series->x[i] = i;
    return series;
}

static double place(const Scale *scale, double value) {
    return scale->start +
           (scale->end - scale->start) * (value - scale->low) / (scale->high - scale->low);
}

static void cover(Scale *scale, double value) {
    scale->low = fmin(scale->low, value);
    scale->high = fmax(scale->high, value);
}

double chart_tick_step(double span) {
    const double rough = span / 6, power = pow(10, floor(log10(rough)));
    return power * (rough > 5 * power ? 10 : (rough > 2 * power ? 5 : (rough > power ? 2 : 1)));
}

static void settle(Scale *scale, bool to_ticks) {
    if (scale->low > scale->high)
        cover(scale, 0);
    if (scale->high - scale->low <= 1e-9 * fabs(scale->high) + 1e-300) {
        const double margin = scale->high == 0 ? 1 : fabs(scale->high) / 100;
        scale->low -= margin;
        scale->high += margin;
    }
    scale->step = chart_tick_step(scale->high - scale->low);
    if (!to_ticks)
        return;
    scale->low = floor(scale->low / scale->step + 1e-9) * scale->step;
    scale->high = ceil(scale->high / scale->step - 1e-9) * scale->step;
}

static void find_scales(const Chart *chart, Scale *x, Scale *y) {
    *x = (Scale){.low = INFINITY, .high = -INFINITY, .start = LEFT, .end = RIGHT};
    *y = (Scale){.low = INFINITY, .high = -INFINITY, .start = BOTTOM, .end = TOP};
    for (const Series *series = chart->series; series < chart->series + chart->series_count;
         series++)
        for (int i = 0; i < series->count; i++) {
            const double margin = chart->bars || chart->category_count ? 0.5 : 0;
            cover(x, series->x[i] - margin);
            cover(x, series->x[i] + margin);
            cover(y, series->low ? series->low[i] : series->y[i]);
            cover(y, series->high ? series->high[i] : series->y[i]);
        }
    if (chart->bars)
        cover(y, 0);
    settle(x, false);
    settle(y, true);
    if (chart->bars || chart->category_count)
        x->step = x->high - x->low <= MOST_NAMED ? 1 : ceil(x->step);
}

static void write_ticks(FILE *stream, const Chart *chart, const Scale *scale, bool vertical) {
    const double first = ceil(scale->low / scale->step - 1e-9);
    for (int i = 0; (first + i) * scale->step <= scale->high + 1e-9 * scale->step; i++) {
        const double value = (first + i) * scale->step + 0.0, at = place(scale, value);
        char text[32];
        snprintf(text, sizeof text, "%.7g", value);
        if (vertical) {
            fprintf(stream, "<path d='M%d %.1fH%d' stroke='#e4e4e4'/>", LEFT, at, RIGHT);
            svg_write_text(stream, LEFT - 6, at + 4, "text-anchor='end'", text);
            continue;
        }
        fprintf(stream, "<path d='M%.1f %dv4' stroke='#444'/>", at, BOTTOM);
        svg_write_text(stream, at, BOTTOM + 17, "",
                       value >= 0 && value < chart->category_count ? chart->categories[(int)value]
                                                                   : text);
    }
}

static void write_line(FILE *stream, const Series *series, const Scale *x, const Scale *y) {
    if (series->low) {
        fputs("<polygon opacity='.18' stroke='none' points='", stream);
        for (int i = 0; i < 2 * series->count; i++) {
            const int point = i < series->count ? i : 2 * series->count - 1 - i;
            fprintf(stream, "%.1f,%.1f ", place(x, series->x[point]),
                    place(y, (i < series->count ? series->low : series->high)[point]));
        }
        fputs("'/>", stream);
    }
    fputs("<polyline fill='none' stroke-width='1.8' points='", stream);
    for (int i = 0; i < series->count; i++)
        if (!isnan(series->y[i]))
            fprintf(stream, "%.1f,%.1f ", place(x, series->x[i]), place(y, series->y[i]));
    fputs("'/>", stream);
    for (int i = 0; series->count <= MOST_MARKERS && i < series->count; i++)
        if (!isnan(series->y[i]))
            fprintf(stream, "<circle cx='%.1f' cy='%.1f' r='2'/>", place(x, series->x[i]),
                    place(y, series->y[i]));
}

static void write_bars(FILE *stream, const Chart *chart, int index, const Scale *x,
                       const Scale *y) {
    const Series *series = &chart->series[index];
    const double width = 0.8 / chart->series_count;
    for (int i = 0; i < series->count; i++)
        if (!isnan(series->y[i]) && series->y[i] != 0)
            fprintf(stream, "<path stroke='none' d='M%.2f %.1fV%.1fh%.2fV%.1fz'/>",
                    place(x, series->x[i] - 0.4 + index * width), place(y, 0),
                    place(y, series->y[i]), place(x, width) - place(x, 0), place(y, 0));
}

static int legend_columns(const Chart *chart) {
    size_t longest = 0;
    for (int i = 0; i < chart->series_count; i++)
        longest = MAX(longest, strlen(chart->series[i].name));
    return MAX(1, (RIGHT - LEFT) / (7 * (int)longest + 28));
}

bool chart_write_svg(Context *, FILE *stream, const void *content) {
    const Chart *chart = content;
    const int columns = legend_columns(chart);
    Scale x, y;
    find_scales(chart, &x, &y);
    svg_write_start(stream, WIDTH,
                    LEGEND - 8 + LEGEND_ROW * divide_up(chart->series_count, columns));
    svg_write_text(stream, WIDTH / 2.0, 20, "font-weight='bold' font-size='13'", chart->title);
    svg_write_text(stream, (LEFT + RIGHT) / 2.0, BOTTOM + 35, "", chart->x_label);
    svg_write_text(stream, -(TOP + BOTTOM) / 2.0, 15, "transform='rotate(-90)'", chart->y_label);
    write_ticks(stream, chart, &y, true);
    write_ticks(stream, chart, &x, false);
    for (int i = 0; i < chart->series_count; i++) {
        const int left = LEFT + i % columns * ((RIGHT - LEFT) / columns),
                  line = LEGEND + i / columns * LEGEND_ROW;
        fprintf(stream, "<g fill='%s' stroke='%s'>", chart_colour(i), chart_colour(i));
        if (chart->bars)
            write_bars(stream, chart, i, &x, &y);
        else
            write_line(stream, &chart->series[i], &x, &y);
        fprintf(stream, "<rect x='%d' y='%d' width='9' height='9'/></g>\n", left, line - 9);
        svg_write_text(stream, left + 14, line, "text-anchor='start'", chart->series[i].name);
    }
    fprintf(stream, "<path d='M%d %dV%dH%d' fill='none' stroke='#444'/>\n</svg>\n", LEFT, TOP,
            BOTTOM, RIGHT);
    return true;
}

bool chart_write_csv(Context *, FILE *stream, const void *content) {
    const Chart *chart = content;
    fputs("series,", stream);
    table_write_text(stream, chart->x_label);
    fputc(',', stream);
    table_write_text(stream, chart->y_label);
    fputc('\n', stream);
    for (const Series *series = chart->series; series < chart->series + chart->series_count;
         series++)
        for (int i = 0; i < series->count; i++) {
            if (isnan(series->y[i]))
                continue;
            table_write_text(stream, series->name);
            fputc(',', stream);
            if (chart->category_count)
                table_write_text(stream, chart->categories[(int)series->x[i]]);
            else
                fprintf(stream, "%.9g", series->x[i]);
            fprintf(stream, ",%.9g\n", series->y[i]);
        }
    return true;
}
