#include "run/shapes.h"

json_t *shapes_describe(const Model *model) {
    json_t *tasks = json_array();
    for (int task = 0; task < model->spec.task_count; task++) {
        const TaskShape *shape = &model->shapes[task];
        json_array_append_new(tasks, json_pack("{s:s, s:i, s:[ii], s:b, s:O*}", "name",
                                               model->spec.tasks[task].name, "classes",
                                               shape->classes, "image_size", shape->image_size[0],
                                               shape->image_size[1], "table", shape->is_table,
                                               "class_names", shape->class_names));
    }
    return tasks;
}

static bool read_shape(json_t *task, TaskShape *shape) {
    int is_table = false;
    *shape = (TaskShape){};
    TRY(json_unpack(task, "{s:i, s:[ii], s?b, s?o}", "classes", &shape->classes, "image_size",
                    &shape->image_size[0], &shape->image_size[1], "table", &is_table, "class_names",
                    &shape->class_names) == 0);
    shape->is_table = is_table;
    TRY(shape->classes >= 1 && shape->classes <= MAX_CLASSES && shape->image_size[0] >= 1 &&
        shape->image_size[1] >= 1);
    for (int label = 0; shape->class_names && label < shape->classes; label++)
        TRY(json_is_string(json_array_get(shape->class_names, label)));
    return true;
}

bool shapes_read(Context *context, json_t *tasks, const Spec *spec, TaskShape *shapes) {
    if (json_array_size(tasks) != (size_t)spec->task_count)
        return REFUSE(context, "it is damaged, or its tasks are not those of its spec");
    for (int task = 0; task < spec->task_count; task++)
        TRY(read_shape(json_array_get(tasks, task), &shapes[task]) ||
            REFUSE(context, "task %d is damaged", task));
    return true;
}
