#include "study/task_rule.h"

#include "base/numeric.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

bool task_rule_applies(const Model *model) {
    return model->outputs_ignore_task && model->has_efficiency && model->spec.task_count > 1;
}

static double reading_sum(const TaskRule *rule, const float *readings) {
    double sum = 1e-20;
    for (int i = 0; i < rule->output_count; i++)
        sum += readings[i];
    return sum;
}

void task_rule_init(const Model *model, TaskRule *rule) {
    *rule = (TaskRule){.task_count = model->spec.task_count,
                       .output_count = model->output_count,
                       .feature_count = 1 + 2 * MIN(model->output_count, MOST_RULE_SHARES)};
}

static const float *readings_of(const TaskRule *rule, const Query *query, int sample) {
    return query->readings + (size_t)sample * rule->output_count;
}

static void find_features(const TaskRule *rule, const float *readings, double *features) {
    const int count = rule->output_count, used = MIN(count, MOST_RULE_SHARES);
    const double sum = reading_sum(rule, readings);
    double shares[MAX_DETECTORS];
    for (int i = 0; i < count; i++)
        shares[i] = readings[i] * (count / sum);
    features[0] = log(sum);
    for (int i = 0; i < used; i++)
        features[1 + i] = shares[i];
    qsort(shares, count, sizeof *shares, compare_doubles);
    for (int i = 0; i < used; i++)
        features[1 + used + i] = shares[i < used / 2 ? i : count - used + i];
}

static bool fit_pattern(Arena *arena, const Query *queries, TaskRule *rule) {
    const int size = rule->feature_count, tasks = rule->task_count;
    double *scatter = NEW(arena, double, (size_t)size *size);
    double *means = NEW(arena, double, (size_t)tasks *size);
    double *weights = NEW(arena, double, (size_t)tasks *size), features[MOST_RULE_FEATURES];
    TRY(scatter && means && weights);
    for (int task = 0; task < tasks; task++) {
        const int count = queries[task].samples.count;
        double *mean = means + (size_t)task * size;
        for (int i = 0; i < count; i++) {
            find_features(rule, readings_of(rule, &queries[task], i), features);
            cblas_daxpy(size, 1.0 / count, features, 1, mean, 1);
            cblas_dsyr(CblasColMajor, CblasUpper, size, 1.0 / count / tasks, features, 1, scatter,
                       size);
        }
        cblas_dsyr(CblasColMajor, CblasUpper, size, -1.0 / tasks, mean, 1, scatter, size);
    }
    for (size_t i = 0; i < (size_t)size; i++)
        scatter[i * size + i] += 1e-6; // the shares add up to a constant
    cblas_dcopy(tasks * size, means, 1, weights, 1);
    TRY(LAPACKE_dposv(LAPACK_COL_MAJOR, 'U', size, tasks, scatter, size, weights, size) == 0 ||
        FAIL(arena->context, "cannot fit the rule that tells the tasks apart"));
    for (int task = 0; task < tasks; task++) {
        const size_t first = (size_t)task * size;
        cblas_dcopy(size, weights + first, 1, rule->weights[task], 1);
        rule->weights[task][size] = -cblas_ddot(size, weights + first, 1, means + first, 1) / 2;
    }
    return true;
}

typedef struct {
    double median; // first, so that these sort as doubles
    int task, count;
    double *sums; // ascending
} TaskSums;

// The threshold with the fewest errors, for a task that should lie below it and one above.
static double best_threshold(const TaskSums *low, const TaskSums *high) {
    double threshold = low->median, best = -1;
    for (int i = 0, below = 0; i < low->count; i++) {
        while (below < high->count && high->sums[below] <= low->sums[i])
            below++;
        const double gain = (i + 1.0) / low->count - (double)below / high->count;
        if (gain > best) {
            best = gain;
            threshold = below < high->count ? (low->sums[i] + high->sums[below]) / 2 : low->sums[i];
        }
    }
    return threshold;
}

static bool fit_sum(Arena *arena, const Query *queries, TaskRule *rule) {
    const int tasks = rule->task_count;
    TaskSums all[MAX_TASKS];
    for (int task = 0; task < tasks; task++) {
        const int count = queries[task].samples.count;
        double *sums = NEW(arena, double, count);
        TRY(sums);
        for (int i = 0; i < count; i++)
            sums[i] = reading_sum(rule, readings_of(rule, &queries[task], i));
        qsort(sums, count, sizeof *sums, compare_doubles);
        all[task] =
            (TaskSums){.median = sums[count / 2], .task = task, .count = count, .sums = sums};
    }
    qsort(all, tasks, sizeof *all, compare_doubles);
    for (int i = 0; i < tasks; i++)
        rule->bands[i] =
            (SumBand){.task = all[i].task,
                      .end = i + 1 < tasks ? best_threshold(&all[i], &all[i + 1]) : 1e300};
    return true;
}

bool task_rule_fit(Arena *arena, const Model *model, const Query *queries, TaskRule *rule) {
    task_rule_init(model, rule);
    TRY(fit_sum(arena, queries, rule));
    return fit_pattern(arena, queries, rule);
}

static int decide_by_sum(const TaskRule *rule, const float *readings) {
    const double sum = reading_sum(rule, readings);
    int band = 0;
    while (band + 1 < rule->task_count && sum > rule->bands[band].end)
        band++;
    return rule->bands[band].task;
}

static int decide_by_pattern(const TaskRule *rule, const float *readings) {
    double features[MOST_RULE_FEATURES] = {}, best_score = -INFINITY;
    int best = 0;
    find_features(rule, readings, features);
    for (int task = 0; task < rule->task_count; task++) {
        double score = rule->weights[task][rule->feature_count];
        for (int i = 0; i < rule->feature_count; i++)
            score += rule->weights[task][i] * features[i];
        if (score > best_score) {
            best_score = score;
            best = task;
        }
    }
    return best;
}

int task_rule_decide(const TaskRule *rule, RuleKind kind, const float *readings) {
    return kind == RULE_SUM ? decide_by_sum(rule, readings) : decide_by_pattern(rule, readings);
}

double task_rule_error(const TaskRule *rule, RuleKind kind, const Query *queries) {
    double error = 0;
    for (const Query *query = queries; query < queries + rule->task_count; query++) {
        int wrong = 0;
        for (int i = 0; i < query->samples.count; i++)
            wrong += task_rule_decide(rule, kind, readings_of(rule, query, i)) != query->task;
        error += (double)wrong / query->samples.count;
    }
    return error / rule->task_count;
}
