// The data of a spec's tasks. No sample that a model was trained on is ever in a test split.
#ifndef ONN_RUN_TASK_DATA_H
#define ONN_RUN_TASK_DATA_H

#include "model/model.h"

// Whether every task's data is a known set, which never changes.
bool task_data_is_fixed(const Spec *spec);

// For a model that is yet to be trained. Every split is filled in.
[[nodiscard]] bool task_data_load(Arena *arena, const Spec *spec, DataNeed need, Splits *splits,
                                  TaskShape *shapes);

// For a trained model, which the data must fit. With NEED_TEST, only the test splits are sure to be
// filled in.
[[nodiscard]] bool task_data_for_model(Arena *arena, const Model *model, DataNeed need,
                                       Splits *splits);

// How to read other data for a trained model.
DataRequest task_data_request(Arena *arena, const Model *model, int task);

// Other data to score: its test split less any trained samples, or all of a set without one.
[[nodiscard]] bool task_data_other(Arena *arena, const Model *model, int task, const char *name,
                                   Samples *samples);

// Whether a score that was stored for test data with this checksum is of samples that were trained
// on.
bool task_data_was_leaked(Context *context, const Model *model, json_int_t checksum);

// Refuses samples of another kind or width than the model takes.
[[nodiscard]] bool task_data_check_inputs(const Model *model, int task, const Images *images);

#endif
