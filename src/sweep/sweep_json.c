#include "sweep/sweep_json.h"

static void set_interval(json_t *object, const char *key, Interval interval) {
    json_object_set_new(object, key, json_pack("[ff]", interval.low, interval.high));
}

static Interval interval_from_json(const json_t *ends) {
    return (Interval){.low = json_number_value(json_array_get(ends, 0)),
                      .high = json_number_value(json_array_get(ends, 1))};
}

static void set_yield(json_t *object, Yield yield) {
    json_object_set_new(object, "yield", json_real(yield.share));
    set_interval(object, "yield_interval", yield.interval);
}

static Yield yield_from_json(const json_t *object) {
    return (Yield){.share = json_number_at(object, "yield"),
                   .interval = interval_from_json(json_object_get(object, "yield_interval"))};
}

static json_t *new_spread(const TaskSpread *spread) {
    const Summary *summary = &spread->summary;
    json_t *object = json_pack("{s:f, s:f, s:f}", "mean", summary->mean, "std", summary->deviation,
                               "min", summary->least);
    if (summary->has_interval)
        set_interval(object, "interval", summary->interval);
    set_yield(object, spread->yield);
    json_object_set_new(object, "above", json_real(spread->threshold));
    return object;
}

static TaskSpread spread_from_json(const json_t *object) {
    const json_t *interval = json_object_get(object, "interval");
    return (TaskSpread){.summary = {.mean = json_number_at(object, "mean"),
                                    .deviation = json_number_at(object, "std"),
                                    .least = json_number_at(object, "min"),
                                    .has_interval = interval != nullptr,
                                    .interval = interval_from_json(interval)},
                        .threshold = json_number_at(object, "above"),
                        .yield = yield_from_json(object)};
}

static json_t *new_point(const SweepResult *result, const SweepPoint *point) {
    json_t *tasks = json_object();
    for (int task = 0; task < result->task_count; task++)
        json_object_set_new(tasks, result->tasks[task].name, new_spread(&point->tasks[task]));
    json_t *object =
        json_pack("{s:O, s:o, s:i}", "set", point->values, "tasks", tasks, "draws", point->draws);
    set_yield(object, point->yield);
    if (point->run_folder)
        json_object_set_new(object, "run", json_string(point->run_folder));
    return object;
}

static bool point_from_json(Arena *arena, const SweepResult *result, const json_t *object,
                            SweepPoint *point) {
    *point = (SweepPoint){.values = json_object_get(object, "set"),
                          .draws = (int)json_integer_value(json_object_get(object, "draws")),
                          .tasks = NEW(arena, TaskSpread, result->task_count),
                          .yield = yield_from_json(object),
                          .run_folder = json_string_value(json_object_get(object, "run"))};
    TRY(point->tasks);
    const json_t *tasks = json_object_get(object, "tasks");
    for (int task = 0; task < result->task_count; task++)
        point->tasks[task] = spread_from_json(json_object_get(tasks, result->tasks[task].name));
    return true;
}

json_t *sweep_to_json(Arena *arena, const SweepResult *result) {
    json_t *object =
        json_hold(arena, json_pack("{s:i, s:I, s:I, s:O, s:O, s:[]}", "format", SWEEP_FORMAT,
                                   "tensors_crc32", (json_int_t)result->tensor_checksum,
                                   "data_crc32", (json_int_t)result->data_checksum, "set",
                                   result->set, "keys", result->keys, "points"));
    TRY(object);
    json_t *points = json_object_get(object, "points");
    for (int i = 0; i < result->point_count; i++)
        if (json_array_append_new(points, new_point(result, &result->points[i])) != 0)
            TRY(FAIL(arena->context, "out of memory"));
    const char *const *files = result->files;
    if (files[SWEEP_JSON])
        json_object_set_new(
            object, "files",
            json_pack("[sss]", files[SWEEP_JSON], files[SWEEP_CSV], files[SWEEP_SVG]));
    return object;
}

// A file does not name its figures, but the same tensors serve the same tasks in the same order.
static void tasks_from_json(const Model *model, json_t *tasks, SweepResult *result) {
    const char *name;
    const json_t *spread;
    json_object_foreach(tasks, name, spread) {
        if (result->task_count == model->spec.task_count)
            return;
        const int task = result->task_count++;
        result->tasks[task] = (SweptTask){.name = name, .figure = model_main_figure(model, task)};
    }
}

bool sweep_read(Arena *arena, const Run *run, const char *path, SweepResult *result) {
    const json_t *object = json_read(arena, path);
    const json_t *points = json_object_get(object, "points");
    const json_t *data_checksum = json_object_get(object, "data_crc32");
    *result = (SweepResult){.tensor_checksum = run->stored_tensor_checksum,
                            .has_data_checksum = data_checksum != nullptr,
                            .data_checksum = (uint32_t)json_integer_value(data_checksum),
                            .set = json_object_get(object, "set"),
                            .keys = json_object_get(object, "keys")};
    const int count = (int)json_array_size(points);
    if (count == 0 || json_number_at(object, "tensors_crc32") != result->tensor_checksum)
        return true;
    if (json_number_at(object, "format") > SWEEP_FORMAT)
        return REFUSE(arena->context, "%s needs a newer optonn", path);
    tasks_from_json(run->model, json_object_get(json_array_get(points, 0), "tasks"), result);
    if (result->task_count == 0)
        return true;
    TRY(result->points = NEW(arena, SweepPoint, count));
    for (int i = 0; i < count; i++)
        TRY(point_from_json(arena, result, json_array_get(points, i), &result->points[i]));
    result->point_count = count;
    return true;
}
