#include "optics/kernel.h"

#include <stdlib.h>

// Of the plane, the matrix or the taps.
static size_t value_count(const KernelShape *shape, int axis) {
    switch (shape->form) {
    case KERNEL_IDENTITY:
        return 0;
    case KERNEL_PLANE:
        return axis == 0 ? (size_t)shape->reach[0] * shape->reach[1] : 0;
    case KERNEL_MATRIX:
        return (size_t)shape->outputs[axis] * shape->inputs[axis];
    default:
        return (size_t)shape->reach[axis];
    }
}

static double complex *values_of(const Kernel *kernel, int axis) {
    if (kernel->plane)
        return kernel->plane;
    return kernel->axes[axis].matrix ? kernel->axes[axis].matrix : kernel->axes[axis].taps;
}

bool kernel_allocate(Arena *arena, const KernelShape *shape, Kernel *kernel) {
    *kernel = (Kernel){.shape = *shape};
    if (shape->form == KERNEL_PLANE)
        return (kernel->plane = NEW(arena, double complex, value_count(shape, 0)));
    for (int axis = 0; axis < 2 && shape->form != KERNEL_IDENTITY; axis++) {
        AxisKernel *own = &kernel->axes[axis];
        double complex **values = shape->form == KERNEL_MATRIX ? &own->matrix : &own->taps;
        TRY(*values = NEW(arena, double complex, value_count(shape, axis)));
        if (shape->form == KERNEL_CHIRPED) {
            TRY(own->before = NEW(arena, double complex, shape->inputs[axis]));
            TRY(own->after = NEW(arena, double complex, shape->outputs[axis]));
        }
    }
    return true;
}

double kernel_bytes(const KernelShape *shape) {
    return sizeof(double complex) * (double)(value_count(shape, 0) + value_count(shape, 1));
}

void kernel_scale(Kernel *kernel, double complex gain) {
    double complex *values = values_of(kernel, 0);
    for (size_t i = 0; i < value_count(&kernel->shape, 0); i++)
        values[i] *= gain;
}

double complex kernel_entry(const Kernel *kernel, int axis, int output, int input) {
    const KernelShape *shape = &kernel->shape;
    const AxisKernel *own = &kernel->axes[axis];
    if (shape->form == KERNEL_IDENTITY)
        return output == input;
    if (shape->form == KERNEL_MATRIX)
        return own->matrix[(size_t)output * shape->inputs[axis] + input];
    const int offset = abs((shape->mirrored ? shape->outputs[axis] - 1 - output : output) - input);
    const double complex tap = offset < shape->reach[axis] ? own->taps[offset] : 0;
    return own->before ? own->after[output] * tap * own->before[input] : tap;
}

KernelShape kernel_derivative_shape(const KernelShape *shape) {
    KernelShape derivative = *shape;
    if (shape->form == KERNEL_CHIRPED) {
        derivative.form = KERNEL_MATRIX;
        derivative.mirrored = false;
    }
    return derivative;
}

bool kernel_derivative(Arena *arena, const Kernel *below, const Kernel *above, double step,
                       int term, Kernel *derivative) {
    const KernelShape shape = kernel_derivative_shape(&below->shape);
    TRY(kernel_allocate(arena, &shape, derivative));
    for (int axis = 0; axis < 2; axis++) {
        double complex *values = values_of(derivative, axis);
        const size_t inputs = (size_t)shape.inputs[axis];
        for (size_t i = 0; i < value_count(&shape, axis); i++) {
            const bool dense = shape.form == KERNEL_MATRIX;
            const double complex low = dense ? kernel_entry(below, axis, i / inputs, i % inputs)
                                             : values_of(below, axis)[i];
            const double complex high = dense ? kernel_entry(above, axis, i / inputs, i % inputs)
                                              : values_of(above, axis)[i];
            values[i] = axis == term ? (high - low) / (2 * step) : (high + low) / 2;
        }
    }
    return true;
}
