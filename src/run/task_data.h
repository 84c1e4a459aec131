// The data of a spec's tasks.
#ifndef ONN_RUN_TASK_DATA_H
#define ONN_RUN_TASK_DATA_H

#include "model/model.h"

// With NEED_TEST, only the test splits are sure to be filled in.
[[nodiscard]] bool task_data_load(Arena *arena, const Spec *spec, DataNeed need, Splits *splits,
                                  TaskShape *shapes);

// For a trained model, which the data must fit.
[[nodiscard]] bool task_data_for_model(Arena *arena, const Model *model, DataNeed need,
                                       Splits *splits);

// Numbers the classes as the model does. Refuses other classes, and samples of another kind.
[[nodiscard]] bool task_data_fit(Arena *arena, const Model *model, int task, Samples *samples);

#endif
