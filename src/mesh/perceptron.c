#include "mesh/perceptron.h"

#include "data/resize.h"
#include "mesh/blocks.h"

#include <cblas.h>
#include <omp.h>
#include <string.h>

bool tile_create(Arena *arena, const Chip *chip, Tile *tile) {
    int widest = 0;
    TRY(tile->values[0] = NEW(arena, float, (size_t)TILE_SAMPLES * chip->layers[0].inputs));
    for (int layer = 0; layer < chip->layer_count; layer++) {
        widest = MAX(widest, chip->layers[layer].outputs);
        TRY(tile->values[layer + 1] =
                NEW(arena, float, (size_t)TILE_SAMPLES * chip->layers[layer].outputs));
    }
    for (int i = 0; i < 2; i++)
        TRY(tile->gradients[i] = NEW(arena, float, (size_t)TILE_SAMPLES *widest));
    return true;
}

void tile_forward(const Chip *chip, const float *weights, const float *inputs, int count,
                  Tile *tile) {
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        float *outputs = tile->values[index + 1];
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, layer->outputs, layer->inputs,
                    1, inputs, layer->inputs, weights + layer->start[SECTION_WEIGHTS],
                    layer->stride, 0, outputs, layer->outputs);
        const int rectified = index + 1 < chip->layer_count ? count * layer->outputs : 0;
#pragma omp simd
        for (int i = 0; i < rectified; i++)
            outputs[i] = outputs[i] < 0 ? 0 : outputs[i];
        inputs = outputs;
    }
}

void tile_backward(const Chip *chip, const float *weights, int count, Tile *tile, bool add,
                   float *gradient) {
    for (int index = chip->layer_count - 1, side = 0;; index--, side = !side) {
        const ChipLayer *layer = &chip->layers[index];
        const size_t start = layer->start[SECTION_WEIGHTS];
        const float *inputs = tile->values[index], *output_gradient = tile->gradients[side];
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, layer->outputs, layer->inputs, count,
                    1, output_gradient, layer->outputs, inputs, layer->inputs, add,
                    gradient + start, layer->stride);
        if (index == 0)
            return;
        float *earlier = tile->gradients[!side];
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, layer->inputs, layer->outputs,
                    1, output_gradient, layer->outputs, weights + start, layer->stride, 0, earlier,
                    layer->inputs);
        const int size = count * layer->inputs;
#pragma omp simd
        for (int i = 0; i < size; i++) {
            const float passed = earlier[i];
            earlier[i] = inputs[i] > 0 ? passed : 0;
        }
    }
}

bool chip_prepare(const Model *model, Arena *arena, Samples *samples) {
    const Chip *chip = (const Chip *)model;
    const Scaling scaling = chip->scaling;
    if (scaling.scales &&
        samples->images.size[1] == model_features(model)) // so without its bias yet
        return scaling_apply(arena, scaling, samples);
    return samples_resize(arena, samples, chip->image_side);
}

static bool round_to_other_dac(Arena *arena, const Chip *chip, Blocks *blocks) {
    const Heater other = heater_of(chip->noise.bits, chip->control.v_max, chip->control.v_pi);
    const float *trained = chip_section(chip, 0, SECTION_PHASES);
    float *phases = NEW(arena, float, chip->heater_count);
    TRY(phases);
    for (size_t i = 0; i < chip->heater_count; i++) {
        const Heater heater = heater_with_gamma(other, chip->gammas[i]);
        phases[i] = (float)heater_phase(&heater, heater_nearest_code(&heater, trained[i]));
    }
    for (BlockJob *job = blocks->jobs; job < blocks->jobs + blocks->count; job++)
        job->values.phases = phases + chip->layers[job->layer].first_heater;
    return true;
}

static const float *weights_in_fidelity(Arena *arena, const Chip *chip, const Fidelity *fidelity) {
    if (fidelity->kind == FIDELITY_FLOAT)
        return chip->base.state;
    Blocks blocks;
    float *weights = NEW(arena, float, chip_weight_count(chip));
    TRY(weights);
    TRY(blocks_create(arena, chip, &blocks));
    if (fidelity->draw && chip->noise.bits)
        TRY(round_to_other_dac(arena, chip, &blocks));
    blocks_build_drawn(&blocks, fidelity->draw, weights);
    return weights;
}

bool chip_respond(Model *model, const Fidelity *fidelity, const Query *queries, int count) {
    const Chip *chip = (Chip *)model;
    SCOPED_ARENA(scratch, model->context);
    const int threads = model->context->threads;
    const float *weights = weights_in_fidelity(&scratch, chip, fidelity);
    Tile *tiles = NEW(&scratch, Tile, threads);
    TRY(weights && tiles);
    for (int i = 0; i < threads; i++)
        TRY(tile_create(&scratch, chip, &tiles[i]));
    for (const Query *query = queries; query < queries + count; query++) {
        Samples samples = query->samples;
        TRY(chip_prepare(model, &scratch, &samples));
#pragma omp parallel for num_threads(threads) if (samples.count > TILE_SAMPLES)
        for (int first = 0; first < samples.count; first += TILE_SAMPLES) {
            Tile *tile = &tiles[omp_get_thread_num()];
            const int size = MIN(TILE_SAMPLES, samples.count - first);
            tile_forward(chip, weights,
                         samples.images.values + (size_t)first * chip->layers[0].inputs, size,
                         tile);
            memcpy(query->readings + (size_t)first * model->output_count,
                   tile->values[chip->layer_count], sizeof(float) * size * model->output_count);
        }
    }
    return true;
}
