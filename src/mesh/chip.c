#include "mesh/chip.h"

#include "base/memory.h"

#include <cblas.h>
#include <string.h>

enum { MOST_WEIGHTS_A_LAYER = 1 << 27 };

Fidelity chip_fidelity(int kind) {
    Fidelity fidelity = {.kind = kind};
    snprintf(fidelity.name, sizeof fidelity.name, "%s", kind == FIDELITY_FLOAT ? "float" : "chip");
    return fidelity;
}

// The codes are the model, so the phases are always taken from them.
bool chip_check_loaded(Model *model) {
    const Chip *chip = (Chip *)model;
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        const BlockArrays arrays = chip_arrays(chip, index, model->state);
        for (size_t i = 0; i < layer->size[SECTION_SIGNS]; i++)
            if (fabsf(arrays.signs[i]) != 1)
                return REFUSE(model->context, "sign.%d holds %g, not 1 or -1", index,
                              arrays.signs[i]);
    }
    for (int i = 0; chip->scaling.scales && i < model_features(model); i++)
        if (!isfinite(chip->scaling.offsets[i]) || !isfinite(chip->scaling.scales[i]))
            return REFUSE(model->context, "the offset or scale of input %d is too large", i);
    float *phases = chip_section(chip, 0, SECTION_PHASES);
    for (size_t i = 0; i < chip->heater_count; i++) {
        if (!(chip->gammas[i] > 0))
            return REFUSE(model->context, "a gamma is %g, not positive", chip->gammas[i]);
        if (chip->codes[i] < 0 || chip->codes[i] > chip->heater.last_code)
            return REFUSE(model->context, "a code is %d, which the DAC lacks", chip->codes[i]);
        const Heater heater = chip_heater(chip, i);
        phases[i] = chip_has_codes(chip) ? (float)heater_phase(&heater, chip->codes[i]) : phases[i];
    }
    return true;
}

float chip_gain_step(const Chip *chip, int layer) {
    const int bits = chip->control.gain_bits;
    if (bits == 0)
        return 0;
    const float *gains = chip_section(chip, layer, SECTION_GAINS);
    return fabsf(gains[cblas_isamax((int)chip->layers[layer].size[SECTION_GAINS], gains, 1)]) /
           (float)((1 << bits) - 1);
}

static void round_gains(const Chip *chip) {
    for (int layer = 0; layer < chip->layer_count; layer++) {
        float *gains = chip_section(chip, layer, SECTION_GAINS);
        const float step = chip_gain_step(chip, layer);
        for (size_t i = 0; step > 0 && i < chip->layers[layer].size[SECTION_GAINS]; i++)
            gains[i] = rintf(gains[i] / step) * step;
    }
}

bool chip_settle(Chip *chip) {
    const float *phases = chip_section(chip, 0, SECTION_PHASES);
    for (size_t i = 0; i < chip->heater_count; i++) {
        const Heater heater = chip_heater(chip, i);
        chip->codes[i] = heater_nearest_code(&heater, phases[i]);
    }
    round_gains(chip);
    return chip_check_loaded(&chip->base);
}

static void copy_scaling(const Chip *chip, Scaling source) {
    if (!chip->scaling.scales || !source.scales)
        return;
    const size_t bytes = model_features(&chip->base) * sizeof(float);
    memcpy(chip->scaling.offsets, source.offsets, bytes);
    memcpy(chip->scaling.scales, source.scales, bytes);
}

void chip_copy_state(Chip *chip, const Chip *source) {
    memcpy(chip->base.state, source->base.state, chip->base.state_count * sizeof(float));
    copy_scaling(chip, source->scaling);
}

void chip_copy_heaters(Chip *chip, const Chip *source) {
    memcpy(chip->gammas, source->gammas, chip->heater_count * sizeof(float));
    memcpy(chip->codes, source->codes, chip->heater_count * sizeof(int));
    round_gains(chip);
}

// Changes the first layer's weights so that they do to this chip's inputs what they did to the
// earlier chip's, which were scaled otherwise or not at all.
static void rescale_weights(const Chip *chip, Scaling earlier) {
    const ChipLayer *layer = &chip->layers[0];
    const int features = layer->inputs - 1;
    for (size_t row = 0; row < (size_t)layer->outputs; row++) {
        float *weights = chip_section(chip, 0, SECTION_WEIGHTS) + row * layer->stride;
        double bias = earlier.scales ? weights[features] : 0;
        for (int i = 0; i < features; i++) {
            const double per_unit = (double)weights[i] * (earlier.scales ? earlier.scales[i] : 1);
            bias +=
                per_unit * (chip->scaling.offsets[i] - (earlier.scales ? earlier.offsets[i] : 0));
            weights[i] = chip->scaling.scales[i] > 0 ? (float)(per_unit / chip->scaling.scales[i])
                                                     : weights[i];
        }
        weights[features] = (float)bias;
    }
}

