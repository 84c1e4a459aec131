// Training a chip: a full-precision stage, then the method's own.
#ifndef ONN_MESH_LEARNER_H
#define ONN_MESH_LEARNER_H

#include "mesh/chip.h"

typedef struct {
    Recipe method;
    double epochs, rate;
    double float_epochs, float_rate; // of the first stage, where the method has a second
    bool starts_trained;             // so the first stage takes no steps
    int batch;
    double lasso, cooling, shrink;
    int task_count;
    struct {
        double weight, jitter;
    } tasks[MAX_TASKS];
} ChipTraining;

static inline bool is_roq(Recipe method) {
    return method == RECIPE_ROQ || method == RECIPE_ROQ_PGL;
}

int chip_plan(const Chip *chip, const ChipTraining *training, int64_t steps_an_epoch,
              TrainingStage *stages);
[[nodiscard]] bool chip_begin_stage(Arena *arena, Chip *chip, const ChipTraining *training,
                                    int stage, const Splits *data, bool resumed);
[[nodiscard]] bool chip_gradient(Model *model, const Step *step, float *gradient, Tally *tallies,
                                 double *loss);
void chip_after_update(Model *model, const Step *step);
// Leaves every phase and gain on its grid.
[[nodiscard]] bool chip_finish(Chip *chip, Recipe method);

#endif
