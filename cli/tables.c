#include "tables.h"

#include <stdio.h>
#include <string.h>

static double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key) {
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : "";
}

static int name_width(json_t *tasks) {
    const char *name;
    const json_t *score;
    size_t width = strlen("task");
    json_object_foreach(tasks, name, score) {
        width = strlen(name) > width ? strlen(name) : width;
    }
    return (int)width;
}

// With a `label`, the rows start with it; the heading then names that column `label_heading`.
static void print_rows(json_t *tasks, const char *label_heading, const char *label, int heading) {
    const int width = name_width(tasks), label_width = label ? 14 : 0;
    const char *name;
    const json_t *score;
    json_object_foreach(tasks, name, score) {
        const json_t *efficiency = json_object_get(score, "efficiency");
        if (heading)
            printf("%-*s%-*s  accuracy  samples%s\n", label_width, label_heading, width, "task",
                   efficiency ? "  light on detectors" : "");
        heading = 0;
        printf("%-*s%-*s  %7.2f%%  %7.0f", label_width, label ? label : "", width, name,
               100 * number(score, "accuracy"), number(score, "samples"));
        if (efficiency)
            printf("  %17.2f%%", 100 * json_number_value(efficiency));
        putchar('\n');
    }
}

void print_text(json_t *result) {
    fputs(text(result, "text"), stdout);
}

void print_simulation(json_t *result) {
    const json_t *chip = json_object_get(result, "chip");
    if (chip)
        printf("Chip: %.0f MZIs, %.0f deep (%s); the heaters draw %.3g W.\n", number(chip, "mzis"),
               number(chip, "depth"), text(chip, "topology"), number(chip, "heater_watts"));
    if (!json_object_get(result, "physics"))
        return;
    printf("Physics: %s", text(result, "physics"));
    if (number(result, "oversample") > 1)
        printf(", %.0fx oversampled", number(result, "oversample"));
    printf(". Method: %s (the Fresnel form is %.3g%% off here).\n", text(result, "method"),
           100 * number(result, "fresnel_error"));
}

void print_scores(json_t *result) {
    print_rows(json_object_get(result, "tasks"), "", nullptr, 1);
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
        print_rows(json_object_get(faithful, "tasks"), "", nullptr, 1);
    }
}

void print_training(json_t *result) {
    print_built(result);
    printf("Took %.1f s; trained at %.0f samples a second.\n", number(result, "seconds"),
           number(result, "samples_per_second"));
}

void print_audit(json_t *result) {
    size_t index;
    const json_t *view, *convergence = json_object_get(result, "convergence");
    json_array_foreach(json_object_get(result, "views"), index, view) {
        print_rows(json_object_get(view, "tasks"), "simulation", text(view, "name"), index == 0);
    }
    if (convergence)
        printf("From %s to %s, accuracy moves by at most %.2f points.\n", text(convergence, "from"),
               text(convergence, "to"), 100 * number(convergence, "accuracy_change"));
    print_simulation(result);
}

static double item(const json_t *array, size_t index) {
    return json_number_value(json_array_get(array, index));
}

void print_field(json_t *result) {
    const json_t *size = json_object_get(result, "size");
    printf("Wrote %.0f of %.0fx%.0f points, %.6g um apart.\n", number(result, "fields"),
           item(size, 0), item(size, 1), 1e6 * number(result, "pitch"));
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
    const json_t *score;
    const int width = name_width(json_object_get(result, "tasks"));
    printf("%-*s  accuracy  baseline  accuracy-hardware product\n", width, "task");
    json_object_foreach(json_object_get(result, "tasks"), name, score) {
        printf("%-*s  %7.2f%%  %7.2f%%  %.2f\n", width, name, 100 * number(score, "accuracy"),
               100 * number(score, "baseline_accuracy"), number(score, "product"));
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
        print_rows(json_object_get(before, "tasks"), "", nullptr, 1);
        puts("As written:");
    }
    print_built(result);
}

void print_rotations(json_t *result) {
    size_t index;
    const json_t *entry;
    puts("wire_a wire_b phase");
    json_array_foreach(json_object_get(result, "rotations"), index, entry) {
        printf("%6.0f %6.0f %.17g\n", item(entry, 0), item(entry, 1), item(entry, 2));
    }
    fputs("signs:", stdout);
    json_array_foreach(json_object_get(result, "signs"), index, entry) {
        printf(" %+.0f", json_number_value(entry));
    }
    printf("\n%.0f MZIs deep (%s); rebuilt to %.1g.\n", number(result, "depth"),
           text(result, "topology"), number(result, "rebuild_error"));
}

void print_predictions(json_t *result) {
    size_t index, k;
    const json_t *prediction, *reading;
    json_array_foreach(json_object_get(result, "predictions"), index, prediction) {
        printf("%s[%.0f]  %s  class %.0f%s%s  readings", text(prediction, "file"),
               number(prediction, "index"), text(prediction, "task"), number(prediction, "class"),
               *text(prediction, "class_name") ? " " : "", text(prediction, "class_name"));
        json_array_foreach(json_object_get(prediction, "readings"), k, reading) {
            printf(" %.4g", json_number_value(reading));
        }
        putchar('\n');
    }
}

void print_data_info(json_t *result) {
    const json_t *size = json_object_get(result, "image_size"), *split, *count;
    printf("%s (%s)\n%.0f classes of ", text(result, "source"), text(result, "description"),
           number(result, "classes"));
    if (json_is_true(json_object_get(result, "table")))
        printf("%.0f features", item(size, 1));
    else
        printf("%.0fx%.0f images", item(size, 0), item(size, 1));
    const char *name;
    size_t label;
    json_array_foreach(json_object_get(result, "class_names"), label, count) {
        printf("%s%s", label ? ", " : ": ", json_string_value(count));
    }
    putchar('\n');
    const json_t *columns = json_object_get(result, "columns");
    if (columns)
        printf("the labels are in column %.0f, counted from 0%s%s\n", number(columns, "label"),
               *text(columns, "label_name") ? ": " : "", text(columns, "label_name"));
    json_object_foreach(json_object_get(result, "splits"), name, split) {
        printf("%s: %.0f samples, mean value %.4f; by class:", name, number(split, "samples"),
               number(split, "mean"));
        json_array_foreach(json_object_get(split, "per_class"), label, count) {
            printf(" %.0f", json_number_value(count));
        }
        putchar('\n');
    }
}

void print_fetched(json_t *result) {
    printf("%s is %s in %s\n", text(result, "name"),
           json_is_true(json_object_get(result, "downloaded")) ? "now" : "already",
           text(result, "folder"));
}

void print_report(json_t *result) {
    printf("Wrote %s\n", text(result, "report"));
}
