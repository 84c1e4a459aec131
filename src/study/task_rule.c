#include "study/task_rule.h"

#include "base/numeric.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

// Past this many detectors, the discriminant looks at the first ones and the extremes only.
enum { MOST_SHARES = 64, MOST_FEATURES = 1 + 2 * MOST_SHARES };

bool task_rule_applies(const Model *model) {
    return model->outputs_ignore_task && model->has_efficiency && model->spec.task_count > 1;
}

static double reading_sum(const Model *model, const float *readings) {
    double sum = 1e-20;
    for (int i = 0; i < model->output_count; i++)
        sum += readings[i];
    return sum;
}

static int feature_count(const Model *model) {
    return 1 + 2 * MIN(model->output_count, MOST_SHARES);
}

static void find_features(const Model *model, const float *readings, double *features) {
    const int count = model->output_count, kept = MIN(count, MOST_SHARES);
    const double sum = reading_sum(model, readings);
    double shares[MAX_DETECTORS];
    for (int i = 0; i < count; i++)
        shares[i] = readings[i] * (count / sum);
    features[0] = log(sum);
    for (int i = 0; i < kept; i++)
        features[1 + i] = shares[i];
    qsort(shares, count, sizeof *shares, compare_doubles);
    for (int i = 0; i < kept; i++)
        features[1 + kept + i] = shares[i < kept / 2 ? i : count - kept + i];
}

// Each task's row of weights ends with its offset.
static json_t *fit_pattern(Arena *arena, const Model *model, const Query *queries) {
    const int size = feature_count(model), tasks = model->spec.task_count;
    double *scatter = NEW(arena, double, (size_t)size *size);
    double *means = NEW(arena, double, (size_t)tasks *size);
    double *weights = NEW(arena, double, (size_t)tasks *size), features[MOST_FEATURES];
    TRY(scatter && means && weights);
    for (int task = 0; task < tasks; task++) {
        const int count = queries[task].samples.count;
        double *mean = means + (size_t)task * size;
        for (int i = 0; i < count; i++) {
            find_features(model, query_readings(model, &queries[task], i), features);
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
        FAIL(model->context, "cannot fit the rule that tells the tasks apart"));
    json_t *rows = json_array();
    for (size_t task = 0; task < (size_t)tasks; task++) {
        json_t *row = json_array();
        for (int i = 0; i < size; i++)
            json_array_append_new(row, json_real(weights[task * size + i]));
        json_array_append_new(
            row,
            json_real(-cblas_ddot(size, weights + task * size, 1, means + task * size, 1) / 2));
        json_array_append_new(rows, row);
    }
    return json_hold(arena, rows);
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

// Bands of [task, the sum at which it ends], in ascending order.
static json_t *fit_sum(Arena *arena, const Model *model, const Query *queries) {
    const int tasks = model->spec.task_count;
    TaskSums all[MAX_TASKS];
    for (int task = 0; task < tasks; task++) {
        const int count = queries[task].samples.count;
        double *sums = NEW(arena, double, count);
        TRY(sums);
        for (int i = 0; i < count; i++)
            sums[i] = reading_sum(model, query_readings(model, &queries[task], i));
        qsort(sums, count, sizeof *sums, compare_doubles);
        all[task] = (TaskSums){sums[count / 2], task, count, sums};
    }
    qsort(all, tasks, sizeof *all, compare_doubles);
    json_t *bands = json_array();
    for (int i = 0; i < tasks; i++)
        json_array_append_new(
            bands, json_pack("[if]", all[i].task,
                             i + 1 < tasks ? best_threshold(&all[i], &all[i + 1]) : 1e300));
    return json_hold(arena, bands);
}

json_t *task_rule_fit(Arena *arena, const Model *model, const Query *queries) {
    json_t *sum = fit_sum(arena, model, queries), *pattern = fit_pattern(arena, model, queries);
    TRY(sum && pattern);
    return json_hold(arena, json_pack("{s:O, s:O}", "sum", sum, "pattern", pattern));
}

static double number_at(const json_t *rows, int row, int column) {
    return json_number_value(json_array_get(json_array_get(rows, row), column));
}

int task_rule_decide(const Model *model, const json_t *rule, RuleKind kind, const float *readings) {
    const int tasks = model->spec.task_count, size = feature_count(model);
    const json_t *rows = json_object_get(rule, kind == RULE_SUM ? "sum" : "pattern");
    int best = 0;
    if (kind == RULE_SUM) {
        while (best + 1 < tasks && reading_sum(model, readings) > number_at(rows, best, 1))
            best++;
        return (int)fmin(fmax(number_at(rows, best, 0), 0), tasks - 1);
    }
    double features[MOST_FEATURES] = {}, best_score = -INFINITY;
    find_features(model, readings, features);
    for (int task = 0; task < tasks; task++) {
        double score = number_at(rows, task, size);
        for (int i = 0; i < size; i++)
            score += number_at(rows, task, i) * features[i];
        if (score > best_score) {
            best_score = score;
            best = task;
        }
    }
    return best;
}

double task_rule_error(const Model *model, const json_t *rule, RuleKind kind,
                       const Query *queries) {
    double error = 0;
    for (const Query *query = queries; query < queries + model->spec.task_count; query++) {
        int wrong = 0;
        for (int i = 0; i < query->samples.count; i++)
            wrong +=
                task_rule_decide(model, rule, kind, query_readings(model, query, i)) != query->task;
        error += (double)wrong / query->samples.count;
    }
    return error / model->spec.task_count;
}
