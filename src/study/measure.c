#include "study/measure.h"

#include "base/numeric.h"
#include "study/by_class.h"
#include "study/cache.h"

enum { LEAST_RULE_SAMPLES = 200, RULE_SAMPLES = 3000 };

// Never the test split: where the validation split is too small, training samples serve.
static Samples rule_samples(const Splits *splits) {
    Samples samples =
        splits->validation.count >= LEAST_RULE_SAMPLES ? splits->validation : splits->train;
    samples.count = MIN(samples.count, RULE_SAMPLES);
    return samples;
}

static Scores score_queries(const Model *model, const Fidelity *fidelity, const Query *queries,
                            int count) {
    Scores scores = {.fidelity = *fidelity, .count = count};
    for (int i = 0; i < count; i++)
        scores.tasks[i] =
            (TaskScore){.task = queries[i].task, .score = query_score(model, &queries[i])};
    return scores;
}

// With a `rule` to fit, its samples ride along, since the operator is then at hand.
static bool measure_anew(Study *study, const Fidelity *fidelity, TaskRule *rule,
                         Measurement *measurement) {
    Model *model = study->run->model;
    const int tasks = model->spec.task_count;
    Query queries[2 * MAX_TASKS], *rule_queries = queries + tasks;
    TRY(study_load_data(study, rule ? NEED_ALL : NEED_TEST));
    for (int task = 0; task < tasks; task++) {
        const Splits *own = &study->splits[task];
        TRY(query_create(study->arena, model, task, own->test, &queries[task]));
        if (rule)
            TRY(query_create(study->arena, model, task, rule_samples(own), &rule_queries[task]));
    }
    TRY(queries_answer(model, fidelity, queries, rule ? 2 * tasks : tasks));
    *measurement = (Measurement){.scores = score_queries(model, fidelity, queries, tasks),
                                 .has_details = fidelities_match(fidelity, &model->fidelity)};
    if (rule) {
        TRY(task_rule_fit(study->arena, model, rule_queries, rule));
        TRY(cache_store_task_rule(study, rule));
        measurement->scores.task_errors =
            (TaskErrors){.known = true,
                         .by_pattern = task_rule_error(rule, RULE_PATTERN, queries),
                         .by_sum = task_rule_error(rule, RULE_SUM, queries)};
    }
    for (int task = 0; measurement->has_details && task < tasks; task++)
        TRY(class_detail_measure(study->arena, model, &queries[task], &measurement->details[task]));
    return cache_store_measurement(study, measurement);
}

static bool find_or_measure(Study *study, const Fidelity *fidelity, TaskRule *rule,
                            Scores *scores) {
    Measurement measurement;
    if (!cache_find_measurement(study, fidelity, &measurement))
        TRY(measure_anew(study, fidelity, rule, &measurement));
    *scores = measurement.scores;
    return true;
}

bool measure_scores(Study *study, const Fidelity *fidelity, Scores *scores) {
    return find_or_measure(study, fidelity, nullptr, scores);
}

bool measure_as_built(Study *study, Evaluation *evaluation) {
    const Model *model = study->run->model;
    const bool fits_rule = study->splits && task_rule_applies(model);
    TaskRule rule;
    TRY(find_or_measure(study, &model->fidelity, fits_rule ? &rule : nullptr, &evaluation->scores));
    evaluation->has_true_scores = !fidelities_match(&model->fidelity, &model->true_fidelity);
    if (evaluation->has_true_scores)
        TRY(measure_scores(study, &model->true_fidelity, &evaluation->true_scores));
    return true;
}

bool measure_by_class(Study *study, Measurement *measurement) {
    const Fidelity *fidelity = &study->run->model->fidelity;
    if (cache_find_measurement(study, fidelity, measurement) && measurement->has_details)
        return true;
    return measure_anew(study, fidelity, nullptr, measurement);
}

bool measure_task_rule(Study *study, TaskRule *rule) {
    if (cache_find_task_rule(study->run, rule))
        return true;
    Measurement measurement;
    return measure_anew(study, &study->run->model->fidelity, rule, &measurement);
}

bool measure_other_data(Arena *arena, Model *model, const Override *data, int count,
                        Scores *scores) {
    Query queries[MAX_TASKS];
    bool named[MAX_TASKS] = {};
    for (int i = 0; i < count; i++) {
        int task;
        Samples samples;
        TRY(spec_find_task(model->context, &model->spec, data[i].key, &task));
        if (named[task])
            return REFUSE(model->context, "data is given twice for task %s", data[i].key);
        named[task] = true;
        TRY(task_data_other(arena, model, task, data[i].value, &samples));
        TRY(query_create(arena, model, task, samples, &queries[i]));
    }
    TRY(queries_answer(model, &model->fidelity, queries, count));
    *scores = score_queries(model, &model->fidelity, queries, count);
    return true;
}
