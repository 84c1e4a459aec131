// A thermal phase shifter behind a DAC: phase = gamma v^2, and v = code * step.
#ifndef ONN_OPTICS_HEATER_H
#define ONN_OPTICS_HEATER_H

#include "base/numeric.h"

#include <math.h>

typedef struct {
    double gamma, volts_a_code;
    int top_code; // the last that exists and stays below 2 pi
    int last_code;
} Heater;

static inline Heater heater_with_gamma(Heater heater, double gamma) {
    heater.gamma = gamma;
    heater.top_code =
        (int)fmin(heater.last_code, ceil(sqrt(2 * PI / gamma) / heater.volts_a_code) - 1);
    return heater;
}

static inline Heater heater_of(int bits, double v_max, double v_pi) {
    const int last = (1 << bits) - 1;
    return heater_with_gamma((Heater){.volts_a_code = v_max / last, .last_code = last},
                             PI / square(v_pi));
}

static inline double heater_phase(const Heater *heater, int code) {
    return heater->gamma * square(code * heater->volts_a_code);
}

// The usable code whose phase is nearest.
static inline int heater_nearest_code(const Heater *heater, double phase) {
    const int below =
        (int)fmin(sqrt(fmax(phase, 0) / heater->gamma) / heater->volts_a_code, heater->top_code);
    return below + (below < heater->top_code &&
                    heater_phase(heater, below + 1) - phase < phase - heater_phase(heater, below));
}

#endif
