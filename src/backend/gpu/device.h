// All that the GPU engine asks of a device. modules/cuda.cu provides it, and so does a stand-in in
// the tests.
#ifndef ONN_BACKEND_GPU_DEVICE_H
#define ONN_BACKEND_GPU_DEVICE_H

#include "backend/gpu/elements.h"

// Row-major c = a b, or a b^T.
typedef struct {
    int rows, columns, inner;
    const void *a, *b;
    void *c;
    int is_complex, b_transposed, on_tensor_cores;
    float scale;
} Product;

// Work is queued in order. After a failure, calls do nothing until `finish` has reported it.
typedef struct {
    // Takes the nth device, counting round. Returns NULL or the cause of a failure, as does
    // `finish`.
    const char *(*open)(int index);
    const char *(*finish)(void);
    size_t (*free_bytes)(void);
    void *(*allocate)(size_t bytes); // NULL if it does not fit
    void (*release)(void *memory);
    // Both return once the host's memory is free again.
    void (*upload)(void *to, const void *from, size_t bytes);
    void (*download)(void *to, const void *from, size_t bytes);
    void (*clear)(void *memory, size_t bytes);
    void (*launch)(GpuKernel kernel, const KernelArguments *arguments, size_t elements);
    void (*multiply)(const Product *product);
    // In place and unscaled, on [count][rows][columns].
    void (*transform)(Pair *fields, int count, int rows, int columns, int inverse);
} GpuOps;

#endif
