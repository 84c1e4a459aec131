// Kernels on the blocks of a mesh layer. Each takes a group of blocks, one in each vector lane.
#ifndef ONN_BACKEND_MESH_KERNELS_H
#define ONN_BACKEND_MESH_KERNELS_H

#include "base/random.h"
#include "optics/heater.h"
#include "optics/rotations.h"

// One layer's values, or their gradients. The last index of all but `weights` is the block.
typedef struct {
    float *weights;      // [block rows * size][block columns * size]
    float *factors;      // [U, V][size][size]
    float *gains;        // [size]
    float *phases;       // [U, V][MZI]
    float *signs;        // [U, V][size]
    const float *gammas; // like the phases; never a gradient
} BlockArrays;

typedef struct {
    const MeshLayout *layout;
    int block_columns, block_count; // of the layer
    int first;                      // block of this group
    float *cached;                  // from a build to its gradient
    float *scratch;                 // which groups may share, if they never run at once
} BlockGroup;

// One draw of a chip. All zero is a perfect one.
typedef struct {
    RandomKey key;
    float gamma_spread;
    float crosstalk, dead_share, gain_spread;
    float gain_step; // gains are rounded to multiples of this
} ChipDraw;

typedef enum { FROM_PHASES, FROM_FACTORS } BuildSource;

typedef struct {
    int lanes;
    // Factors to phases and signs. With a heater, onto its voltage grid, with WrapClip.
    void (*decompose)(const BlockGroup *group, const BlockArrays *values, const Heater *heater);
    // Writes U diag(gain) V into `weights`, and U and V into `factors`; either may be nullptr.
    void (*build)(const BlockGroup *group, const BlockArrays *values, BuildSource source,
                  const ChipDraw *draw, float *weights, float *factors);
    // From d loss / d weights to the gains, and to the phases or straight through to the factors.
    void (*gradient)(const BlockGroup *group, const BlockArrays *values, BuildSource target,
                     const ChipDraw *draw, const BlockArrays *gradients);
    // Replaces each factor with the nearest orthogonal matrix.
    void (*project)(const BlockGroup *group, const BlockArrays *values);
} MeshKernels;

// Both in floats a lane.
static inline size_t mesh_cached_size(const MeshLayout *layout) {
    return 2 * (size_t)layout->size * (layout->size + 1) + 6 * (size_t)layout->count;
}

static inline size_t mesh_scratch_size(const MeshLayout *layout) {
    return 5 * (size_t)layout->size * layout->size + 2 * (size_t)layout->count;
}

#endif
