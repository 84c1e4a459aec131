// Set-up of the CPU engine, and the conversions between row-major masks and its strips.
#include "backend/cpu/kernel_set.h"
#include "backend/cpu/kernels/engine_state.h"

static const double CACHED_FIELD_BYTES = 6e5;
// Above this size threads do better to share one sample, and with it one copy
// of the saved fields.
static const double LARGE_FIELD_BYTES = 4e6;

// A square of pixels, for the pixel strip `strip`, from pixel `first` along the line.
typedef struct {
    int axis, strip, first;
    int start[2], size[2];
} Square;

static Square square_at(const CpuEngine *engine, int axis, int strip, int first) {
    Square square = {.axis = axis, .strip = strip, .first = first};
    square.start[axis] = first;
    square.start[!axis] = strip * LANES;
    for (int a = 0; a < 2; a++)
        square.size[a] = MIN(LANES, engine->path->pixels[a] - square.start[a]);
    return square;
}

// A pixel strip covers `oversampling` sample strips, less any that lie past the edge.
static int sample_strips(const CpuEngine *engine, const Square *square) {
    return strip_count(square->size[!square->axis] * engine->path->oversampling);
}

// Where pixel `i` along the square lies, in the `k`th of its sample strips.
static size_t mask_entry(const CpuEngine *engine, const Square *square, int k, int i) {
    return (size_t)(square->strip * engine->path->oversampling + k) *
               mask_strip_size(engine, square->axis) +
           engine->pixel_order[square->axis][square->first + i];
}

static size_t entries_a_mask(const CpuEngine *engine) {
    size_t entries = 0;
    for (int axis = 0; axis < 2; axis++)
        entries = MAX(entries, strip_count(engine->samples[!axis]) * mask_strip_size(engine, axis));
    return entries;
}

static void set_square(const CpuEngine *engine, const Square *square, const float *values,
                       Vec *mask_part) {
    const int *pixels = engine->path->pixels, factor = engine->path->oversampling;
    const float *corner = values + (size_t)square->start[0] * pixels[1] + square->start[1];
    Vec rows[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) {
        rows[i] = i < square->size[0] ? load_part(corner + (size_t)i * pixels[1], square->size[1])
                                      : splat(0);
    }
    if (square->axis == AXIS_COLUMNS)
        transpose(rows);
    for (int k = 0; k < sample_strips(engine, square); k++)
        for (int i = 0; i < square->size[square->axis]; i++) {
            Vec *target = mask_part + 2 * mask_entry(engine, square, k, i);
            if (factor == 1)
                *target = rows[i];
            else
                for (int lane = 0; lane < LANES; lane++)
                    (*target)[lane] = rows[i][(k * LANES + lane) / factor];
        }
}

static void set_mask(Engine *base, int mask, const float *re, const float *im) {
    const CpuEngine *engine = (CpuEngine *)base;
    const int axis = plane_axis(engine, engine->path->mask_planes[mask]);
    for (int strip = 0; strip < strip_count(engine->path->pixels[!axis]); strip++)
        for (int first = 0; first < engine->path->pixels[axis]; first += LANES) {
            const Square square = square_at(engine, axis, strip, first);
            set_square(engine, &square, re, (Vec *)engine->masks[mask]);
            set_square(engine, &square, im, (Vec *)engine->masks[mask] + 1);
        }
}

static void collect_square(const CpuEngine *engine, const Square *square, int mask, int part,
                           float *gradient) {
    const int *pixels = engine->path->pixels, factor = engine->path->oversampling;
    Vec rows[LANES] = {0};
    for (int k = 0; k < sample_strips(engine, square); k++)
        for (int i = 0; i < square->size[square->axis]; i++) {
            Vec *source = engine->workers->gradients[mask] + part +
                          gradient_parts(engine->path) * mask_entry(engine, square, k, i);
            if (factor == 1)
                rows[i] += *source;
            else
                for (int lane = 0; lane < LANES; lane++)
                    rows[i][(k * LANES + lane) / factor] += (*source)[lane];
            *source = splat(0);
        }
    if (square->axis == AXIS_COLUMNS)
        transpose(rows);
    float *corner = gradient + (size_t)square->start[0] * pixels[1] + square->start[1];
    for (int i = 0; i < square->size[0]; i++)
        store_part(corner + (size_t)i * pixels[1], rows[i], square->size[1]);
}

