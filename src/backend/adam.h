// Adam's update of one parameter.
#ifndef ONN_BACKEND_ADAM_H
#define ONN_BACKEND_ADAM_H

#include <math.h>
#include <stdint.h>

typedef struct {
    float mean_decay, square_decay;
    float rate, epsilon; // with the bias corrections folded in
} AdamStep;

// The share of each of its averages that is left after a step.
typedef struct {
    double mean, square;
} AdamDecays;

// `step` counts from 1.
static inline AdamStep adam_step(double rate, AdamDecays decays, int64_t step) {
    const double mean_decay = decays.mean, square_decay = decays.square, epsilon = 1e-12;
    const double root_correction = sqrt(1 - pow(square_decay, (double)step));
    return (AdamStep){(float)mean_decay, (float)square_decay,
                      (float)(rate * root_correction / (1 - pow(mean_decay, (double)step))),
                      (float)(epsilon * root_correction)};
}

// Returns what to subtract from the parameter.
static inline float adam_update(const AdamStep *step, float gradient, float *mean,
                                float *mean_square) {
    // The moments of a parameter that gets no gradient would decay into slow denormal numbers.
    const float negligible = 1e-30F;
    const float first = step->mean_decay * *mean + (1 - step->mean_decay) * gradient;
    const float second =
        step->square_decay * *mean_square + (1 - step->square_decay) * gradient * gradient;
    *mean = fabsf(first) < negligible ? 0 : first;
    *mean_square = second < negligible ? 0 : second;
    return step->rate * *mean / (sqrtf(*mean_square) + step->epsilon);
}

#endif
