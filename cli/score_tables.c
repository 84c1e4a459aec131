#include "score_tables.h"

#include "members.h"
#include "tables.h"

#include <stdio.h>
#include <string.h>

static int name_width(json_t *tasks) {
    const char *name;
    const json_t *score;
    size_t width = strlen("task");
    json_object_foreach(tasks, name, score) {
        width = strlen(name) > width ? strlen(name) : width;
    }
    return (int)width;
}

// A figure that is not listed here is shown as a plain number, under its key.
typedef struct {
    const char *key, *heading;
    bool is_share;
} Column;

static const Column COLUMNS[] = {
    {.key = "accuracy", .heading = "accuracy", .is_share = true},
    {.key = "efficiency", .heading = "light on detectors", .is_share = true},
    {},
};

static const char SAMPLES[] = "samples";
enum { LABEL_WIDTH = 14, LEAST_FIGURE_WIDTH = 8 };

static Column column_for(const char *key) {
    for (const Column *column = COLUMNS; column->key; column++)
        if (strcmp(column->key, key) == 0)
            return *column;
    return (Column){.key = key, .heading = key};
}

// A score lists its main figure first.
static Column main_column(json_t *score) {
    const char *key = json_object_iter_key(json_object_iter(score));
    return column_for(key ? key : "");
}

static json_t *first_member(json_t *object) {
    return json_object_iter_value(json_object_iter(object));
}

static int column_width(Column column) {
    const int width = (int)strlen(column.heading);
    return width > LEAST_FIGURE_WIDTH || strcmp(column.key, SAMPLES) == 0 ? width
                                                                          : LEAST_FIGURE_WIDTH;
}

static void print_cell(Column column, double value) {
    const int width = column_width(column);
    if (strcmp(column.key, SAMPLES) == 0)
        printf("  %*.0f", width, value);
    else if (column.is_share)
        printf("  %*.2f%%", width - 1, 100 * value);
    else
        printf("  %*.4g", width, value);
}

static void print_headings(json_t *score) {
    const char *key;
    const json_t *value;
    json_object_foreach(score, key, value) {
        const Column column = column_for(key);
        printf("  %*s", column_width(column), column.heading);
    }
    putchar('\n');
}

// With a `label`, the rows start with it; the heading then names that column `label_heading`.
// A task with another main figure than the one above it gets headings of its own.
static void print_rows(json_t *tasks, const char *label_heading, const char *label, bool heading) {
    const int width = name_width(tasks), label_width = label ? LABEL_WIDTH : 0;
    const char *name, *key, *above = main_column(first_member(tasks)).key;
    json_t *score, *value;
    json_object_foreach(tasks, name, score) {
        if (heading || strcmp(main_column(score).key, above) != 0) {
            printf("%-*s%-*s", label_width, label_heading, width, "task");
            print_headings(score);
        }
        heading = false;
        above = main_column(score).key;
        printf("%-*s%-*s", label_width, label ? label : "", width, name);
        json_object_foreach(score, key, value) {
            print_cell(column_for(key), json_number_value(value));
        }
        putchar('\n');
    }
}

static void print_convergence(const json_t *convergence, Column column) {
    char key[64];
    snprintf(key, sizeof key, "%s_change", column.key);
    printf("From %s to %s, %s moves by at most ", text(convergence, "from"),
           text(convergence, "to"), column.heading);
    if (column.is_share)
        printf("%.2f points.\n", 100 * number(convergence, key));
    else
        printf("%.4g.\n", number(convergence, key));
}

void print_scores(json_t *result) {
    print_rows(json_object_get(result, "tasks"), "", nullptr, true);
    print_simulation(result);
    const json_t *telling = json_object_get(result, "task_identification");
    if (telling)
        printf("Telling the task from the readings: %.2f%% wrong (%.2f%% from their sum alone).\n",
               100 * number(telling, "error_rate"), 100 * number(telling, "error_rate_by_sum"));
}

void print_built(json_t *result) {
    print_scores(result);
    const json_t *faithful = json_object_get(result, "faithful");
    if (faithful) {
        printf("\nOnce built, with open edges and flat pixels (%s), expect:\n",
               text(faithful, "name"));
        print_rows(json_object_get(faithful, "tasks"), "", nullptr, true);
    }
}

