// history.csv: one row an epoch.
#ifndef ONN_TRAIN_HISTORY_H
#define ONN_TRAIN_HISTORY_H

#include "train/checkpoint.h"

// Scores the validation splits, adds a row, reports it, and clears the tallies.
[[nodiscard]] bool history_add_row(Run *run, const Splits *splits, const Fidelity *fidelity,
                                   double epoch, TrainingState *state);
[[nodiscard]] bool history_write(const Run *run, const TrainingState *state);

#endif
