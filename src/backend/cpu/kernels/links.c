// Carrying strips along links. The conjugate of the adjoint field travels backward by each kernel's
// transpose, so it goes through the same code that carries the light forward.
#include "backend/cpu/kernels/engine_state.h"

#include <omp.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

static void run_share(const Pass *pass, StripJob *job, int strips, int member, int members) {
#ifdef __x86_64__
    // Well-classified samples have gradients small enough to be denormal, which is slow.
    const unsigned saved_mode = _mm_getcsr(), flush_denormals = 0x8040;
    _mm_setcsr(saved_mode | flush_denormals);
#endif
    const int end = (int)share_start(strips, member + 1, members);
    for (int strip = (int)share_start(strips, member, members); strip < end; strip++)
        job(pass, strip, &pass->worker->scratch[member]);
#ifdef __x86_64__
    _mm_setcsr(saved_mode);
#endif
}

void KERNEL_NAME(run_pass)(const Pass *pass, StripJob *job, int lines) {
    if (pass->engine->sharers == 1) {
        run_share(pass, job, strip_count(lines), 0, 1);
        return;
    }
#pragma omp parallel num_threads(pass->engine->sharers)
    run_share(pass, job, strip_count(lines), omp_get_thread_num(), omp_get_num_threads());
}

static const LinkFilter *filter_of(const Pass *pass, int layer, int link) {
    return &pass->engine->filters[circuit_kernel(pass->engine->base.circuit, layer, link)];
}

// Where a middle pass takes the rows axis, a separable link takes the columns at its far end alone.
static KernelForm form_at(const Pass *pass, const LinkFilter *filter, bool departs) {
    const bool near_end = departs != pass->backward && pass->axis == AXIS_COLUMNS;
    return near_end && !pass->engine->separable && filter->shape.form != KERNEL_PLANE
               ? KERNEL_IDENTITY
               : filter->shape.form;
}

static void scale_points(ComplexVec *line, int count, float factor) {
    for (int i = 0; i < count; i++)
        line[i] = (ComplexVec){line[i].re * factor, line[i].im * factor};
}

static void convolve(const Pass *pass, const LinkFilter *filter, ComplexVec *line,
                     Scratch *scratch) {
    const Filter spectrum = {.plan = &pass->engine->plans[pass->axis],
                             .kind = FILTER_SHARED,
                             .spectrum = filter->axes[pass->axis].spectrum,
                             .prefetch = &scratch->prefetch};
    KERNEL_NAME(line_filter)(&spectrum, line);
}

static void chirp(const Pass *pass, const LinkFilter *filter, bool after, ComplexVec *line) {
    const ScreenStrip strip = {
        .coefficients = filter->axes[pass->axis].chirps[after != pass->backward], .grain = 1};
    KERNEL_NAME(line_screen)(&pass->engine->plans[pass->axis], &strip, line, line);
}

static void mirror(const FftPlan *plan, int count, ComplexVec *line) {
    KERNEL_NAME(line_close)(plan, line);
    for (int low = 0, high = count - 1; low < high; low++, high--) {
        const ComplexVec point = line[low];
        line[low] = line[high];
        line[high] = point;
    }
    scale_points(line, count, 1.0F / (float)plan->radix[0]);
    clear_points(line, count, plan->length);
    KERNEL_NAME(line_open)(plan, line);
}

// From opened to ready to close.
static void filter_line(const Pass *pass, const LinkFilter *filter, KernelForm form,
                        ComplexVec *line, Scratch *scratch) {
    const FftPlan *plan = &pass->engine->plans[pass->axis];
    if (form == KERNEL_IDENTITY) {
        scale_points(line, plan->length, 1.0F / (float)plan->radix[0]);
    } else if (form == KERNEL_CONVOLUTION) {
        convolve(pass, filter, line, scratch);
    } else {
        chirp(pass, filter, false, line);
        convolve(pass, filter, line, scratch);
        chirp(pass, filter, true, line);
        if (filter->shape.mirrored)
            mirror(plan, pass->engine->samples[pass->axis], line);
    }
}

typedef struct {
    int first, end;
} Range;

static int matrix_inputs(const Pass *pass, const LinkFilter *filter) {
    return (pass->backward ? filter->shape.outputs : filter->shape.inputs)[pass->axis];
}

static int matrix_outputs(const Pass *pass, const LinkFilter *filter) {
    return (pass->backward ? filter->shape.inputs : filter->shape.outputs)[pass->axis];
}

