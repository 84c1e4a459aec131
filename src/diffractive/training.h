// From a spec's `train` keys to the stages and methods that train masks.
#ifndef ONN_DIFFRACTIVE_TRAINING_H
#define ONN_DIFFRACTIVE_TRAINING_H

#include "diffractive/network.h"

[[nodiscard]] bool network_choose_pace(Model *model, Arena *arena, const Splits *data, Pace *pace);
void network_start_phases(Network *network);
int network_plan_training(const Model *model, int64_t steps_an_epoch, TrainingStage *stages);
[[nodiscard]] bool network_begin_stage(Model *model, Arena *arena, int stage, const Splits *data,
                                       bool resumed);
// A mask's mean phase is free, so it starts far from where a device wraps from 2 pi to zero.
double network_starting_phase(const Network *network);

#endif
