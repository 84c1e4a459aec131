#include "diffractive/noise.h"

#include "base/numeric.h"

#include <math.h>

double noise_of_reading(const Network *network, RandomKey sample_key, int detector, double total) {
    const Spec *spec = &network->base.spec;
    if (spec->noise.detector == 0 && spec->noise.reading == 0)
        return 0;
    // Independent Gaussians, one a pixel and one a detector, add up to a single one.
    const int *box = network->detectors.boxes[detector];
    const double of_pixels =
        spec->noise.detector * sqrt((double)box[2] * box[3]) / network->detector_area;
    const double of_detector = spec->noise.reading / network->detectors.count;
    return total * hypot(of_pixels, of_detector) * random_normal(sample_key, detector);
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
    if (model->spec.noise.shift != 0)
        return REFUSE_KEY(model->context, &model->spec, "noise.shift",
                          "misalignment is not modelled; set it to 0");
    if (offset != 0 && network_arm_count(network) == 1)
        return REFUSE_KEY(model->context, &model->spec, "noise.splitter",
                          "this network has one arm, and so no splitter");
    return arm_power(network, 0, offset) >= 0 ||
           REFUSE_KEY(model->context, &model->spec, "noise.splitter",
                      "the first arm has less power than that to lose");
}