// Zeroes what follows the matrix's last output, up to `cleared`.
static void multiply(const Pass *pass, const LinkFilter *filter, float scale, const ComplexVec *in,
                     Range inputs, ComplexVec *out, Range outputs, int cleared) {
    const size_t width = 2 * (size_t)matrix_inputs(pass, filter);
    const float *matrix = filter->axes[pass->axis].matrices[pass->backward];
    inputs.end = MIN(inputs.end, matrix_inputs(pass, filter));
    outputs.end = MIN(outputs.end, matrix_outputs(pass, filter));
    for (int j = outputs.first; j < outputs.end; j += MATRIX_ROWS_AT_ONCE) {
        ComplexVec sums[MATRIX_ROWS_AT_ONCE] = {};
        for (int i = inputs.first; i < inputs.end; i++) {
            const ComplexVec point = in[i];
            UNROLLED for (int k = 0; k < MATRIX_ROWS_AT_ONCE; k++) {
                const ComplexVec entry = splat_pair(matrix + (j + k) * width + 2 * (size_t)i);
                sums[k].re =
                    minus_product(plus_product(sums[k].re, entry.re, point.re), entry.im, point.im);
                sums[k].im =
                    plus_product(plus_product(sums[k].im, entry.re, point.im), entry.im, point.re);
            }
        }
        UNROLLED for (int k = 0; k < MATRIX_ROWS_AT_ONCE; k++) {
            out[j + k] = (ComplexVec){sums[k].re * scale, sums[k].im * scale};
        }
    }
    clear_points(out, matrix_outputs(pass, filter), cleared);
}

static bool reads_source(const Pass *pass) {
    return pass->worker->at_source && pass->axis != plane_axis(pass->engine, -1);
}

static void gather_strip(const Pass *pass, int link, int strip, ComplexVec *line) {
    const Field *field = &pass->worker->links[link];
    const int axis = pass->axis;
    const Gather gather = {
        .source = field_point(field, axis, strip, 0),
        .next_source = pass->engine->prefetches ? field_point(field, axis, strip + 1, 0) : nullptr,
        .offsets =
            reads_source(pass) ? pass->worker->source_offsets[axis] : pass->engine->offsets[axis]};
    KERNEL_NAME(line_gather)(&pass->engine->plans[axis], &gather, line);
}

static void multiply_strip(const Pass *pass, int link, int strip, float scale, ComplexVec *line,
                           Range outputs, int cleared, Scratch *scratch) {
    const LinkFilter *filter = filter_of(pass, arriving_layer(pass), link);
    const Field *field = &pass->worker->links[link];
    const int axis = pass->axis, count = matrix_inputs(pass, filter);
    const char *start = (const char *)field_point(field, axis, strip, 0);
    for (int i = 0; i < count; i++) {
        const size_t offset =
            reads_source(pass)
                ? pass->worker->source_offsets[axis][pass->engine->sample_order[axis][i]]
                : point_offset(field, axis, i);
        scratch->spare[i] = *(const ComplexVec *)(start + offset);
    }
    multiply(pass, filter, scale, scratch->spare, (Range){0, count}, line, outputs, cleared);
}

void KERNEL_NAME(arrive)(const Pass *pass, int link, int strip, ComplexVec *line,
                         Scratch *scratch) {
    const LinkFilter *filter = filter_of(pass, arriving_layer(pass), link);
    const FftPlan *plan = &pass->engine->plans[pass->axis];
    const KernelForm form = form_at(pass, filter, false);
    if (form == KERNEL_PLANE) {
        const Filter inverse = {.plan = plan,
                                .kind = FILTER_FROM_SPECTRUM,
                                .spectrum = (const float *)field_point(&pass->worker->links[link],
                                                                       pass->axis, strip, 0),
                                .prefetch = &scratch->prefetch};
        KERNEL_NAME(line_filter)(&inverse, line);
    } else if (form == KERNEL_MATRIX) {
        multiply_strip(pass, link, strip, 1.0F / (float)plan->radix[0], line,
                       (Range){0, plan->length}, plan->length, scratch);
        KERNEL_NAME(line_open)(plan, line);
    } else {
        gather_strip(pass, link, strip, line);
        filter_line(pass, filter, form, line, scratch);
    }
}

void KERNEL_NAME(arrive_plain)(const Pass *pass, int link, int strip, int first, int end,
                               ComplexVec *line, Scratch *scratch) {
    if (form_at(pass, filter_of(pass, arriving_layer(pass), link), false) == KERNEL_MATRIX) {
        multiply_strip(pass, link, strip, 1, line, (Range){first, end}, end + LANES, scratch);
        return;
    }
    KERNEL_NAME(arrive)(pass, link, strip, line, scratch);
    KERNEL_NAME(line_close)(&pass->engine->plans[pass->axis], line);
}

// How many points a link leaves along the pass's axis.
static int points_left(const Pass *pass, const LinkFilter *filter, KernelForm form) {
    if (form == KERNEL_PLANE && pass->axis == AXIS_COLUMNS)
        return pass->engine->plans[AXIS_COLUMNS].length;
    return form == KERNEL_MATRIX && !pass->backward ? filter->shape.outputs[pass->axis]
                                                    : pass->engine->samples[pass->axis];
}

