#include "run/shapes.h"

#include "data/columns.h"
#include "run/first_format.h"

json_t *shapes_describe(const Model *model) {
    json_t *tasks = json_array();
    for (int task = 0; task < model->spec.task_count; task++) {
        const TaskShape *shape = &model->shapes[task];
        json_t *own = json_pack("{s:s, s:i, s:[ii], s:b, s:O*, s:O*, s:O*, s:O*, s:o*}", "name",
                                model->spec.tasks[task].name, "classes", shape->classes,
                                "image_size", shape->image_size[0], shape->image_size[1], "table",
                                shape->is_table, "class_names", shape->class_names, "columns",
                                shape->columns, "seen", shape->seen, "held_out", shape->held_out,
                                "copies_differ", shape->copies_differ ? json_true() : nullptr);
        if (shape->has_fields)
            json_object_set_new(own, "fields", json_true());
        if (model->spec.format == 1)
            json_object_set_new(own, "data_crc32",
                                json_pack("[II]", shape->checksums.train, shape->checksums.test));
        json_array_append_new(tasks, own);
    }
    return tasks;
}

static bool read_shape(json_t *task, TaskShape *shape) {
    int is_table = false, copies_differ = false;
    TRY(json_unpack(task, "{s:i, s:[ii], s?b, s?o, s?o, s?o, s?o, s?b, s?[II]}", "classes",
                    &shape->classes, "image_size", &shape->image_size[0], &shape->image_size[1],
                    "table", &is_table, "class_names", &shape->class_names, "columns",
                    &shape->columns, "seen", &shape->seen, "held_out", &shape->held_out,
                    "copies_differ", &copies_differ, "data_crc32", &shape->checksums.train,
                    &shape->checksums.test) == 0);
    shape->is_table = is_table;
    shape->has_fields = json_is_true(json_object_get(task, "fields"));
    shape->copies_differ = copies_differ;
    TRY(shape->classes >= 1 && shape->classes <= MAX_CLASSES && shape->image_size[0] >= 1 &&
        shape->image_size[1] >= 1 && shape->image_size[1] < INT_MAX / 2);
    TRY(!shape->class_names || json_array_size(shape->class_names) == (size_t)shape->classes);
    for (int label = 0; shape->class_names && label < shape->classes; label++)
        TRY(json_is_string(json_array_get(shape->class_names, label)));
    return !shape->columns || columns_are_sound(shape->columns);
}

bool shapes_read(Context *context, json_t *tasks, const Spec *spec, TaskShape *shapes) {
    if (json_array_size(tasks) != (size_t)spec->task_count)
        return REFUSE(context, "it is damaged, or its tasks are not those of its spec");
    const DataChecksums found = first_format_checksums(context, spec);
    for (int task = 0; task < spec->task_count; task++) {
        DataChecksums *own = &shapes[task].checksums;
        shapes[task] = (TaskShape){.checksums = found};
        TRY(read_shape(json_array_get(tasks, task), &shapes[task]) ||
            REFUSE(context, "task %d is damaged", task));
        own->test = own->test < 0 ? found.test : own->test;
    }
    return true;
}