// Into the first worker's. All masks lie in one block.
static void add_up(Engine *base, int worker) {
    const CpuEngine *engine = (CpuEngine *)base;
    const size_t count = entries_a_mask(engine) * gradient_parts(engine->path) *
                         engine->path->mask_count,
                 end = share_start(count, worker + 1, base->workers);
    Vec *sums = engine->workers->gradients[0];
    for (int other = 1; other < base->workers; other++) {
        Vec *own = engine->workers[other].gradients[0];
        for (size_t i = share_start(count, worker, base->workers); i < end; i++) {
            sums[i] += own[i];
            own[i] = splat(0);
        }
    }
}

static void collect(Engine *base, int mask, int part, float *gradient) {
    const CpuEngine *engine = (CpuEngine *)base;
    const int axis = plane_axis(engine, engine->path->mask_planes[mask]);
    for (int strip = 0; strip < strip_count(engine->path->pixels[!axis]); strip++)
        for (int first = 0; first < engine->path->pixels[axis]; first += LANES) {
            const Square square = square_at(engine, axis, strip, first);
            collect_square(engine, &square, mask, part, gradient);
        }
}

static const EngineOps OPS = {
    set_mask,
    KERNEL_NAME(enter),
    KERNEL_NAME(forward),
    KERNEL_NAME(detect),
    KERNEL_NAME(read_window),
    KERNEL_NAME(deliver),
    KERNEL_NAME(reflect),
    KERNEL_NAME(backward),
    add_up,
    collect,
    NULL,
};

static int worker_count(const Context *context, const Path *path) {
    const double rows = path->pixels[0] * path->oversampling;
    const double columns = path->pixels[1] * path->oversampling;
    const int strips = strip_count((int)MIN(rows, columns));
    const bool large = 8 * rows * columns > LARGE_FIELD_BYTES && strips >= 4 * context->threads;
    return large || path->samples_at_once == 1 ? 1 : MIN(context->threads, path->samples_at_once);
}

double KERNEL_NAME(cpu_engine_bytes)(const Context *context, const Path *path, bool separable) {
    const double factor = path->oversampling, padded = separable ? 1 : 2.2;
    const double rows = path->pixels[0] * factor + LANES,
                 columns = path->pixels[1] * factor + LANES;
    const double field = 8 * rows * columns, masks = field / factor * path->mask_count;
    const double each_worker = field * padded * path->arm_count +
                               path->trains * masks * (factor + 0.5 * gradient_parts(path));
    const double kernels = separable ? 0 : field * (square(padded) + 2) * path->gap_count;
    const double lines = 3 * 2.2 * MAX(rows, columns) * sizeof(ComplexVec) * context->threads;
    return masks + each_worker * worker_count(context, path) + kernels + lines;
}

// One block for all masks, so that it is large enough for huge pages.
static void *allocate_per_mask(Arena *arena, const CpuEngine *engine, size_t entry_size) {
    const size_t each = entries_a_mask(engine);
    const int count = engine->path->mask_count;
    void **parts = NEW(arena, void *, count);
    char *block = arena_allocate(arena, count, each * entry_size);
    TRY(parts && block);
    for (int mask = 0; mask < count; mask++)
        parts[mask] = block + mask * each * entry_size;
    return parts;
}

