#include "study/cost.h"

#include "diffractive/network.h"
#include "study/measure.h"

#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
    Run run;
    Scores scores;
    double cost;
} Priced;

static bool price(Arena *arena, Prices prices, Priced *priced) {
    const Model *model = priced->run.model;
    Study study = {.arena = arena, .run = &priced->run};
    TRY(measure_scores(&study, &model->fidelity, &priced->scores));
    if (model->spec.family != FAMILY_DIFFRACTIVE)
        return REFUSE(arena->context, "%s: only diffractive runs have masks and detectors to price",
                      priced->run.folder);
    const Network *network = (const Network *)model;
    priced->cost =
        prices.mask * network->bench.mask_count + prices.detector * network->detectors.count;
    return true;
}

// Negative if no baseline has the task.
static double baseline_figure(const Priced *baselines, int count, const TaskSpec *task,
                              const Figure *figure) {
    for (int by_data = 0; by_data < 2; by_data++)
        for (const Priced *baseline = baselines; baseline < baselines + count; baseline++) {
            const Model *model = baseline->run.model;
            for (int i = 0; i < model->spec.task_count; i++) {
                const TaskSpec *other = &model->spec.tasks[i];
                const bool same = by_data ? strcmp(other->data, task->data) == 0
                                          : strcasecmp(other->name, task->name) == 0;
                if (same && model_main_figure(model, i) == figure)
                    return score_main(baseline->scores.tasks[i].score);
            }
        }
    return -1;
}

bool cost_measure(Arena *arena, Run *run, const char *const *baselines, int count, Prices prices,
                  CostComparison *comparison) {
    Context *context = arena->context;
    const Model *model = run->model;
    const double both = prices.mask + prices.detector;
    if (prices.mask < 0 || prices.detector < 0 || !isnormal(both) || both >= 1e30)
        return REFUSE(context, "the costs must be numbers from 0 up, and not both 0");
    Priced own = {.run = *run}, *others = NEW(arena, Priced, count);
    TRY(others);
    TRY(price(arena, prices, &own));
    *comparison = (CostComparison){.prices = prices, .cost = own.cost};
    for (int i = 0; i < count; i++) {
        TRY(run_open(arena, baselines[i], nullptr, 0, &others[i].run));
        TRY(price(arena, prices, &others[i]));
        const Fidelity *fidelity = &others[i].run.model->fidelity;
        if (fidelity->kind != model->fidelity.kind)
            return REFUSE(context,
                          "%s is scored as %s and %s as %s; compare runs under one physics",
                          run->folder, model->fidelity.name, baselines[i], fidelity->name);
        comparison->baseline_cost += others[i].cost;
    }
    for (int i = 0; i < model->spec.task_count; i++) {
        const TaskSpec *task = &model->spec.tasks[i];
        const Figure *figure = model_main_figure(model, i);
        TaskWorth *worth = &comparison->tasks[i];
        worth->own = score_main(own.scores.tasks[i].score);
        worth->baseline = baseline_figure(others, count, task, figure);
        if (worth->baseline <= 0)
            return REFUSE(context, "no baseline has learnt the task %s", task->name);
        const double gain =
            figure->lower_is_better ? worth->baseline / worth->own : worth->own / worth->baseline;
        worth->product = gain * comparison->baseline_cost / own.cost;
    }
    return true;
}
