// Classification: each class has a detector, or a pair, and the brightest or the darkest wins.
#ifndef ONN_OBJECTIVES_CLASSIFY_H
#define ONN_OBJECTIVES_CLASSIFY_H

#include "objectives/objective.h"

typedef enum { DECIDE_MAX, DECIDE_MIN } Decide;
typedef enum { LOSS_CROSS_ENTROPY, LOSS_PAPER } Loss;

typedef struct {
    int classes;
    Decide decide;
    bool differential; // a class has two outputs, scored (plus - minus) / (plus + minus)
    bool has_light;    // the outputs are powers, so it has an efficiency too

    Loss loss;
    double temperature, smoothing;
    double efficiency_goal, light_weight;
    double full_power; // of a fully lit input, which is the unit of the paper's loss
} Classification;

static inline int classification_outputs(const Classification *settings) {
    return settings->classes * (settings->differential ? 2 : 1);
}

// `most_classes` is of any task.
double classification_temperature(const Classification *settings, int most_classes);
// It reads the model's outputs from `first_output` on.
[[nodiscard]] Objective *classify_create(Arena *arena, const Classification *settings,
                                         int first_output, int output_count);

#endif
