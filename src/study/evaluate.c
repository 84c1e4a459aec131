#include "study/evaluate.h"

#include "run/first_format.h"
#include "study/audit.h"
#include "study/measure.h"
#include "study/result_json.h"

#include <math.h>

json_t *evaluate(Arena *arena, Run *run, const Override *data, int data_count) {
    Model *model = run->model;
    Study study = {.arena = arena, .run = run};
    Evaluation evaluation = {};
    if (data_count > 0)
        TRY(measure_other_data(arena, model, data, data_count, &evaluation.scores));
    else
        TRY(measure_scores(&study, &model->fidelity, &evaluation.scores));
    return evaluation_to_json(arena, model, &evaluation);
}

json_t *evaluate_as_built(Arena *arena, Run *run, const Splits *splits) {
    Study study = {.arena = arena, .run = run, .splits = splits};
    Evaluation evaluation;
    TRY(measure_as_built(&study, &evaluation));
    return evaluation_to_json(arena, run->model, &evaluation);
}

json_t *audit(Arena *arena, Run *run, bool thorough) {
    Study study = {.arena = arena, .run = run};
    Audit result;
    TRY(audit_measure(&study, thorough, &result));
    return audit_to_json(arena, run->model, &result);
}

json_t *cost_compare(Arena *arena, Run *run, const char *const *baselines, int count,
                     Prices prices) {
    CostComparison comparison;
    TRY(cost_measure(arena, run, baselines, count, prices, &comparison));
    return cost_to_json(arena, run->model, &comparison);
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
        const json_t *stored = json_object_get(scores, model->spec.tasks[task].name);
        const Score then = score_from_json(model->objectives[task], stored);
        Query query;
        TRY(query_create(&scratch, model, task, splits[task].test, &query));
        TRY(queries_answer(model, &model->fidelity, &query, 1));
        const Score now = query_score(model, &query);
        if (now.samples != then.samples ||
            fabs(score_main(now) - score_main(then)) * now.samples > 1.5)
            checksums.train = CHECKSUM_OF_OTHER_DATA;
    }
    for (int task = 0; task < tasks; task++)
        model->shapes[task].checksums = checksums;
    return true;
}
