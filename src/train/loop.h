// The loop of a training, for every family and objective: stages of steps, with Adam, the history
// and checkpoints.
#ifndef ONN_TRAIN_LOOP_H
#define ONN_TRAIN_LOOP_H

#include "train/checkpoint.h"

typedef struct {
    Run run;
    Splits splits[MAX_TASKS];
    TrainingStage stages[MAX_TRAINING_STAGES];
    int stage_count;
    Pace pace;
    int64_t total_steps;
    TrainingState state;
    BatchOrder *order;
    Pick *picks;
    float *gradient;
    double checkpoint_time;
    bool finished; // before this command began, so its files are left alone
} Trainer;

// Plans the stages and makes a fresh state, for a trainer that has its `run` and `splits`.
[[nodiscard]] bool loop_prepare(Arena *arena, Trainer *trainer);
// Writes the checkpoint and the history.
[[nodiscard]] bool loop_save_progress(Trainer *trainer);
// Goes on from the first rank's state to the last step.
[[nodiscard]] bool loop_run(Trainer *trainer);

#endif
