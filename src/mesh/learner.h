// Training a chip: a full-precision stage, then the method's own.
#ifndef ONN_MESH_LEARNER_H
#define ONN_MESH_LEARNER_H

#include "mesh/chip.h"

int chip_plan(const Model *model, int64_t steps_an_epoch, TrainingStage *stages);
[[nodiscard]] bool chip_begin_stage(Model *model, Arena *arena, int stage, const Splits *data,
                                    bool resumed);
[[nodiscard]] bool chip_gradient(Model *model, const Step *step, float *gradient, Tally *tallies,
                                 double *loss);
void chip_after_update(Model *model, const Step *step);
// Leaves every phase and gain on its grid.
[[nodiscard]] bool chip_finish(Model *model);

#endif
