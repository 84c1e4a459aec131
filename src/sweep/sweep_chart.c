#include "sweep/sweep_chart.h"

#include "formats/quantity.h"
#include "spec/describe.h"
#include "sweep/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// The key along the chart: its points are `stride` apart.
typedef struct {
    const char *key;
    int count, stride;
} Along;

static const json_t *value_at(const SweepResult *result, int point, const char *key) {
    return json_object_get(result->points[point].values, key);
}

static Along find_along(const SweepResult *result) {
    const char *key;
    const json_t *first;
    Along best = {.key = "", .count = 1, .stride = 1};
    int period = result->point_count;
    json_object_foreach(result->points[0].values, key, first) {
        int stride = 1;
        while (stride < period && json_equal(first, value_at(result, stride, key)))
            stride++;
        if (period / stride >= best.count)
            best = (Along){.key = key, .count = period / stride, .stride = stride};
        period = stride;
    }
    return best;
}

static bool set_axis(Arena *arena, const SweepResult *result, Along along, double *x,
                     Chart *chart) {
    const char **names = NEW(arena, const char *, along.count);
    TRY(names);
    bool numeric = true, lengths = false;
    double largest = 0;
    for (int i = 0; i < along.count; i++) {
        const json_t *value = value_at(result, i * along.stride, along.key);
        TRY(names[i] = described_text(arena, value));
        numeric &= grid_value_number(value, &x[i]);
        lengths |= json_is_string(value);
        largest = fmax(largest, fabs(x[i]));
    }
    char text[32], *unit;
    const double in_unit = strtod(length_text(largest, text), &unit);
    for (int i = 0; i < along.count; i++)
        x[i] = !numeric ? i : x[i] * (lengths && largest > 0 ? in_unit / largest : 1);
    chart->categories = names;
    chart->category_count = numeric ? 0 : along.count;
    if (strcasecmp(along.key, "noise.phase") == 0)
        unit = "rad";
    else if (strcasecmp(along.key, "noise.gamma") == 0)
        unit = "rad/V\u00b2";
    else if (!numeric || !lengths)
        unit = nullptr;
    return (chart->x_label = unit ? arena_format(arena, "%s (%s)", along.key, unit) : along.key);
}

// The task's, and the values of the other keys at the series' `first` point.
static const char *series_name(Arena *arena, const SweepPoint *first, Along along,
                               const char *task) {
    const char *name = task, *key;
    const json_t *value;
    json_object_foreach(first->values, key, value) {
        if (strcmp(key, along.key) == 0)
            continue;
        const char *text = described_text(arena, value);
        TRY(text);
        TRY(name = arena_format(arena, "%s, %s=%s", name, key, text));
    }
    return name;
}

static bool add_series(Arena *arena, const SweepResult *result, Along along, int first, int task,
                       const double *x, Chart *chart) {
    const Figure *figure = result->tasks[task].figure;
    const double scale = figure_scale(figure);
    const char *name = series_name(arena, &result->points[first], along, result->tasks[task].name);
    TRY(name);
    const Series *series = chart_add(arena, chart, name, along.count, true);
    TRY(series);
    for (int i = 0; i < along.count; i++) {
        const Summary *summary = &result->points[first + i * along.stride].tasks[task].summary;
        series->x[i] = x[i];
        series->y[i] = scale * summary->mean;
        series->low[i] = series->y[i] - scale * summary->deviation;
        series->high[i] = series->y[i] + scale * summary->deviation;
        if (figure->is_share) {
            series->low[i] = fmax(0, series->low[i]);
            series->high[i] = fmin(scale, series->high[i]);
        }
    }
    return true;
}

bool sweep_chart(Arena *arena, const SweepResult *result, Chart *chart) {
    const Figure *figure = result->tasks[0].figure;
    const Along along = find_along(result);
    double *x = NEW(arena, double, along.count);
    TRY(x);
    *chart = (Chart){.title = "Mean over devices, \u00b1 one standard deviation"};
    TRY(chart->y_label = figure_axis_label(arena, figure));
    TRY(set_axis(arena, result, along, x, chart));
    for (int first = 0; first < result->point_count; first++) {
        if (first / along.stride % along.count != 0)
            continue;
        for (int task = 0; task < result->task_count; task++) {
            if (result->tasks[task].figure != figure)
                continue;
            if (chart->series_count == MAX_SERIES) {
                chart->title = "The first curves only; the CSV has all";
                return true;
            }
            TRY(add_series(arena, result, along, first, task, x, chart));
        }
    }
    return true;
}
