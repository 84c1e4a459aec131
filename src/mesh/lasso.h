// ROQ's protective group lasso: blocks that noise disturbs most are pressed hardest toward zero.
#ifndef ONN_MESH_LASSO_H
#define ONN_MESH_LASSO_H

#include "mesh/chip.h"

// `clean` and `noisy` are the quantised weights without and with this step's noise. Updates the
// moving averages. Adds the gradient of the penalty at this `strength`, and returns the penalty.
// `scratch` holds two values for each block of one layer.
double lasso_apply(Chip *chip, const float *clean, const float *noisy, float strength,
                   float *gradient, float *scratch);
void lasso_reset(Chip *chip);

#endif
