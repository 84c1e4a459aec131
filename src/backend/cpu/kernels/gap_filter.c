// The taps go through the same FFT as the fields, so the spectra come out in its order.
// The taps are symmetric, so conjugating them conjugates the spectra, as the filter wants.
#include "backend/cpu/kernels/gap_filter.h"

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

static const float *line_spectrum(Arena *arena, const FftPlan *plan, const double complex *taps,
                                  int reach) {
    SCOPED_ARENA(scratch, arena->context);
    ComplexVec *line = NEW(&scratch, ComplexVec, plan->length);
    float *spectrum = NEW(arena, float, 2 * (size_t)plan->length);
    TRY(line && spectrum);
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
    return spectrum;
}

static void transform_rows(const Kernel *kernel, const FftPlan *plans, int strip, ComplexVec *line,
                           const Field *plane) {
    const int rows = plans[AXIS_ROWS].length, columns = plans[AXIS_COLUMNS].length;
    const double scale = 1.0 / rows / columns;
    int offsets[LANES];
    for (int lane = 0; lane < LANES; lane++)
        offsets[lane] =
            cyclic_offset(&plans[0], MIN(strip * LANES + lane, rows - 1), kernel->reach[0]);
    clear_points(line, 0, columns);
    for (int i = 0; i < MIN(kernel->reach[1], columns); i++) {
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

static bool plane_spectrum(Arena *arena, const Kernel *kernel, const FftPlan *plans, Field *plane) {
    SCOPED_ARENA(scratch, arena->context);
    const int rows = plans[AXIS_ROWS].length, columns = plans[AXIS_COLUMNS].length;
    const int threads = MIN(arena->context->threads, strip_count(rows));
    const size_t room = (size_t)columns + LANES;
    ComplexVec *lines = NEW(&scratch, ComplexVec, room * threads);
    TRY(lines && field_create(arena, rows, columns, AXIS_ROWS, plane));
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

bool KERNEL_NAME(gap_filter_create)(Arena *arena, const Kernel *kernel, const FftPlan plans[2],
                                    GapFilter *filter) {
    if (kernel->plane)
        return plane_spectrum(arena, kernel, plans, &filter->plane);
    for (int axis = 0; axis < 2; axis++)
        TRY(filter->lines[axis] =
                line_spectrum(arena, &plans[axis], kernel->line[axis], kernel->reach[axis]));
    return true;
}
