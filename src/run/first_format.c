#include "run/first_format.h"

#include "data/split.h"
#include "formats/json.h"
#include "run/folder.h"

#include <string.h>

static json_int_t checkpoint_checksum(Arena *arena, const char *path) {
    int64_t counters[4] = {}; // the step, the optimiser's step, the data's checksum, the threads
    const Tensor wanted = {.name = "counters",
                           .array = {.type = TYPE_I64, .rank = 1, .shape = {4}, .data = counters}};
    TensorFile file;
    if (!path || !safetensors_read(arena, path, &file))
        return -1;
    return safetensors_take(arena->context, &file, &wanted) ? counters[2] : -1;
}

// The first result is the training's own.
static json_int_t result_checksum(Arena *arena, const char *path) {
    const char *key;
    const json_t *result;
    json_t *results = json_object_get(path ? json_read(arena, path) : nullptr, "results");
    json_object_foreach(results, key, result) {
        if (json_object_get(result, "data_crc32"))
            return json_integer_value(json_object_get(result, "data_crc32"));
    }
    return -1;
}

DataChecksums first_format_checksums(Context *context, const Spec *spec) {
    const char *name = path_name(spec->source);
    if (spec->format != 1 || strcmp(name, SPEC_FILE) != 0)
        return (DataChecksums){.train = -1, .test = -1};
    Context quiet = *context; // either file may be absent
    SCOPED_ARENA(scratch, &quiet);
    const int length = (int)(name - spec->source);
    const char *checkpoint =
                   arena_format(&scratch, "%.*s%s", length, spec->source, CHECKPOINT_FILE),
               *record = arena_format(&scratch, "%.*s%s", length, spec->source, RECORD_FILE);
    return (DataChecksums){.train = checkpoint_checksum(&scratch, checkpoint),
                           .test = result_checksum(&scratch, record)};
}

DataChecksums splits_checksums(const Splits *tasks, int task_count) {
    uint32_t train = 0, test = 0;
    for (int task = 0; task < task_count; task++) {
        train = samples_checksum(&tasks[task].train, train);
        test = samples_checksum(&tasks[task].test, test);
    }
    return (DataChecksums){.train = train, .test = test};
}

static bool drop_trained(Arena *arena, const DataSet *set, Samples *test) {
    PrintedSet printed = {.set = set};
    FingerprintSet seen = {};
    TRY(set_fingerprint(arena, false, &printed));
    TRY(samples_remember(arena, &set->train, printed.train, &seen));
    TRY(samples_keep(arena, printed.test, &seen, false, test));
    return test->count > 0 ||
           REFUSE(arena->context, "%s: every test sample is a training sample", set->source);
}

bool first_format_check(Arena *arena, const Model *model, const DataSet *sets, Splits *splits) {
    const Spec *spec = &model->spec;
    const DataChecksums then = model->shapes[0].checksums,
                        now = splits_checksums(splits, spec->task_count);
    bool any_unsplit = false;
    for (int task = 0; task < spec->task_count; task++)
        any_unsplit |= sets[task].test.count == 0;
    if (now.train == then.train) {
        for (int task = 0; task < spec->task_count && then.test >= 0 && now.test != then.test;
             task++)
            TRY(sets[task].test.count == 0 || drop_trained(arena, &sets[task], &splits[task].test));
        return true;
    }
    // A stored result may itself have come from changed data, so the checkpoint has the last word.
    const bool vouched = (now.test == then.test || then.test < 0) && then.train < 0,
               own_test =
                   !any_unsplit && (now.test == then.test || spec_was_set(spec, "tasks.data"));
    return vouched || own_test ||
           REFUSE(
               arena->context,
               "the data has changed since this run of format 1 was trained, so its test samples "
               "can no longer be told; restore the data, train again, or score new samples with "
               "eval --data");
}
