// Everything that training needs to go on exactly where it stopped.
#ifndef ONN_TRAIN_CHECKPOINT_H
#define ONN_TRAIN_CHECKPOINT_H

#include "train/origin.h"

typedef struct {
    int64_t step;           // steps done
    int64_t optimiser_step; // since Adam last started
    int64_t data_checksum;
    int64_t threads; // the order of sums, and so the last bits, depends on them
} Counters;

typedef struct {
    Counters counters;
    double seconds; // spent in steps
    float *mean, *mean_square;
    Tally tallies[MAX_TASKS]; // since the last row of the history
    json_t *history;          // lines of history.csv
    Origin origin;
} TrainingState;

// Both include the model's own state.
[[nodiscard]] bool checkpoint_write(const Run *run, TrainingState *state);
[[nodiscard]] bool checkpoint_read(Run *run, TrainingState *state);

#endif
