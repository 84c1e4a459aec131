// What the detectors' noise does to the readings.
#ifndef ONN_SIMULATION_READOUT_H
#define ONN_SIMULATION_READOUT_H

#include "simulation/setup.h"

// For one sample, which entered with `power`.
void readout_add_noise(const Regions *detectors, const Noise *noise, RandomKey key, double power,
                       double *readings);
// Writes an answered query's readings as one draw leaves them.
void readout_draw(const Setup *setup, const Noise *noise, int draw, const Query *query,
                  float *readings);

#endif
