#include "tables.h"

#include "members.h"

#include <stdio.h>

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

void print_field(json_t *result) {
    const json_t *size = json_object_get(result, "size");
    printf("Wrote %.0f of %.0fx%.0f points, %.6g um apart.\n", number(result, "fields"),
           item(size, 0), item(size, 1), 1e6 * number(result, "pitch"));
    print_simulation(result);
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
