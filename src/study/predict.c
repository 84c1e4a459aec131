#include "study/predict.h"

#include "run/task_data.h"
#include "study/evaluate.h"
#include "study/task_rule.h"

bool predict_request(Arena *arena, const Model *model, const char *task_name,
                     DataRequest *request) {
    int task = 0;
    TRY(!task_name || spec_find_task(model->context, &model->spec, task_name, &task));
    *request = task_data_request(arena, model, task);
    return true;
}

Prediction *predict(Arena *arena, Run *run, const Images *sets, int set_count,
                    const char *task_name) {
    Model *model = run->model;
    const json_t *rule = nullptr;
    int task = 0;
    if (task_name) {
        TRY(spec_find_task(model->context, &model->spec, task_name, &task));
    } else if (model->spec.task_count > 1) {
        TRY(task_rule_applies(model) ||
            REFUSE(model->context,
                   "this network must be told each image's task; name it with --task"));
        TRY((rule = evaluate_task_rule(arena, run)) ||
            BLAME(model->context,
                  "without --task, the data is needed to learn to tell the tasks apart"));
    }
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
    TRY(predictions && queries_answer(model, &model->fidelity, queries, set_count));
    for (const Query *query = queries; query < queries + set_count; query++)
        for (int i = 0; i < query->samples.count; i++) {
            const float *readings = query_readings(model, query, i);
            if (rule)
                task = task_rule_decide(model, rule, RULE_PATTERN, readings);
            const OutputRange own = model_outputs_of(model, task);
            const int label = model_decide(model, task, readings);
            *next++ = (Prediction){
                task, label,
                json_string_value(json_array_get(model->shapes[task].class_names, label)),
                own.count, readings + own.first};
        }
    return predictions;
}
