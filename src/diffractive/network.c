#include "diffractive/network.h"

#include "base/numeric.h"

// In pixels.
static double widest_input(const Model *model) {
    double widest = model->spec.task_count == 0
                        ? MAX(model->spec.optics.grid[0], model->spec.optics.grid[1])
                        : 0;
    for (int task = 0; task < model->spec.task_count; task++) {
        const int *size = model->shapes[task].image_size;
        const int own =
            model->shapes[task].has_fields ? MAX(size[0], size[1]) : model->spec.input.size;
        widest = fmax(widest, own + 2 * model->spec.tasks[task].jitter);
    }
    return widest;
}

Setup network_setup(Network *network) {
    const Model *model = &network->base;
    return (Setup){.context = model->context,
                   .bench = &network->bench,
                   .encoding = model->spec.input.encoding,
                   .image_size = model->spec.input.size,
                   .lit_width = widest_input(model) * network->bench.pitch,
                   .detectors = &network->detectors,
                   .gates = model->outputs_ignore_task ? 0 : model->spec.task_count,
                   .noise = model->spec.noise,
                   .seed = (uint64_t)model->spec.train.seed,
                   .phases = model->state,
                   .amplitudes = network->settled ? network->amplitudes : nullptr,
                   .cache = &network->cache};
}

Pass network_pass(Network *network) {
    return (Pass){.setup = network_setup(network), .fidelity = network->base.fidelity};
}

void network_settle_mask(Network *network, int mask) {
    const size_t first = mask * network->mask_area;
    modulator_settle(&network->device.modulator, network->mask_area, network->base.state + first,
                     network->amplitudes ? network->amplitudes + first : nullptr);
}
