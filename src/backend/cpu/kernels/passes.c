// The passes over a field. The kernels are symmetric, so the conjugate of the adjoint field
// travels backward through the same code that carries the light forward.
#include "backend/cpu/kernels/engine_state.h"

#include <omp.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

typedef struct {
    const CpuEngine *engine;
    Worker *worker;
    int axis;
    const GapFilter *before, *after; // the gap to finish and the one to begin
    const Source *source;
    const Stage *stage;
    const double *slopes;
    float complex *delivered;
    int arm;
    bool backward;
} Pass;

typedef void StripJob(const Pass *pass, int strip, Scratch *scratch);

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

static void run_pass(const Pass *pass, StripJob *job, int lines) {
    if (pass->engine->team == 1) {
        run_share(pass, job, strip_count(lines), 0, 1);
        return;
    }
#pragma omp parallel num_threads(pass->engine->team)
    run_share(pass, job, strip_count(lines), omp_get_thread_num(), omp_get_num_threads());
}

static Pass pass_at(Engine *base, int worker, int plane) {
    const CpuEngine *engine = (CpuEngine *)base;
    return (Pass){engine, &engine->workers[worker], .axis = plane_axis(engine, plane)};
}

static void gather_strip(const Pass *pass, int arm, int strip, ComplexVec *line) {
    const Field *field = &pass->worker->arms[arm];
    const int axis = pass->axis;
    const Gather gather = {
        field_point(field, axis, strip, 0),
        pass->engine->prefetches ? field_point(field, axis, strip + 1, 0) : nullptr,
        pass->worker->at_source ? pass->worker->source_offsets[axis] : pass->engine->offsets[axis]};
    KERNEL_NAME(line_gather)(&pass->engine->plans[axis], &gather, line);
}

// Leaves the line ready to close or to mask.
static void finish_gap(const Pass *pass, int arm, int strip, Scratch *scratch) {
    const FftPlan *plan = &pass->engine->plans[pass->axis];
    Filter filter = {plan, FILTER_SHARED, pass->before->lines[pass->axis], &scratch->prefetch};
    if (pass->engine->separable) {
        gather_strip(pass, arm, strip, scratch->line);
    } else {
        filter.spectrum =
            (const float *)field_point(&pass->worker->arms[arm], pass->axis, strip, 0);
        filter.kind = FILTER_FROM_SPECTRUM;
    }
    KERNEL_NAME(line_filter)(&filter, scratch->line);
}

static int points_in_flight(const Pass *pass) {
    return pass->engine->separable ? pass->engine->samples[pass->axis]
                                   : pass->engine->plans[pass->axis].length;
}

// Takes an opened line.
static void begin_gap(const Pass *pass, int arm, int strip, ComplexVec *line, Scratch *scratch) {
    const FftPlan *plan = &pass->engine->plans[pass->axis];
    const Filter filter = {plan, pass->engine->separable ? FILTER_SHARED : FILTER_TO_SPECTRUM,
                           pass->after->lines[pass->axis], &scratch->prefetch};
    KERNEL_NAME(line_filter)(&filter, line);
    if (pass->engine->separable)
        KERNEL_NAME(line_close)(plan, line);
    store_strip(&pass->worker->arms[arm], pass->axis, strip, points_in_flight(pass), line);
}

static Span span_of(const void *start, size_t bytes) {
    return start ? (Span){start, (const char *)start + bytes} : (Span){};
}

static void cross_strip(const Pass *pass, int strip, Scratch *scratch) {
    const FftPlan *plan = &pass->engine->plans[AXIS_ROWS];
    const Field *spectra = &pass->before->plane;
    const Filter filter = {plan, FILTER_PER_LANE,
                           (const float *)field_point(spectra, AXIS_ROWS, strip, 0),
                           &scratch->prefetch};
    scratch->prefetch = (Prefetch){{span_of(field_point(spectra, AXIS_ROWS, strip + 1, 0),
                                            plan->length * sizeof(ComplexVec))}};
    gather_strip(pass, pass->arm, strip, scratch->line);
    KERNEL_NAME(line_filter)(&filter, scratch->line);
    KERNEL_NAME(line_close)(plan, scratch->line);
    store_strip(&pass->worker->arms[pass->arm], AXIS_ROWS, strip, pass->engine->samples[AXIS_ROWS],
                scratch->line);
}