static bool create_worker(Arena *arena, const CpuEngine *engine, Worker *worker) {
    const Path *path = engine->path;
    const FftPlan *plans = engine->plans;
    const int columns = engine->separable ? engine->samples[1] : plans[1].length;
    for (int arm = 0; arm < path->arm_count; arm++)
        TRY(field_create(arena, engine->samples[0], columns, AXIS_COLUMNS, &worker->arms[arm]));
    for (int axis = 0; axis < 2; axis++)
        TRY(worker->source_offsets[axis] = NEW(arena, size_t, plans[axis].occupied));
    TRY(worker->scratch = NEW(arena, Scratch, engine->team));
    const size_t longest = (size_t)MAX(plans[0].length, plans[1].length) + LANES;
    for (Scratch *scratch = worker->scratch; scratch < worker->scratch + engine->team; scratch++) {
        TRY(scratch->line = NEW(arena, ComplexVec, 3 * longest));
        scratch->branch = scratch->line + longest;
        scratch->sum = scratch->branch + longest;
    }
    if (!path->trains)
        return true;
    worker->arrived = allocate_per_mask(arena, engine, sizeof(ComplexVec) * path->oversampling);
    worker->gradients = allocate_per_mask(arena, engine, sizeof(Vec) * gradient_parts(path));
    return worker->arrived && worker->gradients;
}

// One plan serves all gaps, since the end of one transform is fused with the start of the next.
static bool plan_axis(Arena *arena, CpuEngine *engine, int axis) {
    const Path *path = engine->path;
    FftNeed need = {engine->samples[axis], 1, path->gaps[0]->periodic, path->oversampling,
                    VECTOR_REGISTERS};
    for (int gap = 0; gap < path->gap_count; gap++)
        need.reach = MAX(need.reach, path->gaps[gap]->reach[axis]);
    FftPlan *plan = &engine->plans[axis];
    TRY(fft_plan_create(arena, need, plan));
    TRY(engine->sample_order[axis] = NEW(arena, int, plan->occupied));
    TRY(engine->pixel_order[axis] = NEW(arena, int, path->pixels[axis]));
    for (int i = 0; i < plan->occupied; i++)
        engine->sample_order[axis][i] = fft_visit_order(plan, 1, i);
    for (int i = 0; i < path->pixels[axis]; i++)
        engine->pixel_order[axis][i] = fft_visit_order(plan, path->oversampling, i);
    return true;
}

static bool list_offsets(Arena *arena, CpuEngine *engine, int axis) {
    const Field *field = engine->workers[0].arms;
    TRY(engine->offsets[axis] = NEW(arena, size_t, engine->plans[axis].occupied));
    for (int i = 0; i < engine->plans[axis].occupied; i++)
        engine->offsets[axis][engine->sample_order[axis][i]] =
            point_offset(field, axis, i < engine->samples[axis] ? i : field->dark[axis]);
    return true;
}

Engine *KERNEL_NAME(cpu_engine_create)(Arena *arena, const Path *path) {
    CpuEngine *engine = NEW(arena, CpuEngine, 1);
    TRY(engine);
    const int workers = worker_count(arena->context, path);
    *engine = (CpuEngine){
        .base = {&OPS, workers, 1},
        .path = path,
        .samples = {path->pixels[0] * path->oversampling, path->pixels[1] * path->oversampling},
        .separable = !path->gaps[0]->plane,

    };
    engine->prefetches = 8.0 * engine->samples[0] * engine->samples[1] > CACHED_FIELD_BYTES;
    // Passing a cached field between cores costs more than a second core saves.
    engine->team = workers == 1 && engine->prefetches ? arena->context->threads : 1;
    TRY(plan_axis(arena, engine, 0) && plan_axis(arena, engine, 1));
    TRY(engine->gaps = NEW(arena, GapFilter, path->gap_count));
    for (int gap = 0; gap < path->gap_count; gap++) {
        int same = 0;
        while (path->gaps[same] != path->gaps[gap])
            same++;
        if (same < gap)
            engine->gaps[gap] = engine->gaps[same];
        else
            TRY(KERNEL_NAME(gap_filter_create)(arena, path->gaps[gap], engine->plans,
                                               &engine->gaps[gap]));
    }
    TRY(engine->masks = allocate_per_mask(arena, engine, sizeof(ComplexVec)));
    TRY(engine->workers = NEW(arena, Worker, workers));
    for (int w = 0; w < workers; w++)
        TRY(create_worker(arena, engine, &engine->workers[w]));
    TRY(list_offsets(arena, engine, 0) && list_offsets(arena, engine, 1));
    return &engine->base;
}
