#include "run/task_data.h"

#include "data/split.h"
#include "run/first_format.h"
#include "run/run.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// `shape` is that of a trained model, or nullptr.
static DataRequest request_for(const Spec *spec, int task, const TaskShape *shape) {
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

static Shares shares_of(const Spec *spec) {
    return (Shares){.validation = spec->train.validation, .limit = spec->train.limit};
}

static bool splits_by_place(const Spec *spec, int task) {
    return spec->format == 1 || dataset_is_known(spec->tasks[task].data);
}

bool task_data_is_fixed(const Spec *spec) {
    for (int task = 0; task < spec->task_count; task++)
        TRY(dataset_is_known(spec->tasks[task].data));
    return true;
}

// An earlier task that reads the same data in the same way, or the task itself.
static int first_alike(const Spec *spec, int task) {
    const Reading *own = &spec->tasks[task].reading;
    for (int same = 0; same < task; same++) {
        const Reading *other = &spec->tasks[same].reading;
        if (strcmp(spec->tasks[same].data, spec->tasks[task].data) == 0 &&
            strcmp(own->label, other->label) == 0 && own->full_scale == other->full_scale &&
            own->columns.count == 0 && other->columns.count == 0)
            return same;
    }
    return task;
}

bool task_data_check_inputs(const Model *model, int task, const Images *images) {
    const TaskShape *shape = &model->shapes[task];
    const char *name = model->spec.tasks[task].name;
    if (images->is_table && !shape->is_table)
        return REFUSE(model->context, "it has rows of %zu features, but task %s takes images",
                      image_area(images), name);
    if (shape->is_table && (!images->is_table || images->size[1] != shape->image_size[1]))
        return REFUSE(model->context, "it has %zu %s a sample, but task %s takes %d features",
                      image_area(images), images->is_table ? "features" : "pixels", name,
                      shape->image_size[1]);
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
        const DataRequest request = request_for(spec, task, &model->shapes[task]);
        const int same = first_alike(spec, task);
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

// The tasks share one network, so what one has seen, all have.
static bool recall_seen(Arena *arena, const Model *model, FingerprintSet *seen) {
    for (int task = 0; task < model->spec.task_count; task++)
        TRY(fingerprints_decode(arena, model->shapes[task].seen, seen));
    return true;
}

static bool split_for_model(Arena *arena, const Model *model, int task, const DataSet *set,
                            const FingerprintSet *seen, Splits *splits) {
    const TaskShape *shape = &model->shapes[task];
    PrintedSet printed = {.set = set, .copies_differ = shape->copies_differ};
    FingerprintSet sixth = {};
    TRY(set_fingerprint(arena, false, &printed));
    TRY(fingerprints_decode(arena, shape->held_out, &sixth));
    TRY(split_by_content(arena, &printed, seen, &sixth, shares_of(&model->spec), splits));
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
    const bool checks = spec->format == 1 && !task_data_is_fixed(spec);
    DataSet sets[MAX_TASKS];
    FingerprintSet seen = {};
    for (int task = 0; task < spec->task_count; task++)
        need = checks || model->shapes[task].held_out ? NEED_ALL : need;
    TRY(load_for_model(arena, model, need, sets));
    TRY(recall_seen(arena, model, &seen));
    for (int task = 0; task < spec->task_count; task++)
        TRY(splits_by_place(spec, task)
                ? split_by_place(arena, &sets[task], shares_of(spec), &splits[task])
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
    DataRequest request = request_for(&model->spec, task, &model->shapes[task]);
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
    TRY(recall_seen(arena, model, &seen));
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

// Format 1 kept no list, but its own data tells while that is unchanged.
static bool retrace_seen(Arena *arena, const Model *model, FingerprintSet *seen) {
    SCOPED_ARENA(scratch, arena->context);
    Splits splits[MAX_TASKS];
    TRY(task_data_for_model(&scratch, model, NEED_ALL, splits));
    for (int task = 0; task < model->spec.task_count; task++) {
        DataSet set = {.train = splits[task].train};
        set.train.count = set.train.images.count;
        PrintedSet printed = {.set = &set};
        TRY(set_fingerprint(&scratch, false, &printed));
        TRY(samples_remember(arena, &splits[task].train, printed.train, seen));
    }
    return true;
}

// What the run of `train.from` was trained on.
static bool find_spent(Arena *arena, const Spec *spec, const DataSet *sets, const Model *earlier,
                       FingerprintSet *spent) {
    if (!earlier || task_data_is_fixed(spec) || task_data_is_fixed(&earlier->spec))
        return true;
    if (earlier->spec.format > 1)
        return recall_seen(arena, earlier, spent);
    if (retrace_seen(arena, earlier, spent))
        return true;
    for (int task = 0; task < spec->task_count; task++)
        for (int old = 0; old < earlier->spec.task_count; old++)
            if (sets[task].test.count == 0 ||
                strcmp(spec->tasks[task].data, earlier->spec.tasks[old].data) == 0) {
                spec_blame(arena->context, spec, "train.from");
                return false;
            }
    return true;
}

// Format 1 kept the numbers of classes that had no samples.
static bool restore_class_numbers(Arena *arena, const TaskShape *earlier, DataSet *set) {
    const char *last = json_string_value(json_array_get(set->train.class_names, set->classes - 1));
    if (!earlier || earlier->class_names || !last ||
        strtol(last, nullptr, 10) != earlier->classes - 1)
        return true;
    Samples *all[] = {&set->train, &set->validation, &set->test};
    for (int i = 0; i < 3; i++)
        TRY(samples_follow_names(arena, nullptr, earlier->classes, all[i]));
    set->classes = earlier->classes;
    return true;
}

// `guide` is the shape of an earlier run or task, or nullptr. Its weights go on meaning the same
// columns, if the table has them.
static bool load_new(Arena *arena, const Spec *spec, int task, const TaskShape *guide,
                     DataSet *set) {
    DataRequest request = request_for(spec, task, nullptr);
    if (guide && !request.format_1 && request.kind == KIND_OF_EITHER)
        request.kind = guide->is_table ? KIND_OF_FEATURES : KIND_OF_IMAGES;
    if (guide && guide->is_table && json_object_get(guide->columns, "names") && !request.format_1 &&
        request.reading.columns.count == 0 && !isdigit((unsigned char)*request.reading.label)) {
        DataRequest following = request;
        following.columns = guide->columns;
        const bool loaded = dataset_load(arena, spec->tasks[task].data, &following, NEED_ALL, set);
        if (loaded && json_object_get(set->train.columns, "names") && set->classes > 1)
            return true;
        TRY(loaded || arena->context->status == STATUS_BAD_INPUT);
    }
    TRY(dataset_load(arena, spec->tasks[task].data, &request, NEED_ALL, set));
    return set->classes > 1 ||
           REFUSE(arena->context, "every label in %s is the same; a task needs two classes or more",
                  set->source);
}

static bool refuse_spent(Context *context, const Spec *spec, const DataSet *set,
                         const char *advice) {
    return REFUSE_KEY(context, spec, "train.from",
                      "that run was trained on the test samples of %s; %s", set->source, advice);
}

// Copies within the set aside, which format 1 never looked for.
static bool check_unspent(Context *context, const Spec *spec, const DataSet *set,
                          const Splits *splits, const FingerprintSet *spent) {
    SCOPED_ARENA(scratch, context);
    PrintedSet printed = {.set = set};
    FingerprintSet own = {};
    Samples test = splits->test;
    TRY(set_fingerprint(&scratch, false, &printed));
    const Fingerprint *prints = set->test.count > 0 ? printed.test : printed.train;
    TRY(samples_remember(&scratch, &splits->train, printed.train, &own));
    TRY(samples_keep(&scratch, prints, &own, false, &test));
    TRY(samples_keep(&scratch, prints, spent, true, &test));
    return test.count == 0 || refuse_spent(context, spec, set, "use format: 2, which avoids them");
}

static bool split_new(Arena *arena, const Spec *spec, const DataSet *sets,
                      const FingerprintSet *spent, Splits *splits, TaskShape *shapes) {
    SCOPED_ARENA(scratch, arena->context);
    PrintedSet printed[MAX_TASKS] = {};
    FingerprintSet held = {}, seen = *spent, sixths[MAX_TASKS] = {};
    int last = -1;
    for (int task = 0; task < spec->task_count; task++) {
        if (splits_by_place(spec, task)) {
            TRY(split_by_place(arena, &sets[task], shares_of(spec), &splits[task]));
            TRY(spent->count == 0 || spec->format > 1 ||
                check_unspent(arena->context, spec, &sets[task], &splits[task], spent));
            continue;
        }
        printed[last = task].set = &sets[task];
        TRY(set_fingerprint(&scratch, true, &printed[task]));
        TRY(split_hold_out(&scratch, &printed[task], spent, &held, &sixths[task]));
        shapes[task].copies_differ = printed[task].copies_differ;
    }
    for (int task = 0; task <= last; task++) {
        Samples open = sets[task].train;
        if (!printed[task].set)
            continue;
        TRY(samples_keep(&scratch, printed[task].train, &held, false, &open));
        TRY(samples_remember(&scratch, &open, printed[task].train, &seen));
    }
    for (int task = 0; task <= last; task++) {
        if (!printed[task].set)
            continue;
        TRY(split_by_content(arena, &printed[task], &seen, &sixths[task], shares_of(spec),
                             &splits[task]));
        TRY(splits[task].test.count > 0 ||
            refuse_spent(arena->context, spec, &sets[task], "add samples that it has not seen"));
        TRY(splits[task].train.count > 0 ||
            REFUSE(arena->context, "%s: no sample is left to train on beside those that are tested",
                   sets[task].source));
        TRY(sixths[task].count == 0 ||
            (shapes[task].held_out = fingerprints_encode(arena, &sixths[task])));
    }
    return seen.count == 0 || (shapes[0].seen = fingerprints_encode(arena, &seen));
}

// The trainer reports a run that does not open, and resumes without it.
static const Model *open_earlier(Arena *arena, const Spec *spec) {
    Run earlier;
    return *spec->train.from && run_open(arena, spec->train.from, nullptr, 0, &earlier)
               ? earlier.model
               : nullptr;
}

bool task_data_load(Arena *arena, const Spec *spec, DataNeed, Splits *splits, TaskShape *shapes) {
    SCOPED_ARENA(scratch, arena->context);
    const Model *earlier = open_earlier(&scratch, spec);
    DataSet sets[MAX_TASKS];
    for (int task = 0; task < spec->task_count; task++) {
        const DataSet *set = &sets[task];
        const Images *images = &set->train.images;
        const TaskShape *old =
            earlier && task < earlier->spec.task_count ? &earlier->shapes[task] : nullptr;
        const int same = first_alike(spec, task);
        if (same < task)
            sets[task] = sets[same];
        else
            TRY(load_new(arena, spec, task, task > 0 ? &shapes[0] : old, &sets[task]) ||
                BLAME(arena->context, "task %s", spec->tasks[task].name));
        TRY(restore_class_numbers(arena, old, &sets[task]));
        shapes[task] = (TaskShape){.classes = set->classes,
                                   .image_size = {images->size[0], images->size[1]},
                                   .is_table = images->is_table,
                                   .class_names = set->train.class_names,
                                   .columns = spec->format > 1 ? set->train.columns : nullptr};
    }
    FingerprintSet spent = {};
    TRY(find_spent(&scratch, spec, sets, earlier, &spent));
    TRY(split_new(arena, spec, sets, &spent, splits, shapes));
    const DataChecksums checksums =
        spec->format == 1 ? splits_checksums(splits, spec->task_count) : (DataChecksums){};
    for (int task = 0; task < spec->task_count; task++) {
        shapes[task].checksums = checksums;
        context_note(arena->context,
                     "%s: %s (%s), %d classes; %d to train, %d to validate, %d to test",
                     spec->tasks[task].name, spec->tasks[task].data, sets[task].description,
                     sets[task].classes, splits[task].train.count, splits[task].validation.count,
                     splits[task].test.count);
    }
    return !shapes[0].is_table || spec->format == 1 ||
           scaling_measure(arena, splits, spec->task_count, &shapes[0].scaling);
}