// The middle of a gap that is not separable.
static void cross_gap(Pass pass, int arm) {
    if (pass.engine->separable)
        return;
    pass.axis = AXIS_ROWS;
    pass.arm = arm;
    run_pass(&pass, cross_strip, pass.engine->plans[AXIS_COLUMNS].length);
}

static void enter_strip(const Pass *pass, int strip, Scratch *scratch) {
    const Source *source = pass->source;
    const int axis = pass->axis, lanes = MIN(LANES, source->size[!axis] - strip * LANES);
    const size_t width = (size_t)source->size[1];
    ComplexVec *distinct = scratch->branch;
    for (int i = 0; axis == AXIS_ROWS && i < source->size[0]; i++) {
        const float complex *values = source->values + i * width + strip * LANES;
        distinct[i] = load_pairs((const float *)values, (size_t)lanes);
        __builtin_prefetch(values + LANES);
        __builtin_prefetch(values + LANES * 3 / 2);
    }
    for (size_t first = 0; axis == AXIS_COLUMNS && first < width; first += LANES / 2) {
        Vec *square = (Vec *)(distinct + first);
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            square[lane] = lane < lanes
                               ? load_part((const float *)(source->values +
                                                           (strip * LANES + lane) * width + first),
                                           2 * (width - first))
                               : splat(0);
        }
        transpose(square);
    }
    distinct[source->size[axis]] = (ComplexVec){};
    const Gather gather = {distinct, nullptr, pass->worker->source_offsets[axis]};
    KERNEL_NAME(line_gather)(&pass->engine->plans[axis], &gather, scratch->line);
    begin_gap(pass, 0, strip, scratch->line, scratch);
}

void KERNEL_NAME(enter)(Engine *base, int worker, const Source *source, int) {
    Pass pass = pass_at(base, worker, -1);
    const CpuEngine *engine = pass.engine;
    const Field *field = pass.worker->arms;
    for (int axis = 0; axis < 2; axis++)
        for (int i = 0; i < engine->plans[axis].occupied; i++) {
            const int index = i < engine->samples[axis] ? source->index[axis][i] : -1;
            pass.worker->source_offsets[axis][engine->sample_order[axis][i]] =
                axis == pass.axis
                    ? (index < 0 ? source->size[axis] : index) * sizeof(ComplexVec)
                    : point_offset(field, axis, index < 0 ? field->dark[axis] : index);
        }
    pass.after = &engine->gaps[0];
    pass.source = source;
    run_pass(&pass, enter_strip, source->size[!pass.axis]);
    pass.worker->at_source = true;
}

// Branches that split one field share one saved copy, which the first of them writes.
static ComplexVec *saved_field(const Pass *pass, const Branch *branch) {
    const Branch *first = branch;
    while (first > pass->stage->branches &&
           (pass->backward ? first[-1].to == branch->to : first[-1].from == branch->from))
        first--;
    return pass->engine->path->trains && (pass->backward || first == branch)
               ? pass->worker->arrived[first->mask]
               : nullptr;
}

static MaskStrip mask_strip(const Pass *pass, const Branch *branch, int strip) {
    const Path *path = pass->engine->path;
    const int mask = branch->mask;
    ComplexVec *saved = saved_field(pass, branch);
    const size_t first = strip * mask_strip_size(pass->engine, pass->axis);
    return (MaskStrip){
        pass->engine->masks[mask] + first, saved ? saved + first * path->oversampling : nullptr,
        pass->backward ? pass->worker->gradients[mask] + first * gradient_parts(path) : nullptr,
        gradient_parts(path), path->oversampling};
}

static Prefetch mask_prefetch(const Pass *pass, const Branch *branch, int strip) {
    const MaskStrip part = mask_strip(pass, branch, strip);
    const size_t bytes = mask_strip_size(pass->engine, pass->axis) * sizeof(ComplexVec);
    return (Prefetch){{span_of(part.coefficients, bytes),
                       span_of(part.arrived, bytes * part.oversampling),
                       span_of(part.gradient, bytes / 2 * part.gradient_parts)}};
}

