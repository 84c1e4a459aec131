// The losses on one sample's readings, and their slopes.
#ifndef ONN_DIFFRACTIVE_LOSS_H
#define ONN_DIFFRACTIVE_LOSS_H

#include "diffractive/network.h"

typedef struct {
    double value;
    double doubt; // from 0 for a sample that is safely right, to 1
} SampleLoss;

double loss_default_temperature(const Model *model);
// `readings` and `slopes` cover all detectors.
SampleLoss loss_of_sample(const Model *model, int task, int label, double input_power,
                          const double *readings, double *slopes);
// The paper's adjusted L2 term. Adds its gradient.
double loss_of_phases(const Network *network, float *gradient);

#endif
