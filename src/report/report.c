#include "report/report.h"

#include "base/numeric.h"
#include "formats/table.h"
#include "report/page.h"
#include "run/own_files.h"
#include "spec/describe.h"
#include "study/evaluate.h"
#include "sweep/sweep_files.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang='en'><meta charset='utf-8'><meta name='viewport' "
    "content='width=device-width'>\n"
    "<style>body{font:15px/1.5 sans-serif;color:#1c2430;max-width:1280px;margin:2em auto;padding:0 "
    "1em}"
    "h2{border-top:1px solid #d8dde4;padding-top:.8em;margin:1em 0 0}p{color:#556;margin:.2em 0 "
    ".8em}"
    "svg{max-width:100%;height:auto;vertical-align:top}table{border-collapse:collapse}"
    "td,th{padding:.2em 1.2em .2em "
    "0;text-align:left}tr.true{font-weight:bold}pre{background:#f4f6f8;padding:1em;overflow:auto}</"
    "style>\n";

static bool write_audit(Arena *arena, const Page *page) {
    const Model *model = page->run->model;
    const json_t *result = audit(arena, page->run, false), *fidelity;
    TRY(result);
    page_section(
        page, "Scores",
        model->has_efficiency
            ? "On the test data, under each simulation. The bold row is what to expect once built."
            : "On the test data, with the full-precision weights and on the chip.");
    fputs("<table><tr><th>Simulation", page->stream);
    for (int task = 0; task < model->spec.task_count; task++) {
        page_text(page, "th", model->spec.tasks[task].name);
        fputs(model->has_efficiency ? "<th>light on detectors" : "", page->stream);
    }
    size_t index;
    json_array_foreach(json_object_get(result, "views"), index, fidelity) {
        fputs(strcmp(json_text_at(fidelity, "name"), model->true_fidelity.name) == 0
                  ? "\n<tr class='true'>"
                  : "\n<tr>",
              page->stream);
        page_text(page, "td", json_text_at(fidelity, "name"));
        for (int task = 0; task < model->spec.task_count; task++) {
            const json_t *score =
                json_object_get(json_object_get(fidelity, "tasks"), model->spec.tasks[task].name);
            fprintf(page->stream, "<td>%.2f%%", 100 * json_number_at(score, "accuracy"));
            if (model->has_efficiency)
                fprintf(page->stream, "<td>%.2f%%", 100 * json_number_at(score, "efficiency"));
        }
    }
    fputs("</table>\n", page->stream);
    if (json_object_get(result, "convergence"))
        fprintf(page->stream,
                "<p>Doubling the oversampling moves accuracy by at most %.2f points.</p>\n",
                100 * json_number_at(json_object_get(result, "convergence"), "accuracy_change"));
    else if (model->has_efficiency)
        page_text(page, "p",
                  "Run optonn audit to add a finer simulation, as evidence of convergence.");
    return true;
}

static bool add_curve(Arena *arena, const Table *table, int column, const char *name, double scale,
                      Chart *chart) {
    Context *context = arena->context;
    if (chart->series_count == MAX_SERIES)
        return true;
    TableRow *row = table_row_create(arena, table);
    const Series *series = chart_add(arena, chart, name, table->rows, false);
    TRY(row && series);
    for (int i = 0; i < table->rows; i++) {
        series->y[i] = NAN;
        TRY(table_row_load(context, row, i) && table_number(context, row, 0, &series->x[i]));
        TRY(!*table_text(row, column) || table_number(context, row, column, &series->y[i]));
        series->y[i] *= scale;
    }
    return true;
}

static bool write_history(Arena *arena, const Page *page) {
    const Model *model = page->run->model;
    const char *path = run_path(arena, page->run, HISTORY_FILE);
    Table table;
    TRY(path);
    if (!table_read(arena, path, &table)) // an imported or untrained run has no rows
        return arena->context->status == STATUS_BAD_INPUT;
    Chart accuracy = {.title = "Accuracy", "epoch", "accuracy (%)"},
          loss = {.title = "Training loss", "epoch", "mean loss"};
    for (int task = 0; task < model->spec.task_count; task++) {
        const int first = 3 + task * (3 + model->has_efficiency);
        const char *name = model->spec.tasks[task].name;
        TRY(add_curve(arena, &table, first, name, 1, &loss));
        TRY(add_curve(arena, &table, first + 1, arena_format(arena, "%s, training", name), 100,
                      &accuracy));
        TRY(add_curve(arena, &table, first + 2, arena_format(arena, "%s, validation", name), 100,
                      &accuracy));
    }
    page_section(
        page, "Learning",
        "Each stage is scored as it is simulated, and training accuracy includes any noise.");
    return page_chart(page, "accuracy", &accuracy) && page_chart(page, "loss", &loss);
}

// Each row of a flat JSON array, in percent of its sum.
static const float *row_shares(Arena *arena, const json_t *values, int rows, int columns) {
    float *shares = NEW(arena, float, (size_t)rows *columns);
    for (int row = 0; shares && row < rows; row++) {
        double sum = 1e-30;
        for (int i = row * columns; i < (row + 1) * columns; i++)
            sum += json_number_value(json_array_get(values, i));
        for (int i = row * columns; i < (row + 1) * columns; i++)
            shares[i] = (float)(100 * json_number_value(json_array_get(values, i)) / sum);
    }
    return shares;
}

