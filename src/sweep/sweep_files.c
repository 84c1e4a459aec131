#include "sweep/sweep_files.h"

#include "base/numeric.h"
#include "formats/table.h"
#include "spec/quantity.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const MEASURES[] = {"mean", "std", "min", "above", "yield"};

static const char *value_text(Arena *arena, const json_t *value) {
    return json_is_string(value) ? json_string_value(value)
                                 : arena_format(arena, "%.14g", json_number_value(value));
}

// Lengths are in metres.
static bool value_number(const json_t *value, double *number) {
    *number = json_number_value(value);
    return json_is_number(value) ||
           (json_is_string(value) && length_parse(&(Context){}, json_string_value(value), number));
}

static void write_interval(FILE *stream, const json_t *ends) {
    for (size_t i = 0; i < 2; i++)
        fprintf(stream, ends ? ",%.9g" : ",", json_number_value(json_array_get(ends, i)));
}

static void write_row(FILE *stream, const json_t *point, const char *task, const json_t *score) {
    const char *key;
    const json_t *value;
    double number;
    json_object_foreach(json_object_get(point, "set"), key, value) {
        if (value_number(value, &number))
            fprintf(stream, "%.14g", number);
        else
            table_write_text(stream, json_string_value(value));
        fputc(',', stream);
    }
    table_write_text(stream, task);
    fprintf(stream, ",%.0f", json_number_at(point, "draws"));
    for (int i = 0; i < COUNT_OF(MEASURES); i++)
        fprintf(stream, ",%.9g", json_number_at(score, MEASURES[i]));
    write_interval(stream, json_object_get(score, "interval"));
    write_interval(stream, json_object_get(score, "yield_interval"));
    fprintf(stream, ",%.9g,%d\n", json_number_at(point, "yield"), SWEEP_FORMAT);
}

static bool write_table(Context *, FILE *stream, const void *content) {
    const json_t *points = json_object_get(content, "points"), *point, *value;
    const char *name;
    size_t index;
    json_object_foreach(json_object_get(json_array_get(points, 0), "set"), name, value) {
        table_write_text(stream, name);
        fputc(',', stream);
    }
    fputs("task,draws", stream);
    for (int i = 0; i < COUNT_OF(MEASURES); i++)
        fprintf(stream, ",%s", MEASURES[i]);
    fputs(",mean_low,mean_high,yield_low,yield_high,yield_all_tasks,format\n", stream);
    json_array_foreach(points, index, point) {
        json_object_foreach(json_object_get(point, "tasks"), name, value) {
            write_row(stream, point, name, value);
        }
    }
    return true;
}

// The key along the chart: its points are `stride` apart.
typedef struct {
    const char *key;
    int count, stride;
} Along;

static const json_t *value_at(const json_t *points, int point, const char *key) {
    return json_object_get(json_object_get(json_array_get(points, point), "set"), key);
}

static Along find_along(const json_t *points) {
    const int total = (int)json_array_size(points);
    const char *key;
    const json_t *first;
    Along best = {"", 1, 1};
    int period = total;
    json_object_foreach(json_object_get(json_array_get(points, 0), "set"), key, first) {
        int stride = 1;
        while (stride < period && json_equal(first, value_at(points, stride, key)))
            stride++;
        if (period / stride >= best.count)
            best = (Along){key, period / stride, stride};
        period = stride;
    }
    return best;
}

static bool set_axis(Arena *arena, const json_t *points, Along along, double *x, Chart *chart) {
    const char **names = NEW(arena, const char *, along.count);
    TRY(names);
    bool numeric = true, lengths = false;
    double largest = 0;
    for (int i = 0; i < along.count; i++) {
        const json_t *value = value_at(points, i * along.stride, along.key);
        TRY(names[i] = value_text(arena, value));
        numeric &= value_number(value, &x[i]);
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

static bool add_series(Arena *arena, const json_t *points, Along along, int first, const char *task,
                       const double *x, Chart *chart) {
    const char *name = task, *key;
    const json_t *value;
    json_object_foreach(json_object_get(json_array_get(points, first), "set"), key, value) {
        const char *text = value_text(arena, value);
        TRY(text && (strcmp(key, along.key) == 0 ||
                     (name = arena_format(arena, "%s, %s=%s", name, key, text))));
    }
    const Series *series = chart_add(arena, chart, name, along.count, true);
    TRY(series);
    for (int i = 0; i < along.count; i++) {
        const json_t *score = json_object_get(
            json_object_get(json_array_get(points, first + i * along.stride), "tasks"), task);
        series->x[i] = x[i];
        series->y[i] = 100 * json_number_at(score, "mean");
        series->low[i] = fmax(0, series->y[i] - 100 * json_number_at(score, "std"));
        series->high[i] = fmin(100, series->y[i] + 100 * json_number_at(score, "std"));
    }
    return true;
}

bool sweep_chart(Arena *arena, const json_t *result, Chart *chart) {
    const json_t *points = json_object_get(result, "points"), *score;
    const Along along = find_along(points);
    double *x = NEW(arena, double, along.count);
    *chart = (Chart){"Mean over devices, \u00b1 one standard deviation", .y_label = "accuracy (%)"};
    TRY(x && set_axis(arena, points, along, x, chart));
    const char *task;
    for (int first = 0; first < (int)json_array_size(points); first++) {
        if (first / along.stride % along.count != 0)
            continue;
        json_object_foreach(json_object_get(json_array_get(points, first), "tasks"), task, score) {
            if (chart->series_count == MAX_SERIES)
                return (chart->title = "The first curves only; the CSV has all");
            TRY(add_series(arena, points, along, first, task, x, chart));
        }
    }
    return true;
}

bool sweep_files_write(Arena *arena, const char *stem, json_t *result) {
    Context *context = arena->context;
    const char *json = arena_format(arena, "%s.json", stem),
               *csv = arena_format(arena, "%s.csv", stem),
               *svg = arena_format(arena, "%s.svg", stem);
    Chart chart;
    TRY(json && csv && svg && sweep_chart(arena, result, &chart));
    TRY(file_write(context, csv, write_table, result) &&
        file_write(context, svg, chart_write_svg, &chart) && json_write(context, json, result));
    json_object_set_new(result, "files", json_pack("[sss]", json, csv, svg));
    return true;
}
