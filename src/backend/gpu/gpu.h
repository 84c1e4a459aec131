// The engine and the forms on a GPU.
#ifndef ONN_BACKEND_GPU_GPU_H
#define ONN_BACKEND_GPU_GPU_H

#include "backend/forms.h"
#include "backend/gpu/device.h"

// How a separable gap is crossed. Tensor cores round to 11 bits, so they serve only training.
typedef enum { ROUTE_FFT, ROUTE_MATRICES, ROUTE_TENSOR_CORES, ROUTE_COUNT } GpuRoute;

struct Gpu {
    const GpuOps *ops;
    GpuRoute route;
    bool route_forced; // otherwise large grids take the FFT
};

// Opens the device, and makes it the context's once a small forward and backward pass agrees with
// the CPU's.
[[nodiscard]] bool gpu_adopt(Context *context, const GpuOps *ops, Gpu *gpu);

[[nodiscard]] Engine *gpu_engine_create(Arena *arena, const Circuit *circuit);

// Of the host's memory.
double gpu_engine_bytes(const Circuit *circuit);

[[nodiscard]] QuadraticForms *gpu_forms_create(Arena *arena, QuadraticForms outline);

// Device memory, held by the arena.
[[nodiscard]] void *gpu_allocate(Arena *arena, size_t count, size_t size);

#endif