static bool write_classes(Arena *arena, const Page *page) {
    const Model *model = page->run->model;
    const json_t *details = evaluate_by_class(arena, page->run);
    TRY(details);
    page_section(
        page, "Classes",
        "What each class of the test data is taken for. Tasks of over 100 classes are left out.");
    for (int task = 0; task < model->spec.task_count; task++) {
        const char *name = model->spec.tasks[task].name;
        const json_t *own = json_object_get(details, name);
        const int classes = model->shapes[task].classes,
                  outputs = model_outputs_of(model, task).count;
        if (!own)
            continue;
        Heatmap map = {name,
                       "decision",
                       "class",
                       "share of the class (%)",
                       {classes, classes},
                       row_shares(arena, json_object_get(own, "confusion"), classes, classes),
                       PALETTE_COUNTS,
                       100,
                       .names = model->shapes[task].class_names,
                       .named_columns = true};
        TRY(map.values &&
            page_heatmap(page, arena_format(arena, "confusion.%s", name), map, false));
        if (!model->has_efficiency)
            continue;
        map = (Heatmap){arena_format(arena, "%s: mean readings", name),
                        "detector",
                        "class",
                        "share of the readings (%)",
                        {classes, outputs},
                        row_shares(arena, json_object_get(own, "readings"), classes, outputs),
                        PALETTE_LIGHT,
                        .names = map.names};
        TRY(map.values &&
            page_heatmap(page, arena_format(arena, "readings-by-class.%s", name), map, false));
    }
    return true;
}

// What the sweep was made with, where that is not what the rest of the page shows.
static bool write_sweep_origin(Arena *arena, const Page *page, const json_t *sweep) {
    const Model *model = page->run->model;
    json_t *keys = spec_describe(arena, &model->spec), *value;
    json_t *changes = json_hold(arena, json_object());
    TRY(keys && changes);
    const char *key;
    json_object_foreach(json_object_get(sweep, "keys"), key, value) {
        if (!json_equal(value, json_object_get(keys, key)))
            json_object_set(changes, key, value);
    }
    json_object_update(changes, json_object_get(sweep, "set"));
    const char *list = described_list(arena, changes);
    TRY(list);
    const json_t *data = json_object_get(sweep, "data_crc32");
    const json_t *scored =
        json_object_get(run_recall(page->run, model->fidelity.name), "data_crc32");
    const bool other_data = data && scored && !json_equal(data, scored);
    const char *text =
        arena_format(arena, "%s%s%s%s", *list ? "With " : "", list, *list ? ". " : "",
                     other_data ? "On other test data than the scores above." : "");
    TRY(text);
    if (*text)
        page_text(page, "p", text);
    return true;
}

static bool write_sweeps(Arena *arena, const Page *page) {
    const char *folder = run_path(arena, page->run, SWEEPS_FOLDER);
    Listing files = {};
    TRY(folder && (!path_is_folder(folder) || folder_list(arena, folder, &files)));
    for (int i = 0, shown = 0; i < files.count; i++) {
        if (!path_ends_with(files.paths[i], ".json"))
            continue;
        const json_t *result = json_read(arena, files.paths[i]);
        // Passes over other files, and sweeps from before the tensors were edited.
        if (!json_array_size(json_object_get(result, "points")) ||
            json_number_at(result, "tensors_crc32") != page->run->stored_tensor_checksum)
            continue;
        TRY(json_number_at(result, "format") <= SWEEP_FORMAT ||
            REFUSE(arena->context, "%s needs a newer optonn", files.paths[i]));
        if (shown++ == 0)
            page_section(page, "Sweeps",
                         "Accuracy on the test data, over devices drawn from the noise.");
        Chart chart;
        TRY(write_sweep_origin(arena, page, result));
        TRY(sweep_chart(arena, result, &chart));
        TRY(page_chart(page, arena_format(arena, "sweep.%d", shown), &chart));
    }
    return true;
}

static bool write_page(Context *context, FILE *stream, const void *content) {
    SCOPED_ARENA(scratch, context);
    Page page = *(const Page *)content;
    page.stream = stream;
    const Spec *spec = &page.run->model->spec;
    const char *text = spec_text(&scratch, spec, TEXT_PLAIN),
               *title =
                   spec->family == FAMILY_MESH ? "An MZI-mesh network" : "A diffractive network";
    for (int task = 0; title && task < spec->task_count; task++)
        title =
            arena_format(&scratch, "%s%s%s", title, task ? ", " : " for ", spec->tasks[task].name);
    TRY(text && title);
    fputs(HEAD, stream);
    page_text(&page, "title", title);
    page_text(&page, "h1", title);
    TRY(write_audit(&scratch, &page) &&
        (spec->family == FAMILY_MESH ? page_chip : page_optics)(&page));
    TRY(write_history(&scratch, &page) && write_classes(&scratch, &page) &&
        write_sweeps(&scratch, &page));
    page_section(&page, "Spec", "Each figure is also in the folder report/, with its numbers.");
    page_text(&page, "pre", text);
    fputs("\n</html>\n", stream);
    return true;
}

json_t *report(Arena *arena, Run *run) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    const char *draft = folder_scratch(&scratch, run->folder, REPORT_FOLDER);
    TRY(draft);
    const Page page = {.run = run, .folder = path_in(&scratch, draft, REPORT_FOLDER)};
    const char *path = path_in(&scratch, draft, REPORT_FILE);
    TRY(page.folder && path);
    TRY(folder_create(context, page.folder));
    TRY(file_write(context, path, write_page, &page));
    TRY(run_lock(&scratch, run));
    TRY(own_files_replace(context, run->folder, draft, NAME_LIST(REPORT_FOLDER, REPORT_FILE),
                          USERS_FILE_REFUSES));
    return json_hold(arena, json_pack("{s:o?, s:o?}", "report",
                                      json_sprintf("%s/%s", run->folder, REPORT_FILE), "folder",
                                      json_sprintf("%s/%s", run->folder, REPORT_FOLDER)));
}
