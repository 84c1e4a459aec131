#include "diffractive/noise.h"

#include "base/numeric.h"

#include <math.h>

void noise_on_readings(const Network *network, const Noise *noise, RandomKey key, double power,
                       double *readings) {
    const int count = network->detectors.count;
    double total = 0;
    for (int i = 0; i < count; i++)
        total += readings[i];
    const double pixel_mean = total / network->detector_area;
    for (int i = 0; i < count; i++) {
        const double area = (double)network->detectors.boxes[i][2] * network->detectors.boxes[i][3];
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

void noise_read_out(const Model *model, const Noise *noise, int draw, const Query *query,
                    float *readings) {
    const RandomKey key = noise_key(random_key(model->spec.train.seed, RANDOM_DEVICE_DRAW, draw),
                                    DRAW_READINGS, query->task);
    const size_t count = (size_t)model->output_count;
#pragma omp parallel for num_threads(model->context->threads) if (query->samples.count > 1000)
    for (int sample = 0; sample < query->samples.count; sample++) {
        double values[MAX_DETECTORS], total = 0;
        for (size_t i = 0; i < count; i++)
            total += values[i] = query->readings[sample * count + i];
        const double efficiency = query->efficiency[sample];
        noise_on_readings((const Network *)model, noise, random_bits(key, sample),
                          efficiency > 0 ? total / efficiency : 0, values);
        for (size_t i = 0; i < count; i++)
            readings[sample * count + i] = (float)values[i];
    }
}

// The first arm gains the offset, and the others lose it between them.
static double arm_power(const Network *network, int arm, double offset) {
    const int arms = network_arm_count(network);
    if (arms == 1)
        return 1;
    return 1.0 / arms + (arm == 0 ? offset : -offset / (arms - 1));
}

double noise_arm_amplitude(const Network *network, int arm, double offset) {
    return sqrt(arm_power(network, arm, offset) / network_arm_count(network));
}

bool noise_check(const Network *network) {
    const Model *model = &network->base;
    const double offset = model->spec.noise.splitter;
    const Spec *spec = &model->spec;
    if (spec->noise.shift > spec->optics.pitch * MIN(spec->optics.grid[0], spec->optics.grid[1]))
        return REFUSE_KEY(model->context, spec, "noise.shift", "it is wider than the masks");
    if (spec->noise.wavelength > spec->optics.wavelength / 2)
        return REFUSE_KEY(model->context, spec, "noise.wavelength",
                          "it is more than half the wavelength");
    for (int gap = 0; gap <= network_depth(network); gap++)
        if (network_distance(network, gap) > 0 && spec->noise.gap >= network_distance(network, gap))
            return REFUSE_KEY(model->context, spec, "noise.gap", "it is longer than gap %d", gap);
    if (offset != 0 && network_arm_count(network) == 1)
        return REFUSE_KEY(model->context, &model->spec, "noise.splitter",
                          "this network has one arm, and so no splitter");
    return arm_power(network, 0, offset) >= 0 ||
           REFUSE_KEY(model->context, &model->spec, "noise.splitter",
                      "the first arm has less power than that to lose");
}
