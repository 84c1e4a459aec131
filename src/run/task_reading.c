#include "run/task_reading.h"

#include <string.h>

DataRequest task_request(const Spec *spec, int task, const TaskShape *shape) {
    const bool masks = spec->family == FAMILY_DIFFRACTIVE;
    DataRequest request = {.reading = spec->tasks[task].reading,
                           .format_1 = spec->format == 1,
                           .kind = masks ? KIND_OF_IMAGES : KIND_OF_EITHER};
    if (!request.format_1) {
        request.side =
            spec->input.size == AUTOMATIC ? usual_input_size(spec->optics.grid) : spec->input.size;
        request.nearest = masks;
    }
    if (shape) {
        request.kind = shape->is_table ? KIND_OF_FEATURES : KIND_OF_IMAGES;
        request.features = shape->is_table ? shape->image_size[1] : 0;
        request.columns = shape->columns;
    }
    return request;
}

Shares task_shares(const Spec *spec) {
    return (Shares){.validation = spec->train.validation, .limit = spec->train.limit};
}

bool task_splits_by_place(const Spec *spec, int task) {
    return spec->format == 1 || dataset_is_known(spec->tasks[task].data);
}

int task_first_alike(const TaskSpec *tasks, int task) {
    const Reading *own = &tasks[task].reading;
    for (int same = 0; same < task; same++) {
        const Reading *other = &tasks[same].reading;
        if (strcmp(tasks[same].data, tasks[task].data) == 0 &&
            strcmp(own->label, other->label) == 0 && own->full_scale == other->full_scale &&
            own->columns.count == 0 && other->columns.count == 0)
            return same;
    }
    return task;
}

bool tasks_recall_seen(Arena *arena, const Model *model, FingerprintSet *seen) {
    for (int task = 0; task < model->spec.task_count; task++)
        TRY(fingerprints_decode(arena, model->shapes[task].seen, seen));
    return true;
}
