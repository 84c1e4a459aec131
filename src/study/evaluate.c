#include "study/evaluate.h"

#include "run/first_format.h"
#include "run/task_data.h"
#include "study/task_rule.h"

#include <math.h>
#include <string.h>

static const char TASK_RULE[] = "task rule", DATA_CHECKSUM[] = "data_crc32";
enum { LEAST_RULE_SAMPLES = 200, RULE_SAMPLES = 3000, MOST_DETAILED_CLASSES = 100 };

// The data is read when it is first needed.
typedef struct {
    Arena *arena;
    Run *run;
    const Splits *splits;
    bool lacks_data;
} Study;

static bool load_data(Study *study, DataNeed need) {
    const Model *model = study->run->model;
    if (study->splits)
        return true;
    Splits *splits = NEW(study->arena, Splits, MAX_TASKS);
    TRY(splits && task_data_for_model(study->arena, model, need, splits));
    study->splits = splits;
    return true;
}

static json_int_t test_checksum(const Study *study) {
    uint32_t checksum = 0;
    for (int task = 0; task < study->run->model->spec.task_count; task++)
        checksum = samples_checksum(&study->splits[task].test, checksum);
    return checksum;
}

// A kept score holds unless the test data can be read, and has changed.
static json_t *kept_score(Study *study, const Fidelity *fidelity) {
    json_t *kept = run_recall(study->run, fidelity->name);
    const json_t *checksum = json_object_get(kept, DATA_CHECKSUM);
    if (!checksum)
        return kept;
    if (!study->lacks_data && load_data(study, NEED_TEST))
        return json_integer_value(checksum) == test_checksum(study) ? kept : nullptr;
    Context *context = study->arena->context;
    TRY(study->lacks_data || context->status == STATUS_BAD_INPUT);
    TRY(!task_data_was_leaked(context, study->run->model, json_integer_value(checksum)));
    if (!study->lacks_data)
        context_note(context,
                     "giving the scores that the run has kept, since the data cannot be read: %s",
                     context->message);
    study->lacks_data = true;
    return kept;
}

// Never the test split: where the validation split is too small, training samples serve.
static Samples rule_samples(const Splits *splits) {
    Samples samples =
        splits->validation.count >= LEAST_RULE_SAMPLES ? splits->validation : splits->train;
    samples.count = samples.count < RULE_SAMPLES ? samples.count : RULE_SAMPLES;
    return samples;
}

static json_t *task_scores(Arena *arena, const Model *model, const Query *queries, int count) {
    json_t *tasks = json_hold(arena, json_object());
    TRY(tasks);
    for (const Query *query = queries; query < queries + count; query++) {
        const Score score = query_score(model, query);
        const Objective *objective = model->objectives[query->task];
        json_t *entry = json_object();
        for (int i = 0; i < objective->figure_count; i++) {
            json_object_set_new(entry, objective->kind->figures[i].key,
                                json_real(score.figures[i]));
            if (i == 0)
                json_object_set_new(entry, "samples", json_integer(score.samples));
        }
        json_object_set_new(tasks, model->spec.tasks[query->task].name, entry);
    }
    return json_hold(arena, json_pack("{s:O}", "tasks", tasks));
}

static json_t *detail_by_class(Arena *arena, const Model *model, const Query *query) {
    const int classes = model->shapes[query->task].classes;
    const OutputRange own = model_outputs_of(model, query->task);
    int *counts = NEW(arena, int, (size_t)classes *classes), totals[MAX_CLASSES] = {};
    double *sums = NEW(arena, double, (size_t)classes *own.count);
    TRY(counts && sums);
    for (int i = 0; i < query->samples.count; i++) {
        const int label = sample_label(&query->samples, i);
        const float *readings = query_readings(model, query, i);
        counts[label * classes + model_decide(model, query->task, readings)]++;
        totals[label]++;
        for (int k = 0; k < own.count; k++)
            sums[label * own.count + k] += readings[own.first + k];
    }
    json_t *confusion = json_array(), *readings = json_array();
    for (int i = 0; i < classes * classes; i++)
        json_array_append_new(confusion, json_integer(counts[i]));
    for (int label = 0; label < classes; label++)
        for (int k = 0; k < own.count; k++)
            json_array_append_new(readings, json_real(*sums++ / fmax(1, totals[label])));
    return json_pack("{s:o, s:o}", "confusion", confusion, "readings", readings);
}

