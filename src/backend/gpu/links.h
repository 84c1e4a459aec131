// Carrying a tile along a link on a GPU: by a matrix product along each axis, or by FFT.
#ifndef ONN_BACKEND_GPU_LINKS_H
#define ONN_BACKEND_GPU_LINKS_H

#include "backend/buffer.h"
#include "backend/gpu/gpu.h"

// On the device. An identity has neither.
typedef struct {
    Pair *spectrum;
    Pair *matrices[2][2]; // for each axis: [outputs][inputs], and its transpose
} GpuKernelValues;

typedef struct {
    const GpuOps *ops;
    const Circuit *circuit;
    GpuRoute route; // of the kernels that have a choice
    int padded[2];  // zero if none goes by FFT
    size_t room;    // values in the largest field
    GpuKernelValues *kernels;
    Pair *spectra, *half_done;
} GpuLinks;

// Chooses the route and the padding.
GpuLinks gpu_links_plan(const Gpu *gpu, const Circuit *circuit);
[[nodiscard]] bool gpu_links_create(Arena *arena, int tile, GpuLinks *links);
[[nodiscard]] bool gpu_links_set(Context *context, const GpuLinks *links, int index,
                                 const Kernel *kernel);
// Backward, by the kernel's transpose.
void gpu_links_cross(const GpuLinks *links, int kernel, bool backward, int count, const Pair *in,
                     Pair *out);

static inline FieldLayout tile_layout(const int size[2], int count) {
    return (FieldLayout){.rows = size[0],
                         .columns = size[1],
                         .count = count,
                         .row_step = (size_t)count * size[1],
                         .sample_step = (size_t)size[1]};
}

static inline size_t layout_elements(FieldLayout layout) {
    return (size_t)layout.rows * layout.count * layout.columns;
}

#endif
