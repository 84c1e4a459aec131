// Training a diffractive network: its stages, and the gradient of one batch.
#ifndef ONN_DIFFRACTIVE_LEARNER_H
#define ONN_DIFFRACTIVE_LEARNER_H

#include "diffractive/network.h"

int learner_plan(const Model *model, int64_t steps_an_epoch, TrainingStage *stages);
[[nodiscard]] bool learner_begin_stage(Model *model, Arena *arena, int stage, const Splits *data,
                                       bool resumed);
[[nodiscard]] bool learner_gradient(Model *model, const Step *step, float *gradient, Tally *tallies,
                                    double *loss);
void learner_after_update(Model *model, const Step *step);
// The most that any stage needs.
double learner_bytes(const Network *network);

#endif
