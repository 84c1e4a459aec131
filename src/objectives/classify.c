#include "objectives/classify.h"

#include "base/numeric.h"

#include <string.h>

// Added to sums of readings, so that a black image has a finite loss and no gradient.
constexpr double DARK = 1e-20;

typedef struct {
    Objective base;
    Classification settings;
} Classifier;

static const Classification *settings_of(const Objective *objective) {
    return &((const Classifier *)objective)->settings;
}

double classification_temperature(const Classification *settings, int most_classes) {
    if (settings->differential)
        return 20;
    return settings->loss == LOSS_PAPER ? 1000 : 12 * most_classes;
}

// `readings` are the task's own.
static int decide_own(const Classification *settings, const float *readings) {
    const double sign = settings->decide == DECIDE_MIN ? -1 : 1;
    double best_score = -INFINITY;
    int best = 0;
    for (int label = 0; label < settings->classes; label++) {
        double score = *readings++;
        if (settings->differential) {
            const double minus = *readings++, sum = score + minus;
            score = sum > 0 ? (score - minus) / sum : 0;
        }
        if (sign * score > best_score) {
            best_score = sign * score;
            best = label;
        }
    }
    return best;
}

static int decide(const Objective *objective, const float *readings) {
    return decide_own(settings_of(objective), readings + objective->outputs.first);
}

// Turns logits into log-probabilities.
static void log_softmax(double *values, int count) {
    double largest = -INFINITY, sum = 0;
    for (int i = 0; i < count; i++)
        largest = fmax(largest, values[i]);
    for (int i = 0; i < count; i++)
        sum += exp(values[i] - largest);
    for (int i = 0; i < count; i++)
        values[i] -= largest + log(sum);
}

// Both losses replace each logit with the gradient on it.
static Verdict cross_entropy(double *logits, int classes, int label, double smoothing) {
    log_softmax(logits, classes);
    Verdict verdict = {};
    for (int i = 0; i < classes; i++) {
        const double target = smoothing / classes + (i == label) * (1 - smoothing);
        verdict.loss -= target * logits[i];
        logits[i] = exp(logits[i]) - target;
        verdict.doubt += fabs(logits[i]) / 2;
    }
    return verdict;
}

// Eq. 6: the mean squared error of the log-softmax, against a one-hot or one-cold target.
static Verdict paper_loss(double *logits, int classes, int label, bool one_cold) {
    log_softmax(logits, classes);
    Verdict verdict = {.doubt = 1};
    double errors = 0;
    for (int i = 0; i < classes; i++)
        errors += logits[i] - ((i == label) != one_cold);
    for (int i = 0; i < classes; i++) {
        const double error = logits[i] - ((i == label) != one_cold);
        verdict.loss += square(error) / classes;
        logits[i] = 2 * (error - exp(logits[i]) * errors) / classes;
    }
    return verdict;
}

// Returns the part of the gradient that every reading shares, through their total.
static double gradient_on_readings(const Classification *settings, const double *readings,
                                   const double *on_logits, double scale, double unit,
                                   double *gradient) {
    double shared = 0;
    for (size_t i = 0; i < (size_t)settings->classes; i++) {
        if (settings->differential) {
            const double plus = readings[2 * i] + DARK / 2, minus = readings[2 * i + 1] + DARK / 2;
            gradient[2 * i] = 2 * scale * on_logits[i] * minus / square(plus + minus);
            gradient[2 * i + 1] = -2 * scale * on_logits[i] * plus / square(plus + minus);
        } else {
            gradient[i] = scale * on_logits[i] / unit;
            shared -= settings->loss == LOSS_PAPER ? 0 : gradient[i] * readings[i] / unit;
        }
    }
    return shared;
}

static Verdict judge(const Objective *objective, const Samples *samples, int sample, double power,
                     const double *readings, double *gradient) {
    const Classification *settings = settings_of(objective);
    const int classes = settings->classes, count = objective->outputs.count,
              label = sample_label(samples, sample);
    const bool paper = settings->loss == LOSS_PAPER, darkest = settings->decide == DECIDE_MIN;
    const double scale = settings->temperature * (darkest && !paper ? -1 : 1);
    memset(gradient, 0, objective->output_count * sizeof *gradient);
    readings += objective->outputs.first;
    gradient += objective->outputs.first;
    double total = DARK, logits[MAX_CLASSES];
    float rounded[2 * MAX_CLASSES];
    for (int i = 0; i < count; i++) {
        total += readings[i];
        rounded[i] = (float)readings[i];
    }
    const double unit = paper ? settings->full_power : total;
    for (size_t i = 0; i < (size_t)classes; i++)
        logits[i] = settings->differential ? scale * (readings[2 * i] - readings[2 * i + 1]) /
                                                 (readings[2 * i] + readings[2 * i + 1] + DARK)
                                           : scale * readings[i] / unit;
    Verdict verdict = paper ? paper_loss(logits, classes, label, darkest)
                            : cross_entropy(logits, classes, label, settings->smoothing);
    double shared = gradient_on_readings(settings, readings, logits, scale, unit, gradient);
    // Light is pulled toward the goal from both sides, since any more costs accuracy.
    const double shortfall = paper ? 0 : log((settings->efficiency_goal * power + DARK) / total);
    verdict.loss += settings->light_weight * square(shortfall);
    shared -= 2 * settings->light_weight * shortfall / total;
    for (int i = 0; i < count; i++)
        gradient[i] += shared;
    verdict.merit = decide_own(settings, rounded) == label;
    return verdict;
}

static Score score(const Objective *objective, const Query *query) {
    double correct = 0, efficiency = 0;
    const int count = query->samples.count;
    for (int i = 0; i < count; i++) {
        correct += decide(objective, query->readings + (size_t)i * objective->output_count) ==
                   sample_label(&query->samples, i);
        efficiency += query->efficiency[i];
    }
    return (Score){.samples = count,
                   .figures = {correct / MAX(1, count), efficiency / MAX(1, count)}};
}

Objective *classify_create(Arena *arena, const Classification *settings, int first_output,
                           int output_count) {
    static const Figure FIGURES[] = {
        {.key = "accuracy", .heading = "accuracy", .is_share = true},
        {.key = "efficiency", .heading = "light on detectors", .is_share = true}};
    static const ObjectiveKind CLASSIFY = {
        .figures = FIGURES, .judge = judge, .score = score, .decide = decide};
    Classifier *classifier = NEW(arena, Classifier, 1);
    TRY(classifier);
    *classifier = (Classifier){
        .base = {.kind = &CLASSIFY,
                 .outputs = {.first = first_output, .count = classification_outputs(settings)},
                 .output_count = output_count,
                 .figure_count = settings->has_light ? 2 : 1},
        .settings = *settings};
    return &classifier->base;
}
