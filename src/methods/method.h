// The ways in which masks are trained. Each is a file in this folder, and a line of
// `TRAINING_METHODS`. In every step of the trainer's one loop they are taken in that order.
#ifndef ONN_METHODS_METHOD_H
#define ONN_METHODS_METHOD_H

#include "methods/stage.h"
#include "objectives/objective.h"
#include "simulation/setup.h"

typedef struct {
    const Objective *objective;
    double weight;
    double jitter; // in pixels
} TrainingTask;

typedef struct Operators Operators;

// What the methods know of one stage.
typedef struct {
    Setup setup;
    float *phases;
    int task_count;
    TrainingTask tasks[MAX_TASKS];
    const Splits *data;
    const Operators *operators; // null for training by samples
    int batch;
    int64_t first_step, steps, total_steps;
    bool resumed;      // within the stage, from a checkpoint
    Fidelity fidelity; // of the passes
    // Unless it is null, the readings are corrected to this, at the phases in `anchor`. That is
    // part of a checkpoint.
    const Fidelity *corrected_to;
    float *anchor;

    bool skip_easy;
    int whiten;
    double l2, l2_rest; // the weight of a pull on the masks in arms, and where to
    const Modulator *modulator;
} Training;

// Each may be null. The first method with a `gradient` writes it, and the others add.
typedef struct {
    bool (*applies)(const Training *training);
    // Returns what the other calls take; without it, they take the Training.
    void *(*begin)(Arena *arena, const Training *training);
    bool (*gradient)(void *state, const Step *step, float *gradient, Tally *tallies, double *loss);
    void (*after_update)(void *state, const Step *step);
    // Readings that are near enough for the history, and cheaper than a score.
    bool (*estimate)(void *state, const Query *queries, int count);
} TrainingMethod;

extern const TrainingMethod BY_SAMPLES, BY_OPERATOR, PHASE_PENALTY, FREEZING;

typedef struct Methods Methods;

[[nodiscard]] Methods *methods_begin(Arena *arena, const Training *training);
[[nodiscard]] bool methods_gradient(const Methods *methods, const Step *step, float *gradient,
                                    Tally *tallies, double *loss);
void methods_after_update(const Methods *methods, const Step *step);
[[nodiscard]] bool methods_estimate(const Methods *methods, const Query *queries, int count);

// What training asks of a plan.
PlanRequest training_request(const Setup *setup, const Fidelity *fidelity, int batch);

#endif
