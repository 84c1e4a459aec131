// The one rule for resizing by nearest neighbour. CUDA compiles this too.
#ifndef ONN_BASE_NEAREST_H
#define ONN_BASE_NEAREST_H

#include <stdint.h>

// Declares a function that the CPU and a GPU's kernels share.
#ifdef __CUDACC__
#define ELEMENT static __device__ __forceinline__
#else
#define ELEMENT static inline
#endif

// Which of `from` pixels holds the centre of one of `to`: floor((index + 0.5) * from / to).
ELEMENT int nearest_neighbour(int index, int from, int to) {
    return from == to ? index : (int)((2 * (int64_t)index + 1) * from / (2 * (int64_t)to));
}

#endif
