#include "diffractive/loss.h"

#include "base/numeric.h"
#include "diffractive/detectors.h"

#include <math.h>
#include <string.h>

// Added to sums of readings, so that a black image has a finite loss and no gradient.
constexpr double DARK = 1e-20;

double loss_default_temperature(const Model *model) {
    if (model->spec.readout.differential)
        return 20;
    return model->spec.train.loss == LOSS_PAPER ? 1000 : 12 * model_most_classes(model);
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

// Both losses replace each logit with the slope on it.
static SampleLoss cross_entropy(double *logits, int classes, int label, double smoothing) {
    log_softmax(logits, classes);
    SampleLoss loss = {0, 0};
    for (int i = 0; i < classes; i++) {
        const double target = smoothing / classes + (i == label) * (1 - smoothing);
        loss.value -= target * logits[i];
        logits[i] = exp(logits[i]) - target;
        loss.doubt += fabs(logits[i]) / 2;
    }
    return loss;
}

// Eq. 6: the mean squared error of the log-softmax, against a one-hot or one-cold target.
static SampleLoss paper_loss(double *logits, int classes, int label, bool one_cold) {
    log_softmax(logits, classes);
    SampleLoss loss = {0, 1};
    double errors = 0;
    for (int i = 0; i < classes; i++)
        errors += logits[i] - ((i == label) != one_cold);
    for (int i = 0; i < classes; i++) {
        const double error = logits[i] - ((i == label) != one_cold);
        loss.value += square(error) / classes;
        logits[i] = 2 * (error - exp(logits[i]) * errors) / classes;
    }
    return loss;
}

SampleLoss loss_of_sample(const Model *model, int task, int label, double input_power,
                          const double *readings, double *slopes) {
    const Spec *spec = &model->spec;
    const OutputRange own = detectors_of(model, task);
    const int classes = model->shapes[task].classes;
    const bool paper = spec->train.loss == LOSS_PAPER,
               darkest = spec->tasks[task].decide == DECIDE_MIN;
    const double scale = spec->train.temperature * (darkest && !paper ? -1 : 1);
    memset(slopes, 0, model->output_count * sizeof *slopes);
    readings += own.first;
    slopes += own.first;
    double total = DARK, logits[MAX_CLASSES];
    for (int i = 0; i < own.count; i++)
        total += readings[i];
    // The paper's scale is fixed; here it is per unit of a fully lit input.
    const double unit = paper ? square(spec->input.size) : total;
    for (size_t i = 0; i < (size_t)classes; i++)
        logits[i] = spec->readout.differential ? scale * (readings[2 * i] - readings[2 * i + 1]) /
                                                     (readings[2 * i] + readings[2 * i + 1] + DARK)
                                               : scale * readings[i] / unit;
    SampleLoss loss = paper ? paper_loss(logits, classes, label, darkest)
                            : cross_entropy(logits, classes, label, spec->train.smoothing);
    double common = 0; // the slope on the total, which every reading shares
    for (size_t i = 0; i < (size_t)classes; i++) {
        if (spec->readout.differential) {
            const double plus = readings[2 * i] + DARK / 2, minus = readings[2 * i + 1] + DARK / 2;
            slopes[2 * i] = 2 * scale * logits[i] * minus / square(plus + minus);
            slopes[2 * i + 1] = -2 * scale * logits[i] * plus / square(plus + minus);
        } else {
            slopes[i] = scale * logits[i] / unit;
            common -= paper ? 0 : slopes[i] * readings[i] / total;
        }
    }
    // Light is pulled toward the goal from both sides, since any more costs accuracy.
    const double goal = spec->train.efficiency * ((const Network *)model)->transmission;
    const double shortfall = paper ? 0 : log((goal * input_power + DARK) / total);
    loss.value += spec->train.light * square(shortfall);
    common -= 2 * spec->train.light * shortfall / total;
    for (int i = 0; i < own.count; i++)
        slopes[i] += common;
    return loss;
}

double loss_of_phases(const Network *network, float *gradient) {
    const Model *model = &network->base;
    const Spec *spec = &model->spec;
    if (spec->train.l2 == 0)
        return 0;
    // Eq. 5 has lambda2 / lambda1; with more tasks, the mean of the later weights is lambda2.
    double ratio = spec->task_count == 1;
    for (int task = 1; task < spec->task_count; task++)
        ratio += spec->tasks[task].weight / spec->tasks[0].weight / (spec->task_count - 1);
    const double weight = spec->train.l2 * ratio;
    const float rest = spec->format > 1 ? (float)network->modulator.middle : 0;
    double sum = 0;
    for (size_t i = spec->layers.shared * network->mask_area; i < model->parameter_count; i++) {
        sum += square(model->state[i] - rest);
        gradient[i] += (float)(2 * weight) * (model->state[i] - rest);
    }
    return weight * sum;
}
