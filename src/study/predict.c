#include "study/predict.h"

#include "study/measure.h"

bool predict_request(Arena *arena, const Model *model, const char *task_name,
                     DataRequest *request) {
    int task = 0;
    TRY(!task_name || spec_find_task(model->context, &model->spec, task_name, &task));
    *request = task_data_request(arena, model, task);
    return true;
}

static const TaskRule *find_task_rule(Arena *arena, Run *run) {
    Context *context = arena->context;
    TRY(task_rule_applies(run->model) ||
        REFUSE(context, "this network must be told each image's task; name it with --task"));
    Study study = {.arena = arena, .run = run};
    TaskRule *rule = NEW(arena, TaskRule, 1);
    TRY(rule);
    TRY(measure_task_rule(&study, rule) ||
        BLAME(context, "without --task, the data is needed to learn to tell the tasks apart"));
    return rule;
}

static bool predict_one(const Model *model, int task, const float *readings,
                        Prediction *prediction) {
    if (!model_gives_classes(model, task))
        return REFUSE(model->context, "task %s has no classes to predict",
                      model->spec.tasks[task].name);
    const OutputRange own = model_outputs_of(model, task);
    const int label = model_decide(model, task, readings);
    const json_t *name = json_array_get(model->shapes[task].class_names, label);
    *prediction = (Prediction){.task = task,
                               .label = label,
                               .class_name = json_string_value(name),
                               .reading_count = own.count,
                               .readings = readings + own.first};
    return true;
}

Prediction *predict(Arena *arena, Run *run, const Images *sets, int set_count,
                    const char *task_name) {
    Model *model = run->model;
    const TaskRule *rule = nullptr;
    int task = 0;
    if (task_name)
        TRY(spec_find_task(model->context, &model->spec, task_name, &task));
    else if (model->spec.task_count > 1)
        TRY(rule = find_task_rule(arena, run));
    Query *queries = NEW(arena, Query, set_count);
    TRY(queries);
    size_t count = 0;
    for (int i = 0; i < set_count; i++) {
        TRY(query_create(arena, model, task, samples_of(sets[i], nullptr), &queries[i]));
        TRY(task_data_check_inputs(model, task, &sets[i]) ||
            BLAME(model->context, "input %d", i + 1));
        count += (size_t)sets[i].count;
    }
    Prediction *predictions = NEW(arena, Prediction, count), *next = predictions;
    TRY(predictions);
    TRY(queries_answer(model, &model->fidelity, queries, set_count));
    for (const Query *query = queries; query < queries + set_count; query++)
        for (int i = 0; i < query->samples.count; i++) {
            const float *readings = query_readings(model, query, i);
            if (rule)
                task = task_rule_decide(rule, RULE_PATTERN, readings);
            TRY(predict_one(model, task, readings, next++));
        }
    return predictions;
}
