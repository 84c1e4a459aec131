// All of a chip's blocks, in groups for the kernels, and the conversions between its forms.
#ifndef ONN_MESH_BLOCKS_H
#define ONN_MESH_BLOCKS_H

#include "mesh/chip.h"

typedef struct {
    int layer;
    BlockGroup group;
    BlockArrays values;
} BlockJob;

typedef struct {
    const Chip *chip;
    const MeshKernels *kernels;
    int count;
    BlockJob *jobs;
    int share_count, *share_starts; // runs of jobs, each for one thread at a time
    ChipDraw draws[MAX_LAYERS];
} Blocks;

typedef void BlockTask(const Blocks *blocks, int job, void *user);

[[nodiscard]] bool blocks_create(Arena *arena, const Chip *chip, Blocks *blocks);
// Shares the jobs among the threads of a parallel region, all of which must call it.
void blocks_each(const Blocks *blocks, BlockTask *task, void *user);
// Draws a chip with `noise_share` of the chip's noise.
void blocks_draw(Blocks *blocks, RandomKey key, double noise_share);
// `weights` holds every layer, like the state's first section.
void blocks_build(const Blocks *blocks, int job, BuildSource source, bool with_noise,
                  float *weights);

// Builds device number `draw` of the chip's noise on all threads; 0 is a perfect one.
void blocks_build_drawn(Blocks *blocks, int draw, float *weights);

// Sets factors, gains and phases from the SVD of each block of the weights. With `folded`, the
// phases lie below pi.
[[nodiscard]] bool chip_factorise(Chip *chip, bool folded);

#endif