// With `fits_rule`, the validation samples ride along, since the operator is then at hand.
static json_t *score_fidelity(Study *study, const Fidelity *fidelity, bool fits_rule) {
    Run *run = study->run;
    Model *model = run->model;
    const int tasks = model->spec.task_count;
    Query queries[2 * MAX_TASKS];
    TRY(load_data(study, fits_rule ? NEED_ALL : NEED_TEST));
    for (int task = 0; task < tasks; task++) {
        const Splits *own = &study->splits[task];
        TRY(query_create(study->arena, model, task, own->test, &queries[task]));
        TRY(!fits_rule ||
            query_create(study->arena, model, task, rule_samples(own), &queries[tasks + task]));
    }
    TRY(queries_answer(model, fidelity, queries, fits_rule ? 2 * tasks : tasks));
    json_t *result = task_scores(study->arena, model, queries, tasks);
    TRY(result);
    if (fits_rule) {
        json_t *rule = task_rule_fit(study->arena, model, queries + tasks);
        TRY(rule && run_keep(run, TASK_RULE, rule));
        json_object_set_new(result, "task_identification",
                            json_pack("{s:f, s:f}", "error_rate",
                                      task_rule_error(model, rule, RULE_PATTERN, queries),
                                      "error_rate_by_sum",
                                      task_rule_error(model, rule, RULE_SUM, queries)));
    }
    json_t *details = strcmp(fidelity->name, model->fidelity.name) == 0 ? json_object() : nullptr;
    json_object_set_new(result, "by_class", details);
    for (int task = 0; details && task < tasks; task++)
        if (model->shapes[task].classes <= MOST_DETAILED_CLASSES)
            json_object_set_new(details, model->spec.tasks[task].name,
                                detail_by_class(study->arena, model, &queries[task]));
    json_object_set_new(result, DATA_CHECKSUM, json_integer(test_checksum(study)));
    TRY(run_keep(run, fidelity->name, result));
    return result;
}

// A copy, which the caller may change.
static json_t *fidelity_scores(Study *study, const Fidelity *fidelity, bool fits_rule) {
    json_t *result = kept_score(study, fidelity);
    TRY(result || (result = score_fidelity(study, fidelity, fits_rule)));
    TRY(result = json_hold(study->arena, json_deep_copy(result)));
    json_object_del(result, "by_class");
    json_object_del(result, DATA_CHECKSUM);
    return result;
}

static json_t *score_other_data(Arena *arena, Model *model, const Override *data, int count) {
    Query queries[MAX_TASKS];
    bool named[MAX_TASKS] = {};
    for (int i = 0; i < count; i++) {
        int task;
        Samples samples;
        TRY(spec_find_task(model->context, &model->spec, data[i].key, &task));
        TRY(!named[task] || REFUSE(model->context, "data is given twice for task %s", data[i].key));
        named[task] = true;
        TRY(task_data_other(arena, model, task, data[i].value, &samples));
        TRY(query_create(arena, model, task, samples, &queries[i]));
    }
    TRY(queries_answer(model, &model->fidelity, queries, count));
    return task_scores(arena, model, queries, count);
}

json_t *evaluate(Arena *arena, Run *run, const Override *data, int data_count) {
    Model *model = run->model;
    json_t *result = data_count > 0
                         ? score_other_data(arena, model, data, data_count)
                         : fidelity_scores(&(Study){arena, .run = run}, &model->fidelity, false);
    TRY(result);
    model->ops->describe(model, result);
    return result;
}

