// The data of a model that is yet to be trained, and what is held out from it.
#include "run/first_format.h"
#include "run/run.h"
#include "run/task_data.h"
#include "run/task_reading.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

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
        return tasks_recall_seen(arena, earlier, spent);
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
static bool load_new(Arena *arena, const char *name, DataRequest request, const TaskShape *guide,
                     DataSet *set) {
    if (guide && !request.format_1 && request.kind == KIND_OF_EITHER)
        request.kind = guide->is_table ? KIND_OF_FEATURES : KIND_OF_IMAGES;
    if (guide && guide->is_table && json_object_get(guide->columns, "names") && !request.format_1 &&
        request.reading.columns.count == 0 && !isdigit((unsigned char)*request.reading.label)) {
        DataRequest following = request;
        following.columns = guide->columns;
        const bool loaded = dataset_load(arena, name, &following, NEED_ALL, set);
        if (loaded && json_object_get(set->train.columns, "names") && set->classes > 1)
            return true;
        TRY(loaded || arena->context->status == STATUS_BAD_INPUT);
    }
    TRY(dataset_load(arena, name, &request, NEED_ALL, set));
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
    FingerprintSet held_out = {}, seen = *spent, sixths[MAX_TASKS] = {};
    int last = -1;
    for (int task = 0; task < spec->task_count; task++) {
        if (task_splits_by_place(spec, task)) {
            TRY(split_by_place(arena, &sets[task], task_shares(spec), &splits[task]));
            TRY(spent->count == 0 || spec->format > 1 ||
                check_unspent(arena->context, spec, &sets[task], &splits[task], spent));
            continue;
        }
        printed[last = task].set = &sets[task];
        TRY(set_fingerprint(&scratch, true, &printed[task]));
        TRY(split_hold_out(&scratch, &printed[task], spent, &held_out, &sixths[task]));
        shapes[task].copies_differ = printed[task].copies_differ;
    }
    for (int task = 0; task <= last; task++) {
        Samples open = sets[task].train;
        if (!printed[task].set)
            continue;
        TRY(samples_keep(&scratch, printed[task].train, &held_out, false, &open));
        TRY(samples_remember(&scratch, &open, printed[task].train, &seen));
    }
    for (int task = 0; task <= last; task++) {
        if (!printed[task].set)
            continue;
        TRY(split_by_content(arena, &printed[task], &seen, &sixths[task], task_shares(spec),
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
static const Model *open_earlier(Arena *arena, const char *folder) {
    Run earlier;
    return *folder && run_open(arena, folder, nullptr, 0, &earlier) ? earlier.model : nullptr;
}

bool task_data_load(Arena *arena, const Spec *spec, DataNeed, Splits *splits, TaskShape *shapes) {
    SCOPED_ARENA(scratch, arena->context);
    TRY(spec_require_tasks(arena->context, spec));
    const Model *earlier = open_earlier(&scratch, spec->train.from);
    DataSet sets[MAX_TASKS];
    for (int task = 0; task < spec->task_count; task++) {
        const DataSet *set = &sets[task];
        const Images *images = &set->train.images;
        const TaskShape *old =
            earlier && task < earlier->spec.task_count ? &earlier->shapes[task] : nullptr;
        const DataRequest request = task_request(spec, task, nullptr);
        const TaskShape *guide = task > 0 ? &shapes[0] : old;
        const int same = task_first_alike(spec->tasks, task);
        if (same < task)
            sets[task] = sets[same];
        else
            TRY(load_new(arena, spec->tasks[task].data, request, guide, &sets[task]) ||
                BLAME(arena->context, "task %s", spec->tasks[task].name));
        TRY(restore_class_numbers(arena, old, &sets[task]));
        shapes[task] = (TaskShape){.classes = set->classes,
                                   .image_size = {images->size[0], images->size[1]},
                                   .is_table = images->is_table,
                                   .has_fields = images->fields,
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
