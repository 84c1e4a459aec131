#include "study/cost.h"

#include "study/evaluate.h"

#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
    Run run;
    json_t *scores;
    double cost;
} Priced;

static bool price(Arena *arena, Prices prices, Priced *priced) {
    TRY(priced->scores = evaluate(arena, &priced->run, nullptr, 0));
    const json_t *parts = json_object_get(priced->scores, "parts");
    priced->cost = prices.mask * json_number_at(parts, "masks") +
                   prices.detector * json_number_at(parts, "detectors");
    return parts ||
           REFUSE(arena->context, "%s: only diffractive runs have masks and detectors to price",
                  priced->run.folder);
}

static double accuracy_of(const Priced *priced, const char *task) {
    return json_number_at(json_object_get(json_object_get(priced->scores, "tasks"), task),
                          "accuracy");
}

// Negative if there is none.
static double baseline_accuracy(const Priced *baselines, int count, const TaskSpec *task) {
    for (int by_data = 0; by_data < 2; by_data++)
        for (const Priced *baseline = baselines; baseline < baselines + count; baseline++) {
            const Spec *spec = &baseline->run.model->spec;
            for (const TaskSpec *other = spec->tasks; other < spec->tasks + spec->task_count;
                 other++)
                if (by_data ? strcmp(other->data, task->data) == 0
                            : strcasecmp(other->name, task->name) == 0)
                    return accuracy_of(baseline, other->name);
        }
    return -1;
}

json_t *cost_compare(Arena *arena, Run *run, const char *const *baselines, int count,
                     Prices prices) {
    Context *context = arena->context;
    TRY((prices.mask >= 0 && prices.detector >= 0 && isnormal(prices.mask + prices.detector) &&
         prices.mask + prices.detector < 1e30) ||
        REFUSE(context, "the costs must be numbers from 0 up, and not both 0"));
    Priced own = {.run = *run}, *others = NEW(arena, Priced, count);
    json_t *tasks = json_hold(arena, json_object());
    TRY(others && tasks && price(arena, prices, &own));
    double baseline_cost = 0;
    for (int i = 0; i < count; i++) {
        TRY(run_open(arena, baselines[i], nullptr, 0, &others[i].run) &&
            price(arena, prices, &others[i]));
        const char *physics = others[i].run.model->fidelity.name;
        TRY(others[i].run.model->fidelity.kind == run->model->fidelity.kind ||
            REFUSE(context, "%s is scored as %s and %s as %s; compare runs under one physics",
                   run->folder, run->model->fidelity.name, baselines[i], physics));
        baseline_cost += others[i].cost;
    }
    const Spec *spec = &run->model->spec;
    for (const TaskSpec *task = spec->tasks; task < spec->tasks + spec->task_count; task++) {
        const double accuracy = accuracy_of(&own, task->name),
                     baseline = baseline_accuracy(others, count, task);
        TRY(baseline > 0 || REFUSE(context, "no baseline has learnt the task %s", task->name));
        json_object_set_new(tasks, task->name,
                            json_pack("{s:f, s:f, s:f}", "accuracy", accuracy, "baseline_accuracy",
                                      baseline, "product",
                                      accuracy / baseline * baseline_cost / own.cost));
    }
    return json_hold(arena, json_pack("{s:f, s:f, s:f, s:f, s:O}", "layer_cost", prices.mask,
                                      "detector_cost", prices.detector, "cost", own.cost,
                                      "baseline_cost", baseline_cost, "tasks", tasks));
}
