#include "train/history.h"

#include "base/numeric.h"
#include "study/score.h"

#include <string.h>

// A row has the epoch, the step and the stage. Then each task has its loss, its main figure in
// training, and all of its figures on the validation split.
enum { LEADING_COLUMNS = 3, TRAINING_COLUMNS = 2 };

HistoryColumns history_columns(const Model *model, int task) {
    int first = LEADING_COLUMNS;
    for (int earlier = 0; earlier < task; earlier++)
        first += TRAINING_COLUMNS + model->objectives[earlier]->figure_count;
    return (HistoryColumns){
        .loss = first, .training = first + 1, .validation = first + TRAINING_COLUMNS};
}

// Of one task.
typedef struct {
    const char *name;
    const Objective *objective;
    bool trained; // on any sample since the last row
    double loss, training;
    Score validation;
} Progress;

static Progress find_progress(const Model *model, Tally tally, const Query *validation) {
    const double seen = MAX(1, tally.samples);
    return (Progress){.name = model->spec.tasks[validation->task].name,
                      .objective = model->objectives[validation->task],
                      .trained = tally.samples > 0,
                      .loss = tally.loss / seen,
                      .training = tally.merit / seen,
                      .validation = query_score(model, validation)};
}

static const char *add_cell(Arena *arena, const char *row, bool known, double value) {
    return known ? arena_format(arena, "%s,%.6g", row, value) : arena_format(arena, "%s,", row);
}

static const char *extend_row(Arena *arena, const char *row, const Progress *progress) {
    const Score *validation = &progress->validation;
    TRY(row = add_cell(arena, row, progress->trained, progress->loss));
    TRY(row = add_cell(arena, row, progress->trained, progress->training));
    for (int i = 0; i < progress->objective->figure_count; i++)
        TRY(row = add_cell(arena, row, validation->samples > 0, validation->figures[i]));
    return row;
}

static const char *extend_note(Arena *arena, const char *note, const Progress *progress) {
    const Figure *figure = &progress->objective->kind->figures[0];
    const bool validated = progress->validation.samples > 0;
    const double value = validated ? score_main(progress->validation) : progress->training;
    char text[FIGURE_TEXT_SIZE];
    return arena_format(arena, "%s  %s: loss %.3f, %s %s", note, progress->name, progress->loss,
                        validated ? "validation" : "training", figure_text(figure, value, text));
}

bool history_add_row(Run *run, const Splits *splits, const Fidelity *fidelity, double epoch,
                     TrainingState *state) {
    Model *model = run->model;
    SCOPED_ARENA(scratch, model->context);
    const int tasks = model->spec.task_count;
    Query queries[MAX_TASKS] = {};
    for (int task = 0; task < tasks; task++)
        TRY(query_create(&scratch, model, task, splits[task].validation, &queries[task]));
    TRY(queries_answer(model, fidelity, queries, tasks));
    const char *row = arena_format(&scratch, "%.6g,%lld,%s", epoch, (long long)state->counters.step,
                                   fidelity->name);
    const char *note = arena_format(&scratch, "epoch %.4g (%s)", epoch, fidelity->name);
    TRY(row && note);
    for (int task = 0; task < tasks; task++) {
        const Progress progress = find_progress(model, state->tallies[task], &queries[task]);
        TRY(row = extend_row(&scratch, row, &progress));
        TRY(note = extend_note(&scratch, note, &progress));
    }
    json_array_append_new(state->history, json_string(row));
    memset(state->tallies, 0, sizeof state->tallies);
    context_note(model->context, "%s", note);
    return true;
}

// The measure comes first, so a spreadsheet never takes a task's name for a formula.
static void write_heading(FILE *stream, const char *prefix, const char *measure, const char *task) {
    const char *quote = strpbrk(task, ",;\"") ? "\"" : "";
    fprintf(stream, ",%s%s%s.", quote, prefix, measure);
    for (; *task; task++)
        fprintf(stream, *task == '"' ? "%c\"" : "%c", *task);
    fputs(quote, stream);
}

typedef struct {
    const Model *model;
    const json_t *rows;
} History;

static bool write_rows(Context *, FILE *stream, const void *content) {
    const History *history = content;
    const Model *model = history->model;
    fputs("epoch,step,stage", stream);
    for (int task = 0; task < model->spec.task_count; task++) {
        const Objective *objective = model->objectives[task];
        const char *name = model->spec.tasks[task].name;
        write_heading(stream, "", "loss", name);
        write_heading(stream, "", model_main_figure(model, task)->key, name);
        for (int i = 0; i < objective->figure_count; i++)
            write_heading(stream, "validation_", objective->kind->figures[i].key, name);
    }
    fputs(",format\n", stream);
    for (size_t i = 0; i < json_array_size(history->rows); i++)
        fprintf(stream, "%s,%d\n", json_string_value(json_array_get(history->rows, i)), RUN_FORMAT);
    return true;
}

bool history_write(const Run *run, const TrainingState *state) {
    SCOPED_ARENA(scratch, run->arena->context);
    const char *path = run_path(&scratch, run, HISTORY_FILE);
    TRY(path);
    const History history = {.model = run->model, .rows = state->history};
    return file_write(scratch.context, path, write_rows, &history);
}
