// How a spec's tasks read and split their data, before training and after.
#ifndef ONN_RUN_TASK_READING_H
#define ONN_RUN_TASK_READING_H

#include "data/split.h"
#include "model/model.h"

// `shape` is that of a trained model, or nullptr.
DataRequest task_request(const Spec *spec, int task, const TaskShape *shape);

Shares task_shares(const Spec *spec);

bool task_splits_by_place(const Spec *spec, int task);

// An earlier task that reads the same data in the same way, or the task itself.
int task_first_alike(const TaskSpec *tasks, int task);

// The tasks share one network, so what one has seen, all have.
[[nodiscard]] bool tasks_recall_seen(Arena *arena, const Model *model, FingerprintSet *seen);

#endif
