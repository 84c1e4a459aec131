// The linear map from the samples of one plane to those of the next, in double precision.
#ifndef ONN_OPTICS_KERNEL_H
#define ONN_OPTICS_KERNEL_H

#include "base/arena.h"

#include <complex.h>

enum { AXIS_ROWS, AXIS_COLUMNS };

// All but the last are separable: one map along each axis.
typedef enum {
    KERNEL_IDENTITY,
    KERNEL_CONVOLUTION, // with symmetric `taps`
    KERNEL_CHIRPED,     // times `before`, convolved, times `after`, and perhaps mirrored
    KERNEL_MATRIX,
    KERNEL_PLANE, // a 2-D convolution, symmetric along both axes
} KernelForm;

// What a back end must know to make room for a kernel. It stays as the values change.
typedef struct {
    KernelForm form;
    int inputs[2], outputs[2]; // samples along each axis; only a matrix changes them
    int reach[2];              // taps lie at offsets below this
    bool periodic;             // the taps repeat with the grid, so a cyclic convolution is the same
    bool mirrored;
} KernelShape;

typedef struct {
    double complex *taps;
    double complex *before, *after; // symmetric about the axis
    double complex *matrix;         // [outputs][inputs]
} AxisKernel;

typedef struct {
    KernelShape shape;
    AxisKernel axes[2];
    double complex *plane; // [reach[0]][reach[1]]
} Kernel;

// Makes room for the values, all zero.
[[nodiscard]] bool kernel_allocate(Arena *arena, const KernelShape *shape, Kernel *kernel);
double kernel_bytes(const KernelShape *shape);
void kernel_scale(Kernel *kernel, double complex gain);
// Of a separable kernel: what `input` adds to `output` along one axis.
double complex kernel_entry(const Kernel *kernel, int axis, int output, int input);

// A separable kernel's derivative has a term for each axis, and a plane's has just one.
static inline int kernel_derivative_terms(const KernelShape *shape) {
    return shape->form == KERNEL_PLANE ? 1 : 2;
}

KernelShape kernel_derivative_shape(const KernelShape *shape);
// One term, from the kernels a `step` to either side.
[[nodiscard]] bool kernel_derivative(Arena *arena, const Kernel *below, const Kernel *above,
                                     double step, int term, Kernel *derivative);

// Of a convolution or a plane.
static inline double complex kernel_tap(const Kernel *kernel, int row_offset, int column_offset) {
    const int *reach = kernel->shape.reach;
    if (row_offset >= reach[0] || column_offset >= reach[1])
        return 0;
    return kernel->plane ? kernel->plane[(size_t)row_offset * reach[1] + column_offset]
                         : kernel->axes[0].taps[row_offset] * kernel->axes[1].taps[column_offset];
}

#endif
