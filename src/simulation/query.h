// What is asked of a model of either family: its outputs for some samples, at some fidelity.
#ifndef ONN_SIMULATION_QUERY_H
#define ONN_SIMULATION_QUERY_H

#include "base/limits.h"
#include "data/samples.h"

// One way to simulate a model. Only the model's family reads `kind` and `oversampling`.
typedef struct {
    char name[NAME_SIZE];
    int kind, oversampling;
    int draw;         // from 1, a device drawn from the spec's noise; 0 for a perfect one
    bool by_training; // the training stage that is under way may give its own estimate
} Fidelity;

typedef struct {
    int task;
    Samples samples;
    float *readings;   // [samples][all outputs of the model]
    float *efficiency; // [samples]; set only by a model that `has_efficiency`
} Query;

#endif
