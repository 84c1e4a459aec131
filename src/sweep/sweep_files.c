#include "sweep/sweep_files.h"

#include "base/numeric.h"
#include "formats/quantity.h"
#include "formats/table.h"
#include "run/own_files.h"
#include "spec/describe.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

static const char *const MEASURES[] = {"mean", "std", "min", "above", "yield"};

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

static void write_row(FILE *stream, const json_t *point, const char *task, const json_t *score,
                      const char *set) {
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
    fprintf(stream, ",%.9g,%d,", json_number_at(point, "yield"), SWEEP_FORMAT);
    table_write_text(stream, set);
    fputc('\n', stream);
}

static bool write_table(Context *context, FILE *stream, const void *content) {
    SCOPED_ARENA(scratch, context);
    const char *set = described_list(&scratch, json_object_get(content, "set"));
    TRY(set);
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
    fputs(",mean_low,mean_high,yield_low,yield_high,yield_all_tasks,format,set\n", stream);
    json_array_foreach(points, index, point) {
        json_object_foreach(json_object_get(point, "tasks"), name, value) {
            write_row(stream, point, name, value, set);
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
        TRY(names[i] = described_text(arena, value));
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
        const char *text = described_text(arena, value);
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

char *sweep_path(Arena *arena, const char *folder, const char *label, uint32_t number) {
    char *name = arena_format(arena, "%.100s", label);
    TRY(name);
    for (char *letter = name; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) || strchr("._=+-", *letter) ? *letter : '_';
    return arena_format(arena, "%s/%s-%08x", folder, name, number);
}

enum { JSON_FILE, CSV_FILE, SVG_FILE, FILE_COUNT };

// The name follows the content, so a file there with other content is someone else's work.
static bool is_free(Context *context, const char *path, const char *text) {
    SCOPED_ARENA(scratch, context);
    Bytes bytes;
    if (!path_is_taken(path))
        return true;
    TRY(file_check_replaceable(context, path));
    TRY(file_map(&scratch, path, &bytes));
    return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0;
}

static bool choose_paths(Arena *arena, const char *folder, const char *label,
                         const char *const texts[FILE_COUNT], const char *paths[FILE_COUNT]) {
    static const char *const EXTENSIONS[FILE_COUNT] = {"json", "csv", "svg"};
    uint32_t number = crc32_z(0, (const Bytef *)texts[JSON_FILE], strlen(texts[JSON_FILE]));
    for (bool all_free = false; !all_free; number++) {
        const char *stem = sweep_path(arena, folder, label, number);
        TRY(stem);
        all_free = true;
        for (int file = 0; file < FILE_COUNT; file++) {
            TRY(paths[file] = arena_format(arena, "%s.%s", stem, EXTENSIONS[file]));
            all_free &= is_free(arena->context, paths[file], texts[file]);
        }
    }
    return true;
}

static bool add_to_run(Arena *arena, const Run *run, const char *const paths[FILE_COUNT]) {
    const char *names[FILE_COUNT + 1] = {};
    for (int file = 0; file < FILE_COUNT; file++)
        TRY(names[file] = path_in(arena, SWEEPS_FOLDER, path_name(paths[file])));
    return own_files_add(arena->context, run->folder, names);
}

static bool write_json(Context *, FILE *stream, const void *result) {
    json_dumpf(result, stream, JSON_INDENT(2));
    fputc('\n', stream);
    return true;
}

bool sweep_files_write(Arena *arena, const Run *run, const char *folder, const char *label,
                       json_t *result) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    Chart chart;
    const char *texts[FILE_COUNT], *paths[FILE_COUNT];
    TRY(sweep_chart(&scratch, result, &chart));
    TRY(texts[JSON_FILE] = text_from_writer(&scratch, write_json, result));
    TRY(texts[CSV_FILE] = text_from_writer(&scratch, write_table, result));
    TRY(texts[SVG_FILE] = text_from_writer(&scratch, chart_write_svg, &chart));
    const char *runs_own = run ? run_path(&scratch, run, SWEEPS_FOLDER) : "";
    TRY(runs_own);
    const bool in_run =
        run && (strcmp(folder, runs_own) == 0 || paths_are_one_file(folder, runs_own));
    TRY(!in_run || run_lock(&scratch, run));
    TRY(folder_create(context, folder));
    TRY(choose_paths(&scratch, folder, label, texts, paths));
    for (int file = FILE_COUNT - 1; file >= 0; file--) // the report takes the JSON, so it is last
        TRY(file_write_text(context, paths[file], texts[file]));
    TRY(!in_run || add_to_run(&scratch, run, paths));
    json_object_set_new(result, "files",
                        json_pack("[sss]", paths[JSON_FILE], paths[CSV_FILE], paths[SVG_FILE]));
    return true;
}
