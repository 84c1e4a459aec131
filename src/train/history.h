// history.csv: one row an epoch.
#ifndef ONN_TRAIN_HISTORY_H
#define ONN_TRAIN_HISTORY_H

#include "train/checkpoint.h"

// Scores the validation splits, adds a row, reports it, and clears the tallies.
[[nodiscard]] bool history_add_row(Run *run, const Splits *splits, const Fidelity *fidelity,
                                   double epoch, TrainingState *state);
[[nodiscard]] bool history_write(const Run *run, const TrainingState *state);

// Where a task's numbers are in a row, counted from the epoch's column.
typedef struct {
    int loss, training, validation; // the last two hold its main figure
} HistoryColumns;

HistoryColumns history_columns(const Model *model, int task);

#endif
