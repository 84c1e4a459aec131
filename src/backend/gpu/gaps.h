// Crossing gaps on a GPU: from a tile that a kernel has written into `work`, to a tile in `out`.
#ifndef ONN_BACKEND_GPU_GAPS_H
#define ONN_BACKEND_GPU_GAPS_H

#include "backend/gpu/gpu.h"

typedef struct {
    const GpuOps *ops;
    GpuRoute route;
    int size[2], padded[2];
    const Pair *(*factors)[2]; // for each gap: a matrix along each axis, or one spectrum
    Pair *work, *spare;
} GpuGaps;

// Chooses the route and the padding.
GpuGaps gpu_gaps_plan(const Gpu *gpu, const Path *path);
[[nodiscard]] bool gpu_gaps_create(Arena *arena, const Path *path, int tile, GpuGaps *gaps);

FieldLayout gpu_tile_layout(const GpuGaps *gaps, int count);

// Clears any padding, and returns the layout to write `work` in.
FieldLayout gpu_gaps_begin(const GpuGaps *gaps, int count);
void gpu_gaps_cross(const GpuGaps *gaps, int gap, int count, Pair *out);

#endif