static void depart_by_matrix(const Pass *pass, int link, int strip, float scale, Range lit,
                             const ComplexVec *line, Scratch *scratch) {
    const LinkFilter *filter = filter_of(pass, departing_layer(pass), link);
    const int count = points_left(pass, filter, KERNEL_MATRIX);
    multiply(pass, filter, scale, line, lit, scratch->spare, (Range){0, count}, count + LANES);
    store_strip(&pass->worker->links[link], pass->axis, strip, count, scratch->spare);
}

void KERNEL_NAME(depart)(const Pass *pass, int link, int strip, ComplexVec *line,
                         Scratch *scratch) {
    const LinkFilter *filter = filter_of(pass, departing_layer(pass), link);
    const FftPlan *plan = &pass->engine->plans[pass->axis];
    const KernelForm form = form_at(pass, filter, true);
    if (form == KERNEL_MATRIX) {
        KERNEL_NAME(line_close)(plan, line);
        depart_by_matrix(pass, link, strip, 1.0F / (float)plan->radix[0], (Range){0, plan->length},
                         line, scratch);
        return;
    }
    if (form == KERNEL_PLANE) {
        const Filter forward = {
            .plan = plan, .kind = FILTER_TO_SPECTRUM, .prefetch = &scratch->prefetch};
        KERNEL_NAME(line_filter)(&forward, line);
    } else {
        filter_line(pass, filter, form, line, scratch);
        KERNEL_NAME(line_close)(plan, line);
    }
    store_strip(&pass->worker->links[link], pass->axis, strip, points_left(pass, filter, form),
                line);
}

void KERNEL_NAME(depart_plain)(const Pass *pass, int link, int strip, int first, int end,
                               ComplexVec *line, Scratch *scratch) {
    const LinkFilter *filter = filter_of(pass, departing_layer(pass), link);
    const FftPlan *plan = &pass->engine->plans[pass->axis];
    const KernelForm form = form_at(pass, filter, true);
    if (first >= end) {
        for (int point = 0; point < points_left(pass, filter, form); point += LANES)
            clear_points(field_point(&pass->worker->links[link], pass->axis, strip, point), 0,
                         LANES);
    } else if (form == KERNEL_MATRIX) {
        depart_by_matrix(pass, link, strip, 1, (Range){first, end}, line, scratch);
    } else {
        clear_points(line, 0, first);
        clear_points(line, end, plan->length);
        KERNEL_NAME(line_open)(plan, line);
        KERNEL_NAME(depart)(pass, link, strip, line, scratch);
    }
}

static void cross_strip(const Pass *pass, int strip, Scratch *scratch) {
    const int link = *(const int *)pass->job;
    const LinkFilter *filter = filter_of(pass, arriving_layer(pass), link);
    const FftPlan *plan = &pass->engine->plans[AXIS_ROWS];
    const int count = points_left(pass, filter, filter->shape.form);
    ComplexVec *line = scratch->lines[0];
    if (filter->shape.form == KERNEL_PLANE) {
        const Filter spectrum = {
            .plan = plan,
            .kind = FILTER_PER_LANE,
            .spectrum = (const float *)field_point(&filter->plane, AXIS_ROWS, strip, 0),
            .prefetch = &scratch->prefetch};
        scratch->prefetch =
            (Prefetch){{span_of(field_point(&filter->plane, AXIS_ROWS, strip + 1, 0),
                                plan->length * sizeof(ComplexVec))}};
        gather_strip(pass, link, strip, line);
        KERNEL_NAME(line_filter)(&spectrum, line);
        KERNEL_NAME(line_close)(plan, line);
    } else {
        KERNEL_NAME(arrive_plain)(pass, link, strip, 0, count, line, scratch);
    }
    store_strip(&pass->worker->links[link], AXIS_ROWS, strip, count, line);
}

void KERNEL_NAME(cross_links)(const Pass *pass) {
    const CpuEngine *engine = pass->engine;
    if (engine->separable)
        return;
    const LinkSet links = circuit_links(engine->base.circuit, pass->route, arriving_layer(pass));
    for (int link = 0; link < engine->base.circuit->width; link++) {
        if (!link_in(links, link))
            continue;
        Pass middle = *pass;
        middle.axis = AXIS_ROWS;
        middle.job = &link;
        const bool spectra =
            filter_of(pass, arriving_layer(pass), link)->shape.form == KERNEL_PLANE;
        KERNEL_NAME(run_pass)(&middle, cross_strip,
                              spectra ? engine->plans[AXIS_COLUMNS].length
                                      : engine->samples[AXIS_COLUMNS]);
    }
}
