// The stages and steps of a training, for either family.
#ifndef ONN_METHODS_STAGE_H
#define ONN_METHODS_STAGE_H

#include "backend/adam.h"
#include "data/batches.h"
#include "simulation/query.h"

enum { MAX_TRAINING_STAGES = 256 };

// Of all stages.
typedef struct {
    int batch;
    int64_t steps_an_epoch;
    AdamDecays decays;
} Pace;

static inline Pace usual_pace(const Splits *data, int task_count, int batch) {
    return (Pace){.batch = batch,
                  .steps_an_epoch = batch_steps_an_epoch(data, task_count, batch),
                  .decays = {.mean = 0.9, .square = 0.999}};
}

typedef struct {
    int64_t steps;
    double first_rate, last_rate;
    size_t first_parameter, parameter_count; // the ones that the optimiser moves
    bool fresh_optimiser;                    // Adam starts again, with a warm-up
    bool continues;    // into the next stage, so that its end is not worth a row of the history
    Fidelity fidelity; // names the stage, and scores the validation split during it
} TrainingStage;

typedef struct {
    int64_t index;    // over all stages
    int64_t in_stage; // within the current one
    int count;        // of the whole batch
    const Pick *picks;
    int first, end; // the part of it that this process takes
} Step;

// Sums over the samples of one task. Their merit makes its main figure.
typedef struct {
    double samples, merit, loss;
} Tally;

// True in just one process, which adds the terms that depend on no sample.
static inline bool step_leads(const Step *step) {
    return step->first == 0 && step->end > 0;
}

// Tasks take turns in a batch, so this makes the loss the weighted sum of the tasks' means.
static inline double step_sample_weight(const Step *step, double task_weight, int task_count) {
    return task_weight * task_count / step->count;
}

#endif
