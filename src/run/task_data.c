#include "run/task_data.h"

#include <string.h>

bool task_data_load(Arena *arena, const Spec *spec, DataNeed need, Splits *splits,
                    TaskShape *shapes) {
    DataSet sets[MAX_TASKS];
    for (int task = 0; task < spec->task_count; task++) {
        const TaskSpec *own = &spec->tasks[task];
        DataSet *set = &sets[task];
        int same = 0;
        while (strcmp(spec->tasks[same].data, own->data) != 0)
            same++;
        if (same < task)
            *set = sets[same];
        else
            TRY(dataset_load(arena, own->data, need, set) ||
                BLAME(arena->context, "task %s", own->name));
        if (need == NEED_TEST && set->test.count > 0)
            splits[task] = (Splits){.test = set->test};
        else
            TRY(dataset_split(arena, set, spec->train.validation, spec->train.limit,
                              &splits[task]));
        const Samples *first = need == NEED_ALL ? &set->train : &splits[task].test;
        shapes[task] = (TaskShape){set->classes,
                                   {first->images.size[0], first->images.size[1]},
                                   first->images.is_table,
                                   first->class_names};
        if (need != NEED_ALL)
            continue;
        if (set->classes < 2)
            return REFUSE(arena->context,
                          "task %s: every label in %s is 0; a task needs two classes "
                          "or more",
                          own->name, set->source);
        context_note(arena->context,
                     "%s: %s (%s), %d classes; %d to train, %d to validate, %d to test", own->name,
                     own->data, set->description, set->classes, splits[task].train.count,
                     splits[task].validation.count, splits[task].test.count);
    }
    return true;
}

bool task_data_for_model(Arena *arena, const Model *model, DataNeed need, Splits *splits) {
    TaskShape shapes[MAX_TASKS];
    TRY(task_data_load(arena, &model->spec, need, splits, shapes));
    for (int task = 0; task < model->spec.task_count; task++) {
        Samples *all[3] = {&splits[task].test, &splits[task].validation, &splits[task].train};
        for (int i = 0; i < 3; i++)
            TRY(task_data_fit(arena, model, task, all[i]) ||
                BLAME(arena->context, "%s", model->spec.tasks[task].data));
    }
    return true;
}

bool task_data_fit(Arena *arena, const Model *model, int task, Samples *samples) {
    const TaskShape *shape = &model->shapes[task];
    const char *name = model->spec.tasks[task].name;
    if (samples->count == 0)
        return true;
    if (samples->images.is_table && !shape->is_table)
        return REFUSE(model->context, "it has rows of %zu features, but task %s takes images",
                      image_area(&samples->images), name);
    if (shape->is_table &&
        (!samples->images.is_table || samples->images.size[1] != shape->image_size[1]))
        return REFUSE(model->context, "it has %zu %s a sample, but task %s takes %d features",
                      image_area(&samples->images),
                      samples->images.is_table ? "features" : "pixels", name, shape->image_size[1]);
    if (!shape->class_names && samples->class_names &&
        json_array_size(samples->class_names) == (size_t)shape->classes)
        context_note(model->context,
                     "task %s numbers its classes, so the named ones count from 0 in sorted order",
                     name);
    else
        TRY(samples_follow_names(arena, shape->class_names, samples));
    for (int i = 0; samples->labels && i < samples->count; i++)
        if (sample_label(samples, i) >= shape->classes)
            return REFUSE(
                model->context, "label %d is %d, but task %s was trained on classes 0 to %d",
                sample_image(samples, i), sample_label(samples, i), name, shape->classes - 1);
    return true;
}
