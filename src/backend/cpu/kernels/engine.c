// Set-up of the CPU engine.
#include "backend/cpu/kernel_set.h"
#include "backend/cpu/kernels/engine_state.h"

constexpr double CACHED_FIELD_BYTES = 6e5;
constexpr double LARGE_FIELD_BYTES = 4e6;

static const EngineOps OPS = {
    KERNEL_NAME(set_mask),
    KERNEL_NAME(enter),
    KERNEL_NAME(forward),
    KERNEL_NAME(detect),
    KERNEL_NAME(read_window),
    KERNEL_NAME(deliver),
    KERNEL_NAME(reflect),
    KERNEL_NAME(backward),
    KERNEL_NAME(add_up),
    KERNEL_NAME(collect),
    nullptr,
};

static double field_bytes(const Path *path) {
    return sizeof(float complex) * square(path->oversampling) * path->pixels[0] * path->pixels[1];
}

static double threads_kept_busy(double pieces, int threads) {
    return pieces / ceil(pieces / threads);
}

// Threads take a sample each, or else share one. Sharing is best for large fields, since they
// then need one copy of the saved ones. Passing a cached field between cores never pays.
static int worker_count(const Context *context, const Path *path) {
    const double bytes = field_bytes(path),
                 worth = bytes > LARGE_FIELD_BYTES ? 1.25 : (bytes > CACHED_FIELD_BYTES ? 0.6 : 0);
    const int strips = strip_count(MIN(path->pixels[0], path->pixels[1]) * path->oversampling);
    return worth * threads_kept_busy(strips, context->threads) >
                   threads_kept_busy(path->samples_at_once, context->threads)
               ? 1
               : MIN(context->threads, path->samples_at_once);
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
    engine->prefetches = field_bytes(path) > CACHED_FIELD_BYTES;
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
