// What the studies find. result_json.h turns these into JSON.
#ifndef ONN_STUDY_RESULTS_H
#define ONN_STUDY_RESULTS_H

#include "model/model.h"

typedef struct {
    int task;
    Score score;
} TaskScore;

// The share of each task's samples that is given to another, by each rule of task_rule.h.
typedef struct {
    bool known;
    double by_pattern, by_sum;
} TaskErrors;

// On the test splits, `tasks` has every task in order. On other data, it has those that were named.
typedef struct {
    Fidelity fidelity;
    int count;
    TaskScore tasks[MAX_TASKS];
    TaskErrors task_errors;
} Scores;

// Both are nullptr for a task that has no classes, or too many to show.
typedef struct {
    double *confusion;     // counts, [class][decision]
    double *mean_readings; // [class][the task's outputs]
} ClassDetail;

// All that one pass over the test splits gives.
typedef struct {
    Scores scores;
    bool has_details; // only the spec's own fidelity gets them
    ClassDetail details[MAX_TASKS];
} Measurement;

typedef struct {
    Scores scores;
    bool has_true_scores; // where the spec's fidelity is not the one nearest to the built device
    Scores true_scores;
} Evaluation;

typedef struct {
    const Model *model;    // nullptr where there are no scores
    Evaluation evaluation; // only the first rank scores a run that was already finished
    int64_t steps;
    double samples_per_second, seconds;
    const char *kernels;
    int ranks;
} TrainingResult;

#endif
