// The network as dense matrices: forward and backward through BLAS, on a tile of samples.
#ifndef ONN_MESH_PERCEPTRON_H
#define ONN_MESH_PERCEPTRON_H

#include "mesh/chip.h"

enum { TILE_SAMPLES = 128 };

// One thread's buffers. values[i] enters layer i, and the last holds the outputs; all are
// [samples][width].
typedef struct {
    float *values[MAX_LAYERS + 1];
    float *gradients[2];
} Tile;

[[nodiscard]] bool tile_create(Arena *arena, const Chip *chip, Tile *tile);
void tile_forward(const Chip *chip, const float *weights, const float *inputs, int count,
                  Tile *tile);
// After `tile_forward` on values[0], with d loss / d outputs in gradients[0]. Sets `gradient`, or
// adds to it.
void tile_backward(const Chip *chip, const float *weights, int count, Tile *tile, bool add,
                   float *gradient);

[[nodiscard]] bool chip_prepare(const Model *model, Arena *arena, Samples *samples);
[[nodiscard]] bool chip_respond(Model *model, const Fidelity *fidelity, const Query *queries,
                                int count);

#endif