static void stage_strip(const Pass *pass, int strip, Scratch *scratch) {
    const FftPlan *plan = &pass->engine->plans[pass->axis];
    const Branch *first = pass->stage->branches, *end = first + pass->stage->branch_count;
    const int strips = strip_count(pass->engine->samples[!pass->axis]);
    for (const Branch *branch = first; branch < end; branch++) {
        const Branch *next = branch + 1 < end ? branch + 1 : nullptr;
        const bool adds = branch > first && branch[-1].to == branch->to;
        const bool sum_continues = next && next->to == branch->to;
        const bool line_needed_again = next && next->from == branch->from;
        ComplexVec *out = line_needed_again ? scratch->branch : scratch->line;
        if (sum_continues && !adds)
            out = scratch->sum;
        if (branch == first || branch[-1].from != branch->from)
            finish_gap(pass, branch->from, strip, scratch);
        const MaskStrip part = mask_strip(pass, branch, strip);
        KERNEL_NAME(line_mask)(plan, &part, scratch->line, out);
        if (adds) {
            for (int i = 0; i < plan->length; i++)
                scratch->sum[i] = complex_add(scratch->sum[i], out[i]);
            out = scratch->sum;
        }
        if (next || strip + 1 < strips)
            scratch->prefetch = mask_prefetch(pass, next ? next : first, strip + !next);
        if (!sum_continues && pass->after)
            begin_gap(pass, branch->to, strip, out, scratch);
    }
}

static void run_stage(const Pass *pass) {
    const Branch *branches = pass->stage->branches;
    for (int b = 0; b < pass->stage->branch_count; b++)
        if (b == 0 || branches[b].from != branches[b - 1].from)
            cross_gap(*pass, branches[b].from);
    run_pass(pass, stage_strip, pass->engine->samples[!pass->axis]);
    pass->worker->at_source = false;
}

void KERNEL_NAME(forward)(Engine *base, int worker, const Stage *stage) {
    Pass pass = pass_at(base, worker, stage->plane);
    pass.before = &pass.engine->gaps[stage->plane];
    pass.after = pass.before + 1;
    pass.stage = stage;
    run_stage(&pass);
}

void KERNEL_NAME(backward)(Engine *base, int worker, const Stage *stage) {
    Stage reversed = *stage;
    for (int b = 0; b < stage->branch_count; b++) {
        reversed.branches[b].from = stage->branches[b].to;
        reversed.branches[b].to = stage->branches[b].from;
    }
    Pass pass = pass_at(base, worker, stage->plane);
    pass.before = &pass.engine->gaps[stage->plane + 1];
    pass.after = stage->plane > 0 ? pass.before - 1 : nullptr; // nothing is learnt before plane 0
    pass.stage = &reversed;
    pass.backward = true;
    run_stage(&pass);
}

static bool window_touches(const Window *window, int strip) {
    return window->start[0] < (strip + 1) * LANES &&
           window->start[0] + window->size[0] > strip * LANES;
}

// One in the lanes of this strip that lie in the window, and zero elsewhere.
static Vec window_lanes(const Window *window, int strip) {
    const IntVec row = lane_numbers() + (strip * LANES - window->start[0]);
    return choose((row >= 0) & (row < window->size[0]), splat(1), splat(0));
}

// Leaves the arrived field in arm 0, untransposed, and only within the windows.
static void detect_strip(const Pass *pass, int strip, Scratch *scratch) {
    const Path *path = pass->engine->path;
    bool finished = false;
    for (const Window *window = path->windows; window < path->windows + path->window_count;
         window++) {
        if (!window_touches(window, strip))
            continue;
        if (!finished) {
            finish_gap(pass, 0, strip, scratch);
            KERNEL_NAME(line_close)(&pass->engine->plans[AXIS_COLUMNS], scratch->line);
        }
        finished = true;
        for (int i = window->start[1]; i < window->start[1] + window->size[1]; i++)
            *field_point(pass->worker->arms, AXIS_COLUMNS, strip, i) = scratch->line[i];
    }
}

static double window_power(const Field *field, const Window *window) {
    double power = 0;
    for (int strip = window->start[0] / LANES; window_touches(window, strip); strip++) {
        Vec sum = {};
        for (int i = window->start[1]; i < window->start[1] + window->size[1]; i++) {
            const ComplexVec value = *field_point(field, AXIS_COLUMNS, strip, i);
            sum += value.re * value.re + value.im * value.im;
        }
        sum = choose(window_lanes(window, strip) > 0, sum, splat(0));
        for (int lane = 0; lane < LANES; lane++)
            power += sum[lane];
    }
    return power;
}

static Pass last_pass(Engine *base, int worker) {
    const int last = ((CpuEngine *)base)->path->gap_count - 1;
    Pass pass = pass_at(base, worker, last);
    pass.before = &pass.engine->gaps[last];
    cross_gap(pass, 0);
    return pass;
}