bool chip_start_from(Model *model, const Model *earlier_model) {
    const Chip *chip = (Chip *)model, *earlier = (const Chip *)earlier_model;
    if (earlier->layer_count != chip->layer_count)
        return REFUSE(model->context, "that run has %d layers, not %d", earlier->layer_count,
                      chip->layer_count);
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index], *old = &earlier->layers[index];
        const bool gains_bias = index == 0 && chip->scaling.scales && !earlier->scaling.scales;
        if (old->inputs + gains_bias != layer->inputs || old->outputs != layer->outputs)
            return REFUSE(model->context, "layer %d of that run is %d to %d, not %d to %d", index,
                          old->inputs, old->outputs, layer->inputs - gains_bias, layer->outputs);
        for (size_t row = 0; row < (size_t)layer->outputs; row++)
            memcpy(chip_section(chip, index, SECTION_WEIGHTS) + row * layer->stride,
                   chip_section(earlier, index, SECTION_WEIGHTS) + row * old->stride,
                   old->inputs * sizeof(float));
    }
    if (chip->scaling.scales)
        rescale_weights(chip, earlier->scaling);
    return true;
}

bool chip_size_layers(Chip *chip, const ChipShape *shape, bool training) {
    const Model *model = &chip->base;
    double bytes = 0;
    chip->layer_count = shape->layer_count;
    for (int index = 0; index < chip->layer_count; index++) {
        ChipLayer *layer = &chip->layers[index];
        const int block = shape->layers[index].block;
        layer->inputs = index ? layer[-1].outputs : shape->inputs;
        layer->outputs = shape->layers[index].outputs;
        layer->block_rows = divide_up(layer->outputs, block);
        layer->block_columns = divide_up(layer->inputs, block);
        layer->stride = layer->block_columns * block;
        // Some 35 floats a weight, with the optimiser's and the kernels' own, and 11 a spare lane.
        const double blocks = (double)layer->block_rows * layer->block_columns;
        bytes +=
            4 * square(block) * (blocks * (training ? 35 + model->context->threads : 20) + 11 * 16);
        TRY(memory_check(model->context, bytes, "this network", "use smaller layers"));
        TRY(blocks * square(block) <= MOST_WEIGHTS_A_LAYER ||
            REFUSE(model->context, "the limit is %d weights a layer", MOST_WEIGHTS_A_LAYER));
        layer->block_count = (int)blocks;
    }
    return true;
}

bool chip_lay_out(Arena *arena, Chip *chip, const ChipShape *shape) {
    Model *model = &chip->base;
    for (int index = 0; index < chip->layer_count; index++) {
        ChipLayer *layer = &chip->layers[index];
        const int block = shape->layers[index].block;
        TRY(mesh_layout_create(arena, shape->topology, block, &layer->layout));
        const size_t n = (size_t)block, heaters = 2 * (size_t)layer->layout.count;
        const size_t each[SECTION_COUNT] = {n * n, 2 * n * n, n, heaters, 2 * n, heaters, 1};
        for (int section = 0; section < SECTION_COUNT; section++)
            layer->size[section] = each[section] * layer->block_count;
        layer->first_heater = chip->heater_count;
        chip->heater_count += layer->size[SECTION_PHASES];
    }
    for (int section = 0; section < SECTION_COUNT; section++) {
        for (ChipLayer *layer = chip->layers; layer < chip->layers + chip->layer_count; layer++) {
            layer->start[section] = model->state_count;
            model->state_count += layer->size[section];
        }
        chip->section_start[section + 1] = model->state_count;
    }
    model->parameter_count = chip->section_start[SECTION_SIGNS];
    TRY(chip->gammas = NEW(arena, float, chip->heater_count));
    TRY(chip->top_phases = NEW(arena, float, chip->heater_count));
    TRY(chip->codes = NEW(arena, int, chip->heater_count));
    for (size_t i = 0; i < chip->heater_count; i++)
        chip->gammas[i] = (float)chip->heater.gamma;
    return (model->state = NEW(arena, float, model->state_count));
}

// He's initialisation. The padding stays zero.
static void start_weights(const Chip *chip) {
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        const RandomKey key = random_key(chip->seed, RANDOM_INITIAL_VALUES, index);
        const double bound = sqrt(6.0 / layer->inputs);
        float *weights = chip_section(chip, index, SECTION_WEIGHTS);
        for (size_t i = 0; i < (size_t)layer->outputs * layer->inputs; i++)
            weights[i / layer->inputs * layer->stride + i % layer->inputs] =
                (float)random_between(key, i, -bound, bound);
    }
}

void chip_start(Chip *chip, Scaling scaling) {
    for (size_t i = 0; i < chip->heater_count; i++) {
        const Heater heater = chip_heater(chip, i);
        chip->top_phases[i] = (float)heater_phase(&heater, heater.top_code);
    }
    copy_scaling(chip, scaling);
    start_weights(chip);
}
