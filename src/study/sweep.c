#include "study/sweep.h"

#include "base/numeric.h"
#include "run/task_data.h"
#include "spec/quantity.h"
#include "study/score.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_AXES = 8, MAX_POINTS = 10000, MAX_DRAWS = 100000 };

typedef struct {
    const Run *run;
    const Override *varied;
    int axis_count, draws, point_count;
    json_t *values[MAX_AXES]; // strings
    Query queries[MAX_TASKS];
} Sweep;

// The ends are both plain numbers or both lengths.
static bool add_range(Context *context, char *text, json_t *values) {
    const char *start = strsep(&text, ":"), *stop = strsep(&text, ":");
    double low, high, count;
    if (!text)
        return REFUSE(context, "a range is start:stop:count");
    const bool plain = number_parse(context, start, &low) && number_parse(context, stop, &high);
    TRY(plain || (length_parse(context, start, &low) && length_parse(context, stop, &high)));
    TRY(number_parse(context, text, &count));
    if (count < 1 || count > MAX_POINTS || count != floor(count))
        return REFUSE(context, "a range's count must be a whole number from 1 to %d", MAX_POINTS);
    for (int i = 0; i < count; i++) {
        char value[32];
        const double at = low + (high - low) * i / fmax(count - 1, 1);
        json_array_append_new(values,
                              json_string(plain ? number_text(at, value) : length_text(at, value)));
    }
    return true;
}

static bool read_axis(Arena *arena, Sweep *sweep, int axis) {
    Context *context = arena->context;
    const char *key = sweep->varied[axis].key;
    char *text = arena_format(arena, "%s", sweep->varied[axis].value);
    json_t *values = sweep->values[axis] = json_hold(arena, json_array());
    TRY(text && values);
    for (int other = 0; other < axis; other++)
        if (strcasecmp(key, sweep->varied[other].key) == 0)
            return REFUSE(context, "it is given twice");
    if (strrchr(key, '.') && strcasecmp(strrchr(key, '.'), ".data") == 0)
        return REFUSE(context, "to score other data, use eval --data");
    if (strchr(text, ':'))
        TRY(add_range(context, text, values));
    else
        while (text)
            TRY(json_array_append_new(values, json_string(strsep(&text, ","))) == 0 ||
                REFUSE(context, "a value is not UTF-8"));
    if ((double)sweep->point_count * (double)json_array_size(values) > MAX_POINTS)
        return REFUSE(context, "the sweep has more than %d points", MAX_POINTS);
    sweep->point_count *= (int)json_array_size(values);
    return true;
}

// The run's model under one point's values, which are added to `set`.
static Model *model_at(Arena *arena, const Sweep *sweep, int point, json_t *set) {
    const Model *original = sweep->run->model;
    Spec *spec = NEW(arena, Spec, 1);
    TRY(spec && set);
    *spec = original->spec;
    for (int axis = 0, period = sweep->point_count; axis < sweep->axis_count; axis++) {
        const int count = (int)json_array_size(sweep->values[axis]);
        json_t *value = json_array_get(sweep->values[axis], point / (period /= count) % count);
        double number;
        TRY(spec_set(arena->context, spec, sweep->varied[axis].key, json_string_value(value),
                     true));
        json_object_set_new(set, sweep->varied[axis].key,
                            number_parse(arena->context, json_string_value(value), &number)
                                ? json_real(number)
                                : json_incref(value));
    }
    Model *model = model_create(arena, spec, original->shapes, false);
    TensorFile from = {0}, to = {0};
    TRY(model && model->ops->tensors(sweep->run->model, arena, &from) &&
        model->ops->tensors(model, arena, &to));
    for (int i = 0; i < to.count; i++)
        memcpy(to.tensors[i].array.data, from.tensors[i].array.data,
               array_bytes(&to.tensors[i].array));
    return model->ops->check_loaded(model) ? model : NULL;
}

static bool score_point(const Sweep *sweep, int point, json_t *points) {
    Context *context = sweep->run->model->context;
    SCOPED_ARENA(scratch, context);
    json_t *set = json_hold(&scratch, json_object()), *tasks = json_hold(&scratch, json_object());
    Model *model = model_at(&scratch, sweep, point, set);
    TRY(model && tasks);
    const int draws = spec_is_random(&model->spec, EFFECT_OPTICS) ? sweep->draws : 1,
              count = model->spec.task_count;
    double means[MAX_TASKS] = {0}, squares[MAX_TASKS] = {0};
    View view = model->view;
    for (view.draw = 1; view.draw <= draws; view.draw++) {
        TRY(context_progress(context, "sweeping", (int64_t)point * sweep->draws + view.draw - 1,
                             (int64_t)sweep->point_count * sweep->draws));
        TRY(queries_answer(model, &view, sweep->queries, count));
        for (int task = 0; task < count; task++) { // Welford's running variance
            const double accuracy = query_score(model, &sweep->queries[task]).accuracy,
                         change = accuracy - means[task];
            means[task] += change / view.draw;
            squares[task] += change * (accuracy - means[task]);
        }
    }
    for (int task = 0; task < count; task++)
        json_object_set_new(tasks, model->spec.tasks[task].name,
                            json_pack("{s:f, s:f}", "mean", means[task], "std",
                                      sqrt(squares[task] / MAX(draws - 1, 1))));
    json_array_append_new(points,
                          json_pack("{s:O, s:O, s:i}", "set", set, "tasks", tasks, "draws", draws));
    return true;
}

json_t *sweep(Arena *arena, const Run *run, const Override *varied, int varied_count, int draws) {
    Context *context = arena->context;
    const Model *model = run->model;
    TRY(varied_count <= MAX_AXES || REFUSE(context, "a sweep can vary at most %d keys", MAX_AXES));
    TRY((draws >= 1 && draws <= MAX_DRAWS) ||
        REFUSE(context, "the number of draws must be from 1 to %d", MAX_DRAWS));
    Sweep plan = {run, varied, varied_count, draws, .point_count = 1};
    for (int axis = 0; axis < varied_count; axis++)
        TRY(read_axis(arena, &plan, axis) || BLAME(context, "varying %.80s", varied[axis].key));
    for (int point = 0; point < plan.point_count; point++) { // refuse a bad one before any work
        SCOPED_ARENA(scratch, context);
        TRY(model_at(&scratch, &plan, point, json_hold(&scratch, json_object())));
    }
    Splits splits[MAX_TASKS];
    json_t *points = json_hold(arena, json_array());
    TRY(points && task_data_for_model(arena, model, NEED_TEST, splits));
    for (int task = 0; task < model->spec.task_count; task++) {
        TRY(!model->ops->prepare || model->ops->prepare(model, arena, &splits[task].test));
        TRY(query_create(arena, model, task, splits[task].test, &plan.queries[task]));
    }
    for (int point = 0; point < plan.point_count; point++)
        TRY(score_point(&plan, point, points));
    return json_hold(arena, json_pack("{s:O}", "points", points));
}