void KERNEL_NAME(detect)(Engine *base, int worker, double *powers) {
    const Path *path = ((CpuEngine *)base)->path;
    const Pass pass = last_pass(base, worker);
    run_pass(&pass, detect_strip, pass.engine->samples[AXIS_ROWS]);
    pass.worker->at_source = false;
    for (int w = 0; w < path->window_count; w++)
        powers[w] = window_power(pass.worker->arms, &path->windows[w]);
}

// Copies what lies in the window of up to LANES / 2 neighbouring points, whose lanes are rows.
INLINE void copy_out(const ComplexVec *points, int strip, int column, const Window *window,
                     float complex *field) {
    Vec square[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) {
        square[i] = ((const Vec *)points)[i];
    }
    transpose(square);
    const int left = column - window->start[1], count = MIN(LANES / 2, window->size[1] - left);
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        const int row = strip * LANES + lane - window->start[0];
        if (row < 0 || row >= window->size[0])
            continue;
        store_part((float *)(field + (size_t)row * window->size[1] + left), square[lane],
                   2 * (size_t)count);
    }
}

void KERNEL_NAME(read_window)(Engine *base, int worker, int index, float complex *field) {
    const CpuEngine *engine = (CpuEngine *)base;
    const Window *window = &engine->path->windows[index];
    for (int strip = window->start[0] / LANES; window_touches(window, strip); strip++)
        for (int column = window->start[1]; column < window->start[1] + window->size[1];
             column += LANES / 2) {
            ComplexVec points[LANES / 2];
            for (int i = 0; i < LANES / 2; i++)
                points[i] =
                    *field_point(engine->workers[worker].arms, AXIS_COLUMNS, strip, column + i);
            copy_out(points, strip, column, window, field);
        }
}

static void deliver_strip(const Pass *pass, int strip, Scratch *scratch) {
    const Window *window = pass->engine->path->windows;
    // The rows are asked for while the transform runs, so that writing them does not stall.
    scratch->prefetch = (Prefetch){{span_of(
        pass->delivered + (size_t)strip * LANES * window->size[1],
        sizeof(float complex) * MIN(LANES, window->size[0] - strip * LANES) * window->size[1])}};
    finish_gap(pass, 0, strip, scratch);
    KERNEL_NAME(line_close)(&pass->engine->plans[AXIS_COLUMNS], scratch->line);
    for (int column = 0; column < window->size[1]; column += LANES / 2)
        copy_out(scratch->line + column, strip, column, window, pass->delivered);
}

void KERNEL_NAME(deliver)(Engine *base, int worker, float complex *field) {
    Pass pass = last_pass(base, worker);
    pass.delivered = field;
    run_pass(&pass, deliver_strip, pass.engine->samples[AXIS_ROWS]);
}

static void reflect_strip(const Pass *pass, int strip, Scratch *scratch) {
    const Path *path = pass->engine->path;
    const Field *field = pass->worker->arms;
    const FftPlan *plan = &pass->engine->plans[AXIS_COLUMNS];
    ComplexVec *line = scratch->line;
    bool lit = false;
    for (int w = 0; w < path->window_count; w++) {
        const Window *window = &path->windows[w];
        if (!window_touches(window, strip))
            continue;
        if (!lit)
            clear_points(line, 0, plan->length);
        lit = true;
        const Vec weight = window_lanes(window, strip) * (float)(2 * pass->slopes[w]);
        for (int i = window->start[1]; i < window->start[1] + window->size[1]; i++) {
            const ComplexVec value = *field_point(field, AXIS_COLUMNS, strip, i);
            line[i].re += weight * value.re;
            line[i].im -= weight * value.im;
        }
    }
    if (lit) {
        KERNEL_NAME(line_open)(plan, line);
        begin_gap(pass, 0, strip, line, scratch);
        return;
    }
    for (int first = 0; first < points_in_flight(pass); first += LANES)
        clear_points(field_point(field, AXIS_COLUMNS, strip, first), 0, LANES);
}

void KERNEL_NAME(reflect)(Engine *base, int worker, const double *slopes) {
    const int last = ((CpuEngine *)base)->path->gap_count - 1;
    Pass pass = pass_at(base, worker, last);
    pass.after = &pass.engine->gaps[last];
    pass.slopes = slopes;
    run_pass(&pass, reflect_strip, pass.engine->samples[AXIS_ROWS]);
}
