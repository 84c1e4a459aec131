#include "simulation/readout.h"

#include "base/numeric.h"

#include <math.h>

void readout_add_noise(const Regions *detectors, const Noise *noise, RandomKey key, double power,
                       double *readings) {
    const int count = detectors->count;
    double total = 0, pixels = 0;
    for (int i = 0; i < count; i++) {
        total += readings[i];
        pixels += (double)detectors->boxes[i][2] * detectors->boxes[i][3];
    }
    const double pixel_mean = total / pixels;
    for (int i = 0; i < count; i++) {
        const double area = (double)detectors->boxes[i][2] * detectors->boxes[i][3];
        if (noise->photons > 0 && power > 0)
            readings[i] =
                random_poisson(random_bits(key, 0), i, readings[i] / power * noise->photons) /
                noise->photons * power;
        readings[i] += noise->detector_mean * pixel_mean * area;
        // Independent Gaussians, one a pixel and one a detector, add up to a single one.
        if (noise->detector > 0 || noise->reading > 0)
            readings[i] += sqrt(square(noise->detector * pixel_mean) * area +
                                square(noise->reading * total / count)) *
                           random_normal(random_bits(key, 1), i);
    }
}

void readout_draw(const Setup *setup, const Noise *noise, int draw, const Query *query,
                  float *readings) {
    const RandomKey key =
        draw_key(random_key(setup->seed, RANDOM_DEVICE_DRAW, draw), DRAW_READINGS, query->task);
    const size_t count = (size_t)setup->detectors->count;
#pragma omp parallel for num_threads(setup->context->threads) if (query->samples.count > 1000)
    for (int sample = 0; sample < query->samples.count; sample++) {
        double values[MAX_DETECTORS], total = 0;
        for (size_t i = 0; i < count; i++)
            total += values[i] = query->readings[sample * count + i];
        const double efficiency = query->efficiency[sample];
        readout_add_noise(setup->detectors, noise, random_bits(key, sample),
                          efficiency > 0 ? total / efficiency : 0, values);
        for (size_t i = 0; i < count; i++)
            readings[sample * count + i] = (float)values[i];
    }
}
