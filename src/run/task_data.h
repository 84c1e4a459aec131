// The data of a spec's tasks.
#ifndef ONN_RUN_TASK_DATA_H
#define ONN_RUN_TASK_DATA_H

#include "model/model.h"

// With NEED_TEST, only the test splits are sure to be filled in.
bool task_data_load(Arena *arena, const Spec *spec, DataNeed need, Splits *splits,
                    TaskShape *shapes);
// For a trained model, whose classes the test labels must fit.
bool task_data_for_model(Arena *arena, const Model *model, DataNeed need, Splits *splits);
// Refuses labels that the model has no class for.
bool task_data_check(const Model *model, int task, const Samples *samples, const char *source);

#endif
