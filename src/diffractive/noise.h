// The errors of a real bench: what one draw of each is, and what they do to the readings.
#ifndef ONN_DIFFRACTIVE_NOISE_H
#define ONN_DIFFRACTIVE_NOISE_H

#include "base/random.h"
#include "diffractive/network.h"

// The key of one draw has a branch for each error.
typedef enum { DRAW_PHASES, DRAW_SHIFTS, DRAW_GAPS, DRAW_WAVELENGTH, DRAW_READINGS } DrawPart;

static inline RandomKey noise_key(RandomKey key, DrawPart part, int item) {
    return random_bits(random_bits(key, part), (uint64_t)item);
}

// Uniform within plus or minus `bound`.
static inline double noise_within(RandomKey key, DrawPart part, int item, double bound) {
    return random_between(noise_key(key, part, item), 0, -bound, bound);
}

static inline bool noise_moves_gaps(const Noise *noise) {
    return noise->gap > 0 || noise->wavelength > 0;
}

// Adds the readout's noise to the readings of a sample that entered with `power`.
void noise_on_readings(const Network *network, const Noise *noise, RandomKey key, double power,
                       double *readings);
void noise_read_out(const Model *model, const Noise *noise, int draw, const Query *query,
                    float *readings);
// The share of the field that an arm brings to the detectors, with the splitter's offset.
double noise_arm_amplitude(const Network *network, int arm, double offset);
[[nodiscard]] bool noise_check(const Network *network);

#endif
