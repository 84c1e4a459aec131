// The taps go through the same FFT as the fields, so the spectra come out in its order.
// The taps are symmetric, so conjugating them conjugates the spectra, as the filter wants.
#include "backend/cpu/kernels/link_filter.h"

#include "backend/cpu/kernels/fft.h"

#include <omp.h>

static void transform_whole(const FftPlan *plan, ComplexVec *line) {
    Prefetch nothing = {};
    KERNEL_NAME(line_open)(plan, line);
    KERNEL_NAME(line_filter)(&(Filter){plan, FILTER_TO_SPECTRUM, nullptr, &nothing}, line);
}

static int cyclic_offset(const FftPlan *plan, int point, int reach) {
    return point < reach ? point : plan->length - point;
}

static bool set_spectrum(Context *context, const FftPlan *plan, const double complex *taps,
                         int reach, float *spectrum) {
    SCOPED_ARENA(scratch, context);
    ComplexVec *line = NEW(&scratch, ComplexVec, plan->length);
    TRY(line);
    for (int i = 0; i < plan->length; i++) {
        const int offset = cyclic_offset(plan, i, reach);
        const double complex tap = offset < reach ? taps[offset] / plan->length : 0;
        line[i] = (ComplexVec){splat((float)creal(tap)), splat((float)-cimag(tap))};
    }
    transform_whole(plan, line);
    for (size_t i = 0; i < (size_t)plan->length; i++) {
        spectrum[2 * i] = line[i].re[0];
        spectrum[2 * i + 1] = line[i].im[0];
    }
    return true;
}

static void transform_rows(const Kernel *kernel, const FftPlan *plans, int strip, ComplexVec *line,
                           const Field *plane) {
    const int rows = plans[AXIS_ROWS].length, columns = plans[AXIS_COLUMNS].length;
    const double scale = 1.0 / rows / columns;
    int offsets[LANES];
    for (int lane = 0; lane < LANES; lane++)
        offsets[lane] =
            cyclic_offset(&plans[0], MIN(strip * LANES + lane, rows - 1), kernel->shape.reach[0]);
    clear_points(line, 0, columns);
    for (int i = 0; i < MIN(kernel->shape.reach[1], columns); i++) {
        for (int lane = 0; lane < LANES; lane++) {
            const double complex tap = scale * kernel_tap(kernel, offsets[lane], i);
            line[i].re[lane] = (float)creal(tap);
            line[i].im[lane] = (float)-cimag(tap);
        }
        line[(columns - i) % columns] = line[i];
    }
    transform_whole(&plans[AXIS_COLUMNS], line);
    store_strip(plane, AXIS_COLUMNS, strip, columns, line);
}

static bool set_plane(Context *context, const Kernel *kernel, const FftPlan *plans,
                      const Field *plane) {
    SCOPED_ARENA(scratch, context);
    const int rows = plans[AXIS_ROWS].length, columns = plans[AXIS_COLUMNS].length;
    const int threads = MIN(context->threads, strip_count(rows));
    const size_t room = (size_t)columns + LANES;
    ComplexVec *lines = NEW(&scratch, ComplexVec, room * threads);
    TRY(lines);
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        for (int strip = 0; strip < strip_count(rows); strip++)
            transform_rows(kernel, plans, strip, lines + room * omp_get_thread_num(), plane);
#pragma omp for
        for (int strip = 0; strip < strip_count(columns); strip++)
            transform_whole(&plans[AXIS_ROWS], field_point(plane, AXIS_ROWS, strip, 0));
    }
    return true;
}

// It also undoes the factor of the first radix that closing and opening a line brings.
static void set_chirp(const FftPlan *plan, const double complex *values, int count,
                      ComplexVec *strip) {
    for (int i = 0; i < count; i++) {
        const double complex value = values[i] / plan->radix[0];
        strip[fft_visit_order(plan, 1, i)] =
            (ComplexVec){splat((float)creal(value)), splat((float)cimag(value))};
    }
}

static void set_matrices(const double complex *values, size_t outputs, size_t inputs,
                         float *const matrices[2]) {
    for (size_t j = 0; j < outputs; j++)
        for (size_t i = 0; i < inputs; i++) {
            float *own = matrices[0] + 2 * (j * inputs + i),
                  *turned = matrices[1] + 2 * (i * outputs + j);
            own[0] = turned[0] = (float)creal(values[j * inputs + i]);
            own[1] = turned[1] = (float)cimag(values[j * inputs + i]);
        }
}

bool KERNEL_NAME(link_filter_create)(Arena *arena, const KernelShape *shape, const FftPlan plans[2],
                                     LinkFilter *filter) {
    *filter = (LinkFilter){.shape = *shape};
    if (shape->form == KERNEL_PLANE)
        return field_create(arena, plans[AXIS_ROWS].length, plans[AXIS_COLUMNS].length, AXIS_ROWS,
                            &filter->plane);
    for (int axis = 0; axis < 2; axis++) {
        AxisFilter *own = &filter->axes[axis];
        const size_t room = 2 * ((size_t)shape->inputs[axis] + MATRIX_ROWS_AT_ONCE) *
                            ((size_t)shape->outputs[axis] + MATRIX_ROWS_AT_ONCE);
        if (shape->form == KERNEL_CONVOLUTION || shape->form == KERNEL_CHIRPED)
            TRY(own->spectrum = NEW(arena, float, 2 * (size_t)plans[axis].length));
        for (int i = 0; i < 2 && shape->form == KERNEL_CHIRPED; i++)
            TRY(own->chirps[i] = NEW(arena, ComplexVec, plans[axis].occupied));
        for (int i = 0; i < 2 && shape->form == KERNEL_MATRIX; i++)
            TRY(own->matrices[i] = NEW(arena, float, room));
    }
    return true;
}

bool KERNEL_NAME(link_filter_set)(Context *context, const Kernel *kernel, const FftPlan plans[2],
                                  const LinkFilter *filter) {
    const KernelShape *shape = &kernel->shape;
    if (kernel->plane)
        return set_plane(context, kernel, plans, &filter->plane);
    for (int axis = 0; axis < 2; axis++) {
        const AxisKernel *from = &kernel->axes[axis];
        const AxisFilter *to = &filter->axes[axis];
        if (from->taps)
            TRY(set_spectrum(context, &plans[axis], from->taps, shape->reach[axis], to->spectrum));
        if (from->before) {
            set_chirp(&plans[axis], from->before, shape->inputs[axis], to->chirps[0]);
            set_chirp(&plans[axis], from->after, shape->outputs[axis], to->chirps[1]);
        }
        if (from->matrix)
            set_matrices(from->matrix, shape->outputs[axis], shape->inputs[axis], to->matrices);
    }
    return true;
}
