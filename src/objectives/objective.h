// What a task asks of a model's outputs: which it reads, its loss, and the figures that judge it.
// Each kind is a file in this folder, and a line of the table in diffractive/tasks.c. The trainer,
// sweeps and reports go through this header, and never ask which kind they have.
#ifndef ONN_OBJECTIVES_OBJECTIVE_H
#define ONN_OBJECTIVES_OBJECTIVE_H

#include "objectives/figure.h"
#include "simulation/query.h"

enum { MAX_FIGURES = 4 };

// The first figure is the main one.
typedef struct {
    int samples;
    double figures[MAX_FIGURES];
} Score;

static inline double score_main(Score score) {
    return score.figures[0];
}

// Of one sample in training.
typedef struct {
    double loss;
    double merit; // its part in the main figure
    double doubt; // from 0 where more training would change nothing, to 1
} Verdict;

// Which of the model's outputs a task reads.
typedef struct {
    int first, count;
} OutputRange;

typedef struct Objective Objective;

typedef struct {
    const Figure *figures;
    // `readings` and `gradient` cover all of the model's outputs. `power` is the input's.
    Verdict (*judge)(const Objective *objective, const Samples *samples, int sample, double power,
                     const double *readings, double *gradient);
    Score (*score)(const Objective *objective, const Query *query);
    // For a kind that gives each input a class; otherwise null.
    int (*decide)(const Objective *objective, const float *readings);
} ObjectiveKind;

// Each kind's own settings follow this.
struct Objective {
    const ObjectiveKind *kind;
    OutputRange outputs;
    int output_count; // of the whole model
    int figure_count;
};

static inline Score objective_score(const Objective *objective, const Query *query) {
    return objective->kind->score(objective, query);
}

#endif
