#include "mesh/lasso.h"

#include <string.h>

constexpr float AVERAGING = 0.999F;

void lasso_reset(Chip *chip) {
    for (size_t i = chip->section_start[SECTION_PROTECTION]; i < chip->section_start[SECTION_COUNT];
         i++)
        chip->base.state[i] = 1;
}

static double apply_to_layer(Chip *chip, int index, const float *clean, const float *noisy,
                             float strength, float *gradient, float *errors) {
    const ChipLayer *layer = &chip->layers[index];
    const int n = layer->layout.size;
    const float weight = strength / (float)n;
    float *protection = chip_section(chip, index, SECTION_PROTECTION),
          *norms = errors + layer->block_count;
    memset(errors, 0, 2 * sizeof *errors * layer->block_count);
    size_t entry = layer->start[SECTION_WEIGHTS];
    for (int row = 0; row < layer->block_rows * n; row++)
        for (int column = 0, block = row / n * layer->block_columns; column < layer->block_columns;
             column++, block++) {
            const float pull = 2 * weight * protection[block];
            float error = 0, norm = 0;
            for (int i = 0; i < n; i++, entry++) {
                error += (noisy[entry] - clean[entry]) * (noisy[entry] - clean[entry]);
                norm += noisy[entry] * noisy[entry];
                gradient[entry] += pull * noisy[entry];
            }
            errors[block] += error;
            norms[block] += norm;
        }
    float largest = 0;
    double penalty = 0;
    for (int block = 0; block < layer->block_count; block++)
        largest = MAX(largest, errors[block]);
    for (int block = 0; block < layer->block_count; block++) {
        penalty += weight * protection[block] * norms[block];
        protection[block] = AVERAGING * protection[block] +
                            (1 - AVERAGING) * (largest > 0 ? errors[block] / largest : 0);
    }
    return penalty;
}

double lasso_apply(Chip *chip, const float *clean, const float *noisy, float strength,
                   float *gradient, float *scratch) {
    double penalty = 0;
    for (int layer = 0; layer < chip->layer_count; layer++)
        penalty += apply_to_layer(chip, layer, clean, noisy, strength, gradient, scratch);
    return penalty;
}
