#include "study/cache.h"

#include "base/numeric.h"
#include "study/result_json.h"

#include <math.h>

static const char TASK_RULE[] = "task rule", DATA_CHECKSUM[] = "data_crc32",
                  BY_CLASS[] = "by_class";

static json_t *numbers_to_json(const double *values, int count, bool whole) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array,
                              whole ? json_integer((json_int_t)values[i]) : json_real(values[i]));
    return array;
}

static void numbers_from_json(const json_t *array, int count, double *values) {
    for (int i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(array, i));
}

static json_t *details_to_json(const Model *model, const ClassDetail *details) {
    json_t *tasks = json_object();
    for (int task = 0; task < model->spec.task_count; task++) {
        const ClassDetail *detail = &details[task];
        if (!detail->confusion)
            continue;
        const int classes = model->shapes[task].classes;
        const int outputs = model_outputs_of(model, task).count;
        json_t *confusion = numbers_to_json(detail->confusion, classes * classes, true);
        json_t *readings = numbers_to_json(detail->mean_readings, classes * outputs, false);
        json_object_set_new(tasks, model->spec.tasks[task].name,
                            json_pack("{s:o, s:o}", "confusion", confusion, "readings", readings));
    }
    return tasks;
}

static bool details_from_json(Arena *arena, const Model *model, const json_t *tasks,
                              ClassDetail *details) {
    for (int task = 0; task < model->spec.task_count; task++) {
        const json_t *stored = json_object_get(tasks, model->spec.tasks[task].name);
        if (!stored)
            continue;
        const int classes = model->shapes[task].classes;
        const int outputs = model_outputs_of(model, task).count;
        ClassDetail *detail = &details[task];
        TRY(detail->confusion = NEW(arena, double, (size_t)(classes * classes)));
        TRY(detail->mean_readings = NEW(arena, double, (size_t)(classes * outputs)));
        numbers_from_json(json_object_get(stored, "confusion"), classes * classes,
                          detail->confusion);
        numbers_from_json(json_object_get(stored, "readings"), classes * outputs,
                          detail->mean_readings);
    }
    return true;
}

// A run can be moved to a machine without its data, and its scores still stand there.
static bool holds_for_data(Study *study, json_int_t checksum) {
    if (!study->lacks_data && study_load_data(study, NEED_TEST))
        return checksum == study_test_checksum(study);
    Context *context = study->arena->context;
    TRY(study->lacks_data || context->status == STATUS_BAD_INPUT);
    TRY(!task_data_was_leaked(context, study->run->model, checksum));
    if (!study->lacks_data)
        context_note(context,
                     "giving the scores that the run has kept, since the data cannot be read: %s",
                     context->message);
    study->lacks_data = true;
    return true;
}

bool cache_find_measurement(Study *study, const Fidelity *fidelity, Measurement *measurement) {
    const Model *model = study->run->model;
    const json_t *stored = run_recall(study->run, fidelity->name);
    const json_t *checksum = json_object_get(stored, DATA_CHECKSUM);
    const json_t *details = json_object_get(stored, BY_CLASS);
    TRY(checksum);
    TRY(holds_for_data(study, json_integer_value(checksum)));
    *measurement = (Measurement){.scores = scores_from_json(model, fidelity, stored),
                                 .has_details = details != nullptr};
    return details_from_json(study->arena, model, details, measurement->details);
}

bool cache_store_measurement(const Study *study, const Measurement *measurement) {
    const Model *model = study->run->model;
    json_t *stored = scores_to_json(study->arena, model, &measurement->scores);
    TRY(stored);
    if (measurement->has_details)
        json_object_set_new(stored, BY_CLASS, details_to_json(model, measurement->details));
    json_object_set_new(stored, DATA_CHECKSUM, json_integer(study_test_checksum(study)));
    return run_keep(study->run, measurement->scores.fidelity.name, stored);
}

bool cache_is_of_other_data(const Run *run, uint32_t test_checksum) {
    const json_t *stored = run_recall(run, run->model->fidelity.name);
    const json_t *checksum = json_object_get(stored, DATA_CHECKSUM);
    return checksum && json_integer_value(checksum) != test_checksum;
}

bool cache_find_task_rule(const Run *run, TaskRule *rule) {
    const json_t *stored = run_recall(run, TASK_RULE);
    TRY(stored);
    task_rule_init(run->model, rule);
    for (int i = 0; i < rule->task_count; i++) {
        double band[2];
        numbers_from_json(json_array_get(json_object_get(stored, "sum"), i), COUNT_OF(band), band);
        rule->bands[i] =
            (SumBand){.task = (int)fmin(fmax(band[0], 0), rule->task_count - 1), .end = band[1]};
        numbers_from_json(json_array_get(json_object_get(stored, "pattern"), i),
                          rule->feature_count + 1, rule->weights[i]);
    }
    return true;
}

bool cache_store_task_rule(const Study *study, const TaskRule *rule) {
    json_t *stored = json_hold(study->arena, json_pack("{s:[], s:[]}", "sum", "pattern"));
    TRY(stored);
    for (int i = 0; i < rule->task_count; i++) {
        json_array_append_new(json_object_get(stored, "sum"),
                              json_pack("[if]", rule->bands[i].task, rule->bands[i].end));
        json_array_append_new(json_object_get(stored, "pattern"),
                              numbers_to_json(rule->weights[i], rule->feature_count + 1, false));
    }
    return run_keep(study->run, TASK_RULE, stored);
}
