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
        const int *size = splits[task].test.images.size;
        shapes[task] = (TaskShape){set->classes, .image_size = {size[0], size[1]}};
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
    for (int task = 0; task < model->spec.task_count; task++)
        TRY(task_data_check(model, task, &splits[task].test, model->spec.tasks[task].data));
    return true;
}

bool task_data_check(const Model *model, int task, const Samples *samples, const char *source) {
    for (int i = 0; i < samples->count; i++)
        if (sample_label(samples, i) >= model->shapes[task].classes)
            return REFUSE(model->context,
                          "%s: label %d is %d, but task %s was trained on classes 0 to %d", source,
                          sample_image(samples, i), sample_label(samples, i),
                          model->spec.tasks[task].name, model->shapes[task].classes - 1);
    return true;
}
