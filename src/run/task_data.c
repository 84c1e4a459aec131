#include "run/task_data.h"

#include "run/first_format.h"
#include "run/task_reading.h"

bool task_data_is_fixed(const Spec *spec) {
    for (int task = 0; task < spec->task_count; task++)
        TRY(dataset_is_known(spec->tasks[task].data));
    return true;
}

bool task_data_check_inputs(const Model *model, int task, const Images *images) {
    const TaskShape *shape = &model->shapes[task];
    const char *name = model->spec.tasks[task].name;
    if (images->fields && model->spec.family != FAMILY_DIFFRACTIVE)
        return REFUSE(model->context, "it has complex fields, which only masks can take");
    if (images->is_table && !shape->is_table)
        return REFUSE(model->context, "it has rows of %zu features, but task %s takes images",
                      image_area(images), name);
    if (shape->is_table && (!images->is_table || images->size[1] != shape->image_size[1]))
        return REFUSE(model->context, "it has %zu %s a sample, but task %s takes %d features",
                      image_area(images), images->is_table ? "features" : "pixels", name,
                      shape->image_size[1]);
    if (shape->has_fields && !images->fields)
        context_note(model->context,
                     "task %s was trained on complex fields, but real values count as images, "
                     "which are resized and encoded; for fields, use astype(complex)",
                     name);
    return true;
}

// Numbers the classes as the model does, and refuses others.
static bool fit_samples(Arena *arena, const Model *model, int task, Samples *samples) {
    const TaskShape *shape = &model->shapes[task];
    if (samples->count == 0)
        return true;
    TRY(task_data_check_inputs(model, task, &samples->images));
    TRY(samples_follow_names(arena, shape->class_names, shape->classes, samples));
    for (int i = 0; i < samples->count; i++)
        if (samples->labels[i] >= shape->classes)
            return REFUSE(model->context,
                          "label %d is %d, but task %s was trained on classes 0 to %d", i,
                          samples->labels[i], model->spec.tasks[task].name, shape->classes - 1);
    return true;
}

static bool fit_set(Arena *arena, const Model *model, int task, DataSet *set) {
    Samples *all[] = {&set->test, &set->validation, &set->train};
    for (int i = 0; i < 3; i++)
        TRY(fit_samples(arena, model, task, all[i]) || BLAME(arena->context, "%s", set->source));
    return true;
}

static bool load_for_model(Arena *arena, const Model *model, DataNeed need, DataSet *sets) {
    const Spec *spec = &model->spec;
    for (int task = 0; task < spec->task_count; task++) {
        const DataRequest request = task_request(spec, task, &model->shapes[task]);
        const int same = task_first_alike(spec->tasks, task);
        if (same < task)
            sets[task] = sets[same];
        else
            TRY(dataset_load(arena, spec->tasks[task].data, &request, need, &sets[task]) ||
                BLAME(arena->context, "task %s", spec->tasks[task].name));
    }
    for (int task = 0; task < spec->task_count; task++)
        TRY(fit_set(arena, model, task, &sets[task]));
    return true;
}

static bool split_for_model(Arena *arena, const Model *model, int task, const DataSet *set,
                            const FingerprintSet *seen, Splits *splits) {
    const TaskShape *shape = &model->shapes[task];
    PrintedSet printed = {.set = set, .copies_differ = shape->copies_differ};
    FingerprintSet sixth = {};
    TRY(set_fingerprint(arena, false, &printed));
    TRY(fingerprints_decode(arena, shape->held_out, &sixth));
    TRY(split_by_content(arena, &printed, seen, &sixth, task_shares(&model->spec), splits));
    if (splits->test.count == 0 && spec_was_set(&model->spec, "tasks.data")) {
        splits->test = set->train;
        TRY(samples_keep(arena, printed.train, seen, false, &splits->test));
    }
    if (splits->train.count == 0)
        splits->train = set->train;
    if (set->test.count > splits->test.count && !shape->held_out)
        context_note(arena->context, "%s: %d test samples were trained on, and are left out",
                     set->source, set->test.count - splits->test.count);
    return splits->test.count > 0 ||
           REFUSE(arena->context,
                  "%s: none of the run's test samples is left; restore them, or score new samples "
                  "with eval --data",
                  set->source);
}

bool task_data_for_model(Arena *arena, const Model *model, DataNeed need, Splits *splits) {
    const Spec *spec = &model->spec;
    TRY(spec_require_tasks(arena->context, spec));
    const bool checks = spec->format == 1 && !task_data_is_fixed(spec);
    DataSet sets[MAX_TASKS];
    FingerprintSet seen = {};
    for (int task = 0; task < spec->task_count; task++)
        need = checks || model->shapes[task].held_out ? NEED_ALL : need;
    TRY(load_for_model(arena, model, need, sets));
    TRY(tasks_recall_seen(arena, model, &seen));
    for (int task = 0; task < spec->task_count; task++)
        TRY(task_splits_by_place(spec, task)
                ? split_by_place(arena, &sets[task], task_shares(spec), &splits[task])
                : split_for_model(arena, model, task, &sets[task], &seen, &splits[task]));
    return !checks || first_format_check(arena, model, sets, splits);
}

bool task_data_was_leaked(Context *context, const Model *model, json_int_t checksum) {
    const json_int_t trained = model->shapes[0].checksums.train;
    Context quiet = {.threads = context->threads};
    SCOPED_ARENA(scratch, &quiet);
    DataSet sets[MAX_TASKS];
    TRY(model->spec.format == 1 && trained >= 0 && checksum != trained);
    TRY(load_for_model(&scratch, model, NEED_TEST, sets));
    for (int task = 0; task < model->spec.task_count; task++)
        TRY(sets[task].test.count == 0);
    return true; // without splits, the test's checksum is that of the whole set
}

DataRequest task_data_request(Arena *arena, const Model *model, int task) {
    DataRequest request = task_request(&model->spec, task, &model->shapes[task]);
    if (!request.format_1 || !request.features || request.columns)
        return request;
    // Format 1 kept no names of columns, but its data may still have them.
    Context *context = arena->context, quiet = {.threads = context->threads};
    SCOPED_ARENA(scratch, &quiet);
    DataSet set;
    if (dataset_load(&scratch, model->spec.tasks[task].data, &request, NEED_ALL, &set) &&
        json_object_get(set.train.columns, "names") && set.train.images.size[1] == request.features)
        request.columns = json_hold(arena, json_incref(set.train.columns));
    return request;
}

bool task_data_other(Arena *arena, const Model *model, int task, const char *name,
                     Samples *samples) {
    const DataRequest request = task_data_request(arena, model, task);
    DataSet set;
    FingerprintSet seen = {};
    TRY(dataset_load(arena, name, &request, NEED_TEST, &set));
    TRY(fit_set(arena, model, task, &set));
    TRY(tasks_recall_seen(arena, model, &seen));
    const bool has_test = set.test.count > 0;
    Samples unseen = *samples = has_test ? set.test : set.train;
    PrintedSet printed = {.set = &set};
    if (seen.count == 0)
        return true;
    TRY(set_fingerprint(arena, false, &printed));
    TRY(samples_keep(arena, has_test ? printed.test : printed.train, &seen, false, &unseen));
    const int trained = samples->count - unseen.count;
    if (has_test && unseen.count == 0)
        return REFUSE(arena->context, "%s: every test sample was trained on", set.source);
    if (trained > 0)
        context_note(arena->context, "%s: %d of %d samples were open to training, %s", set.source,
                     trained, samples->count,
                     has_test ? "and are left out" : "so this is no test score");
    *samples = has_test ? unseen : *samples;
    return true;
}
