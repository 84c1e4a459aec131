// The errors of a real bench that act on the readings. Those of the masks are in simulator.c.
#ifndef ONN_DIFFRACTIVE_NOISE_H
#define ONN_DIFFRACTIVE_NOISE_H

#include "base/random.h"
#include "diffractive/network.h"

// What noise adds to one detector's reading, for a sample whose readings add up to `total`.
double noise_of_reading(const Network *network, RandomKey sample_key, int detector, double total);
// The share of the field that an arm brings to the detectors, with the splitter's offset.
double noise_arm_amplitude(const Network *network, int arm, double offset);
bool noise_check(const Network *network);

#endif
