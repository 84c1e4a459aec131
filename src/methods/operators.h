// Whether to train by the operator, and if so on which inputs,
// and in how many steps of how many samples.
#ifndef ONN_METHODS_OPERATORS_H
#define ONN_METHODS_OPERATORS_H

#include "methods/method.h"
#include "methods/principal.h"

enum { PATTERNS_AT_ONCE = 8 }; // so that threads have even shares

typedef enum { BY_AUTO, BY_EACH_SAMPLE, BY_THE_OPERATOR } TrainBy;

// It serves the tasks whose inputs are alike, and go through the same arms.
typedef struct {
    int task; // the first of them
    Principal principal;
    float *gains; // of each pattern in the gradient
} Operator;

struct Operators {
    int count;
    Operator each[MAX_TASKS];
    int of_task[MAX_TASKS];
    Projection projections[MAX_TASKS]; // of the training data
    int most_patterns;
    Pace pace;
};

typedef struct {
    Setup setup;
    int task_count;
    const Splits *data;
    Fidelity coarse, fine;
    double epochs;
    int patterns; // zero to choose
    bool insists; // even where training by samples would be faster
} OperatorRequest;

// Leaves `operators` null where training by samples is the better way.
[[nodiscard]] bool operators_choose(Arena *arena, const OperatorRequest *request,
                                    const Operators **operators);

#endif
