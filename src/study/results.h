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

typedef struct {
    int row_count;
    Scores rows[MAX_FIDELITIES];
    // Where the true fidelity was also scored with more oversampling: that one, and the most that
    // the first task's main figure moved, in any task that has it.
    bool has_convergence;
    Fidelity finer;
    double largest_change;
} Audit;

typedef struct {
    double mask, detector;
} Prices;

// Of a task's main figure.
typedef struct {
    double own, baseline;
    double product; // how many times better it is for its cost
} TaskWorth;

typedef struct {
    Prices prices;
    double cost, baseline_cost;
    TaskWorth tasks[MAX_TASKS];
} CostComparison;

#endif
