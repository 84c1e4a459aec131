#include "train/history.h"

#include "base/numeric.h"
#include "study/score.h"

#include <string.h>

static const char *const MEASURES[] = {"loss", "accuracy", "validation_accuracy",
                                       "validation_efficiency"};

static int measure_count(const Model *model) {
    return COUNT_OF(MEASURES) - !model->has_efficiency;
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
    for (int task = 0; task < tasks && row && note; task++) {
        const Tally tally = state->tallies[task];
        const Score score = query_score(model, &queries[task]);
        const double seen = MAX(1, tally.samples);
        const double values[] = {tally.loss / seen, tally.merit / seen, score.figures[0],
                                 score.figures[1]};
        for (int i = 0; i < measure_count(model) && row; i++)
            row = (i < 2 ? tally.samples : score.samples) > 0
                      ? arena_format(&scratch, "%s,%.6g", row, values[i])
                      : arena_format(&scratch, "%s,", row);
        note = arena_format(
            &scratch, "%s  %s: loss %.3f, %s %.2f%%", note, model->spec.tasks[task].name, values[0],
            score.samples ? "validation" : "training", 100 * values[score.samples ? 2 : 1]);
    }
    TRY(row && note);
    json_array_append_new(state->history, json_string(row));
    memset(state->tallies, 0, sizeof state->tallies);
    context_note(model->context, "%s", note);
    return true;
}

// The measure comes first, so a spreadsheet never takes a task's name for a formula.
static void write_heading(FILE *stream, const char *measure, const char *task) {
    const char *quote = strpbrk(task, ",;\"") ? "\"" : "";
    fprintf(stream, ",%s%s.", quote, measure);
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
    const Spec *spec = &history->model->spec;
    fputs("epoch,step,stage", stream);
    for (int task = 0; task < spec->task_count; task++)
        for (int i = 0; i < measure_count(history->model); i++)
            write_heading(stream, MEASURES[i], spec->tasks[task].name);
    fputs(",format\n", stream);
    for (size_t i = 0; i < json_array_size(history->rows); i++)
        fprintf(stream, "%s,%d\n", json_string_value(json_array_get(history->rows, i)), RUN_FORMAT);
    return true;
}

bool history_write(const Run *run, const TrainingState *state) {
    SCOPED_ARENA(scratch, run->arena->context);
    const char *path = run_path(&scratch, run, HISTORY_FILE);
    return path &&
           file_write(scratch.context, path, write_rows, &(History){run->model, state->history});
}
