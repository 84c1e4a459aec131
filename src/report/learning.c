// The report's charts of the training's history.
#include "formats/table.h"
#include "report/page.h"
#include "train/history.h"

#include <math.h>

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
        TRY(table_row_load(context, row, i));
        TRY(table_number(context, row, 0, &series->x[i]));
        TRY(!*table_text(row, column) || table_number(context, row, column, &series->y[i]));
        series->y[i] *= scale;
    }
    return true;
}

// One chart serves all tasks that are judged by the figure.
static bool show_figure(Arena *arena, const Page *page, const Table *table, const Figure *figure) {
    const Model *model = page->run->model;
    const double scale = figure_scale(figure);
    Chart chart = {.x_label = "epoch"};
    TRY(chart.title = figure_title(arena, figure));
    TRY(chart.y_label = figure_axis_label(arena, figure));
    for (int task = 0; task < model->spec.task_count; task++) {
        if (model_main_figure(model, task) != figure)
            continue;
        const HistoryColumns columns = history_columns(model, task);
        const char *name = model->spec.tasks[task].name;
        const char *training = arena_format(arena, "%s, training", name);
        const char *validation = arena_format(arena, "%s, validation", name);
        TRY(training && validation);
        TRY(add_curve(arena, table, columns.training, training, scale, &chart));
        TRY(add_curve(arena, table, columns.validation, validation, scale, &chart));
    }
    return page_chart(page, figure->key, &chart);
}

static bool show_loss(Arena *arena, const Page *page, const Table *table) {
    const Model *model = page->run->model;
    Chart chart = {.title = "Training loss", .x_label = "epoch", .y_label = "mean loss"};
    for (int task = 0; task < model->spec.task_count; task++) {
        const int column = history_columns(model, task).loss;
        TRY(add_curve(arena, table, column, model->spec.tasks[task].name, 1, &chart));
    }
    return page_chart(page, "loss", &chart);
}

static bool is_first_with_its_figure(const Model *model, int task) {
    for (int earlier = 0; earlier < task; earlier++)
        if (model_main_figure(model, earlier) == model_main_figure(model, task))
            return false;
    return true;
}

bool page_learning(const Page *page) {
    const Model *model = page->run->model;
    SCOPED_ARENA(scratch, model->context);
    const char *path = run_path(&scratch, page->run, HISTORY_FILE);
    Table table;
    TRY(path);
    if (!table_read(&scratch, path, &table)) // an imported or untrained run has no rows
        return scratch.context->status == STATUS_BAD_INPUT;
    const char *remark = arena_format(
        &scratch, "Each stage is scored as it is simulated, and training %s includes any noise.",
        model_main_figure(model, 0)->heading);
    TRY(remark);
    page_section(page, "Learning", remark);
    for (int task = 0; task < model->spec.task_count; task++)
        if (is_first_with_its_figure(model, task))
            TRY(show_figure(&scratch, page, &table, model_main_figure(model, task)));
    return show_loss(&scratch, page, &table);
}
