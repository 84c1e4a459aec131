// What a model must know of a task's data.
#ifndef ONN_MODEL_TASK_SHAPE_H
#define ONN_MODEL_TASK_SHAPE_H

#include <jansson.h>

typedef struct {
    int classes;
    int image_size[2];
    bool is_table;       // of features, one row of `image_size`
    json_t *class_names; // nullptr where classes are only numbers
} TaskShape;

#endif