json_t *evaluate_as_built(Arena *arena, Run *run, const Splits *splits) {
    const Model *model = run->model;
    Study study = {arena, run, .splits = splits};
    json_t *result = fidelity_scores(&study, &model->fidelity, splits && task_rule_applies(model));
    TRY(result);
    model->ops->describe(model, result);
    if (strcmp(model->fidelity.name, model->true_fidelity.name) != 0) {
        json_t *truth = fidelity_scores(&study, &model->true_fidelity, false);
        TRY(truth);
        json_object_set_new(truth, "name", json_string(model->true_fidelity.name));
        json_object_set(result, "faithful", truth);
    }
    return result;
}

bool evaluate_vouch_for_data(Model *model, const json_t *scores) {
    const int tasks = model->spec.task_count;
    if (model->spec.format > 1 || model->shapes[0].checksums.train >= 0 || !scores ||
        task_data_is_fixed(&model->spec))
        return true;
    SCOPED_ARENA(scratch, model->context);
    Splits splits[MAX_TASKS];
    if (!task_data_for_model(&scratch, model, NEED_ALL, splits))
        return model->context->status == STATUS_BAD_INPUT;
    DataChecksums checksums = splits_checksums(splits, tasks);
    for (int task = 0; task < tasks; task++) {
        const json_t *then = json_object_get(scores, model->spec.tasks[task].name);
        Query query;
        TRY(query_create(&scratch, model, task, splits[task].test, &query));
        TRY(queries_answer(model, &model->fidelity, &query, 1));
        const Score now = query_score(model, &query);
        if (now.samples != json_number_at(then, "samples") ||
            fabs(now.figures[0] - json_number_at(then, "accuracy")) * now.samples > 1.5)
            checksums.train = CHECKSUM_OF_OTHER_DATA;
    }
    for (int task = 0; task < tasks; task++)
        model->shapes[task].checksums = checksums;
    return true;
}

json_t *evaluate_by_class(Arena *arena, Run *run) {
    const Fidelity *fidelity = &run->model->fidelity;
    Study study = {arena, .run = run};
    json_t *kept = json_object_get(kept_score(&study, fidelity), "by_class");
    return kept ? kept : json_object_get(score_fidelity(&study, fidelity, false), "by_class");
}

json_t *evaluate_task_rule(Arena *arena, Run *run) {
    if (!run_recall(run, TASK_RULE))
        TRY(score_fidelity(&(Study){arena, .run = run}, &run->model->fidelity, true));
    return run_recall(run, TASK_RULE);
}

static double largest_accuracy_change(json_t *first, json_t *second) {
    const char *name;
    json_t *score;
    double largest = 0;
    json_object_foreach(json_object_get(first, "tasks"), name, score) {
        const json_t *other = json_object_get(json_object_get(second, "tasks"), name);
        largest = fmax(largest,
                       fabs(json_number_at(score, "accuracy") - json_number_at(other, "accuracy")));
    }
    return largest;
}

json_t *audit(Arena *arena, Run *run, bool thorough) {
    const Model *model = run->model;
    Study study = {arena, .run = run};
    Fidelity fidelities[MAX_FIDELITIES];
    const int count = model->ops->fidelities(model, fidelities);
    json_t *result = json_hold(arena, json_pack("{s:[]}", "views")), *truth = nullptr;
    TRY(result);
    for (const Fidelity *fidelity = fidelities; fidelity < fidelities + count; fidelity++) {
        if (!thorough && fidelity->oversampling > model->true_fidelity.oversampling &&
            !kept_score(&study, fidelity))
            continue;
        json_t *row = fidelity_scores(&study, fidelity, false);
        TRY(row);
        json_object_set_new(row, "name", json_string(fidelity->name));
        json_array_append(json_object_get(result, "views"), row);
        if (truth && fidelity->kind == model->true_fidelity.kind)
            json_object_set_new(result, "convergence",
                                json_pack("{s:s, s:s, s:f}", "from", model->true_fidelity.name,
                                          "to", fidelity->name, "accuracy_change",
                                          largest_accuracy_change(truth, row)));
        truth = strcmp(fidelity->name, model->true_fidelity.name) == 0 ? row : nullptr;
    }
    model->ops->describe(model, result);
    return result;
}