void print_training(json_t *result) {
    print_built(result);
    printf("Took %.1f s; trained at %.0f samples a second.\n", number(result, "seconds"),
           number(result, "samples_per_second"));
}

void print_audit(json_t *result) {
    size_t index;
    const json_t *rows = json_object_get(result, "views"), *row;
    const json_t *convergence = json_object_get(result, "convergence");
    json_array_foreach(rows, index, row) {
        print_rows(json_object_get(row, "tasks"), "simulation", text(row, "name"), index == 0);
    }
    json_t *tasks = json_object_get(json_array_get(rows, 0), "tasks");
    if (convergence)
        print_convergence(convergence, main_column(first_member(tasks)));
    print_simulation(result);
}

static void print_files(json_t *result) {
    size_t index;
    const json_t *file;
    json_array_foreach(json_object_get(result, "files"), index, file) {
        printf("Wrote %s\n", json_string_value(file));
    }
}

static void print_point(const json_t *point, int width) {
    const char *task, *key;
    const json_t *score, *value;
    json_object_foreach(json_object_get(point, "tasks"), task, score) {
        json_object_foreach(json_object_get(point, "set"), key, value) {
            if (json_is_string(value))
                printf("%-*s  ", (int)strlen(key), json_string_value(value));
            else
                printf("%-*g  ", (int)strlen(key), json_number_value(value));
        }
        const json_t *interval = json_object_get(score, "interval");
        printf("%-*s  %5.0f  %6.2f%%  %5.2f  ", width, task, number(point, "draws"),
               100 * number(score, "mean"), 100 * number(score, "std"));
        if (interval)
            printf("%6.2f to %6.2f", 100 * item(interval, 0), 100 * item(interval, 1));
        else
            printf("%16s", "-");
        printf("  %4.0f%% above %.2f%%\n", 100 * number(score, "yield"),
               100 * number(score, "above"));
    }
}

void print_sweep(json_t *result) {
    size_t index;
    const char *key;
    const json_t *points = json_object_get(result, "points"), *point = json_array_get(points, 0),
                 *value;
    const int width = name_width(json_object_get(point, "tasks"));
    json_object_foreach(json_object_get(point, "set"), key, value) {
        printf("%s  ", key);
    }
    printf("%-*s  draws     mean    std      95%% interval  yield\n", width, "task");
    json_array_foreach(points, index, point) {
        print_point(point, width);
    }
    print_files(result);
}

void print_cost(json_t *result) {
    const char *name;
    json_t *tasks = json_object_get(result, "tasks"), *score;
    const int width = name_width(tasks);
    const Column first = main_column(first_member(tasks));
    printf("%-*s  %*s  %*s  %s-hardware product\n", width, "task", column_width(first),
           first.heading, column_width(first), "baseline", first.heading);
    json_object_foreach(tasks, name, score) {
        const Column column = main_column(score);
        char baseline_key[64];
        snprintf(baseline_key, sizeof baseline_key, "baseline_%s", column.key);
        printf("%-*s", width, name);
        print_cell(column, number(score, column.key));
        print_cell(column, number(score, baseline_key));
        printf("  %.2f\n", number(score, "product"));
    }
    printf("It costs %g against the baselines' %g, at %g a mask and %g a detector.\n",
           number(result, "cost"), number(result, "baseline_cost"), number(result, "layer_cost"),
           number(result, "detector_cost"));
}

void print_export(json_t *result) {
    size_t index;
    const json_t *file;
    const json_t *before = json_object_get(result, "before_rounding");
    json_array_foreach(json_object_get(result, "files"), index, file) {
        printf("%s%s", index ? ", " : "Wrote ", json_string_value(file));
    }
    puts(".");
    if (before && !json_equal(json_object_get(before, "tasks"), json_object_get(result, "tasks"))) {
        puts("Before rounding for export:");
        print_rows(json_object_get(before, "tasks"), "", nullptr, true);
        puts("As written:");
    }
    print_built(result);
}
