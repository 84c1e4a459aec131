// Classes and readings for unlabelled images.
#ifndef ONN_STUDY_PREDICT_H
#define ONN_STUDY_PREDICT_H

#include "run/run.h"

typedef struct {
    int task, label;
    const char *class_name; // may be nullptr
    int reading_count;
    const float *readings; // the task's own
} Prediction;

// How to read the images. Without `task_name`, they are read as the first task's.
[[nodiscard]] bool predict_request(Arena *arena, const Model *model, const char *task_name,
                                   DataRequest *request);

// One prediction for each image of each set, in order. Without `task_name`, a run of several tasks
// tells each image's task from its readings.
[[nodiscard]] Prediction *predict(Arena *arena, Run *run, const Images *sets, int set_count,
                                  const char *task_name);

#endif
