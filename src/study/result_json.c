#include "study/result_json.h"

static const char TASK_ERRORS[] = "task_identification", BY_PATTERN[] = "error_rate",
                  BY_SUM[] = "error_rate_by_sum";

static json_t *new_score(const Objective *objective, const Score *score) {
    const Figure *figures = objective->kind->figures;
    json_t *entry =
        json_pack("{s:f, s:i}", figures[0].key, score->figures[0], "samples", score->samples);
    for (int i = 1; i < objective->figure_count; i++)
        json_object_set_new(entry, figures[i].key, json_real(score->figures[i]));
    return entry;
}

Score score_from_json(const Objective *objective, const json_t *stored) {
    Score score = {.samples = (int)json_integer_value(json_object_get(stored, "samples"))};
    for (int i = 0; i < objective->figure_count; i++)
        score.figures[i] = json_number_at(stored, objective->kind->figures[i].key);
    return score;
}

json_t *scores_to_json(Arena *arena, const Model *model, const Scores *scores) {
    json_t *result = json_hold(arena, json_pack("{s:{}}", "tasks"));
    TRY(result);
    for (const TaskScore *own = scores->tasks; own < scores->tasks + scores->count; own++)
        json_object_set_new(json_object_get(result, "tasks"), model->spec.tasks[own->task].name,
                            new_score(model->objectives[own->task], &own->score));
    const TaskErrors *errors = &scores->task_errors;
    if (errors->known)
        json_object_set_new(
            result, TASK_ERRORS,
            json_pack("{s:f, s:f}", BY_PATTERN, errors->by_pattern, BY_SUM, errors->by_sum));
    return result;
}

Scores scores_from_json(const Model *model, const Fidelity *fidelity, const json_t *stored) {
    const json_t *tasks = json_object_get(stored, "tasks");
    const json_t *errors = json_object_get(stored, TASK_ERRORS);
    Scores scores = {.fidelity = *fidelity,
                     .count = model->spec.task_count,
                     .task_errors = {.known = errors != nullptr,
                                     .by_pattern = json_number_at(errors, BY_PATTERN),
                                     .by_sum = json_number_at(errors, BY_SUM)}};
    for (int task = 0; task < scores.count; task++) {
        const json_t *own = json_object_get(tasks, model->spec.tasks[task].name);
        scores.tasks[task] =
            (TaskScore){.task = task, .score = score_from_json(model->objectives[task], own)};
    }
    return scores;
}

static json_t *named_scores(Arena *arena, const Model *model, const Scores *scores) {
    json_t *result = scores_to_json(arena, model, scores);
    TRY(result);
    json_object_set_new(result, "name", json_string(scores->fidelity.name));
    return result;
}

json_t *evaluation_to_json(Arena *arena, const Model *model, const Evaluation *evaluation) {
    json_t *result = scores_to_json(arena, model, &evaluation->scores);
    TRY(result);
    model->ops->describe(model, result);
    if (evaluation->has_true_scores) {
        json_t *truth = named_scores(arena, model, &evaluation->true_scores);
        TRY(truth);
        json_object_set(result, "faithful", truth);
    }
    return result;
}

json_t *audit_to_json(Arena *arena, const Model *model, const Audit *audit) {
    json_t *result = json_hold(arena, json_pack("{s:[]}", "views"));
    TRY(result);
    for (int i = 0; i < audit->row_count; i++) {
        json_t *row = named_scores(arena, model, &audit->rows[i]);
        TRY(row);
        json_array_append(json_object_get(result, "views"), row);
    }
    if (audit->has_convergence) {
        const char *change_key = arena_format(arena, "%s_change", model_main_figure(model, 0)->key);
        TRY(change_key);
        json_object_set_new(result, "convergence",
                            json_pack("{s:s, s:s, s:f}", "from", model->true_fidelity.name, "to",
                                      audit->finer.name, change_key, audit->largest_change));
    }
    model->ops->describe(model, result);
    return result;
}

json_t *cost_to_json(Arena *arena, const Model *model, const CostComparison *comparison) {
    json_t *tasks = json_hold(arena, json_object());
    TRY(tasks);
    for (int task = 0; task < model->spec.task_count; task++) {
        const TaskWorth *worth = &comparison->tasks[task];
        const char *key = model_main_figure(model, task)->key;
        const char *baseline_key = arena_format(arena, "baseline_%s", key);
        TRY(baseline_key);
        json_object_set_new(tasks, model->spec.tasks[task].name,
                            json_pack("{s:f, s:f, s:f}", key, worth->own, baseline_key,
                                      worth->baseline, "product", worth->product));
    }
    const Prices prices = comparison->prices;
    return json_hold(arena, json_pack("{s:f, s:f, s:f, s:f, s:O}", "layer_cost", prices.mask,
                                      "detector_cost", prices.detector, "cost", comparison->cost,
                                      "baseline_cost", comparison->baseline_cost, "tasks", tasks));
}

json_t *training_to_json(Arena *arena, const TrainingResult *training) {
    json_t *result = training->model
                         ? evaluation_to_json(arena, training->model, &training->evaluation)
                         : json_hold(arena, json_object());
    TRY(result);
    json_object_set_new(result, "steps", json_integer(training->steps));
    json_object_set_new(result, "samples_per_second", json_real(training->samples_per_second));
    json_object_set_new(result, "seconds", json_real(training->seconds));
    json_object_set_new(result, "kernels", json_string(training->kernels));
    json_object_set_new(result, "ranks", json_integer(training->ranks));
    return result;
}
