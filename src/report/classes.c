// The report's section on tasks that have classes.
#include "report/page.h"
#include "study/measure.h"

// Each row in percent of its sum.
static const float *row_shares(Arena *arena, const double *values, int rows, int columns) {
    float *shares = NEW(arena, float, (size_t)(rows * columns));
    for (int row = 0; shares && row < rows; row++) {
        double sum = 1e-30;
        for (int i = row * columns; i < (row + 1) * columns; i++)
            sum += values[i];
        for (int i = row * columns; i < (row + 1) * columns; i++)
            shares[i] = (float)(100 * values[i] / sum);
    }
    return shares;
}

static bool show_confusion(Arena *arena, const Page *page, int task, const double *confusion) {
    const Model *model = page->run->model;
    const char *name = model->spec.tasks[task].name;
    const int classes = model->shapes[task].classes;
    const Heatmap map = {.title = name,
                         .x_label = "decision",
                         .y_label = "class",
                         .unit = "share of the class (%)",
                         .size = {classes, classes},
                         .values = row_shares(arena, confusion, classes, classes),
                         .palette = PALETTE_COUNTS,
                         .top = 100,
                         .names = model->shapes[task].class_names,
                         .named_columns = true};
    TRY(map.values);
    return page_heatmap(page, arena_format(arena, "confusion.%s", name), map, false);
}

static bool show_readings(Arena *arena, const Page *page, int task, const double *readings) {
    const Model *model = page->run->model;
    const char *name = model->spec.tasks[task].name;
    const int classes = model->shapes[task].classes, outputs = model_outputs_of(model, task).count;
    const Heatmap map = {.title = arena_format(arena, "%s: mean readings", name),
                         .x_label = "detector",
                         .y_label = "class",
                         .unit = "share of the readings (%)",
                         .size = {classes, outputs},
                         .values = row_shares(arena, readings, classes, outputs),
                         .palette = PALETTE_LIGHT,
                         .names = model->shapes[task].class_names};
    TRY(map.values);
    return page_heatmap(page, arena_format(arena, "readings-by-class.%s", name), map, false);
}

static bool any_task_has_classes(const Model *model) {
    for (int task = 0; task < model->spec.task_count; task++)
        if (model_gives_classes(model, task))
            return true;
    return false;
}

bool page_classes(const Page *page) {
    const Model *model = page->run->model;
    if (!any_task_has_classes(model))
        return true;
    SCOPED_ARENA(scratch, model->context);
    Study study = {.arena = &scratch, .run = page->run};
    Measurement measurement;
    TRY(measure_by_class(&study, &measurement));
    page_section(
        page, "Classes",
        "What each class of the test data is taken for. Tasks of over 100 classes are left out.");
    for (int task = 0; task < model->spec.task_count; task++) {
        const ClassDetail *detail = &measurement.details[task];
        if (!detail->confusion)
            continue;
        TRY(show_confusion(&scratch, page, task, detail->confusion));
        if (model->has_efficiency) // its readings are powers
            TRY(show_readings(&scratch, page, task, detail->mean_readings));
    }
    return true;
}
