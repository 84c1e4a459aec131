// Set-up of the CPU engine.
#include "backend/cpu/kernels/engine_state.h"

#include "backend/cpu/kernel_set.h" // after the vector header, which names this set

constexpr double CACHED_FIELD_BYTES = 6e5;
constexpr double LARGE_FIELD_BYTES = 4e6;

static double field_bytes(const Circuit *circuit) {
    return sizeof(float complex) * (double)circuit_area(circuit);
}

static bool is_separable(const Circuit *circuit) {
    for (int i = 0; i < circuit->kernel_count; i++)
        if (circuit->kernels[i].form == KERNEL_PLANE)
            return false;
    return true;
}

static double threads_kept_busy(double pieces, int threads) {
    return pieces / ceil(pieces / threads);
}

// Threads take a sample each, or else share one. Sharing is best for large fields, since they
// then need one copy of the saved ones. Passing a cached field between cores never pays.
static int worker_count(const Context *context, const Circuit *circuit) {
    const double bytes = field_bytes(circuit);
    const double worth = bytes > LARGE_FIELD_BYTES ? 1.25 : (bytes > CACHED_FIELD_BYTES ? 0.6 : 0);
    const int strips = strip_count(MIN(circuit_samples(circuit, 0), circuit_samples(circuit, 1)));
    return worth * threads_kept_busy(strips, context->threads) >
                   threads_kept_busy(circuit->batch, context->threads)
               ? 1
               : MIN(context->threads, circuit->batch);
}

double KERNEL_NAME(cpu_engine_bytes)(const Context *context, const Circuit *circuit) {
    const double padded = is_separable(circuit) ? 1 : 2.2;
    const double rows = circuit_samples(circuit, 0) + LANES,
                 columns = circuit_samples(circuit, 1) + LANES;
    const double field = 8 * rows * columns, output_rows = fmax(rows, circuit->outputs[0]);
    double shared = 0, each_worker = 8 * output_rows * columns * padded * circuit->width;
    for (int i = 0; i < circuit->screen_count; i++) {
        const double screen = field / screen_grain(circuit, i);
        const GradientKind parts = circuit->screens[i].gradient;
        shared += screen;
        each_worker += parts == GRADIENT_NONE ? 0 : field + screen / 2 * parts;
    }
    for (int i = 0; i < circuit->window_count; i++)
        each_worker +=
            8.0 * (circuit->windows[i].size[0] + 2 * LANES) * circuit->windows[i].size[1];
    for (const KernelShape *shape = circuit->kernels;
         shape < circuit->kernels + circuit->kernel_count; shape++)
        shared += shape->form == KERNEL_PLANE ? field * square(padded) : kernel_bytes(shape);
    const double longest = fmax(2.2 * fmax(rows, columns), fmax(output_rows, circuit->outputs[1]));
    const double lines = (circuit->width + 2) * longest * sizeof(ComplexVec) * context->threads;
    return shared + each_worker * worker_count(context, circuit) + lines;
}

// One plan serves all links, since the end of one transform is fused with the start of the next.
static bool plan_axis(Arena *arena, CpuEngine *engine, int axis) {
    const Circuit *circuit = engine->base.circuit;
    FftNeed need = {.size = engine->samples[axis],
                    .reach = 1,
                    .periodic = true,
                    .group = circuit->oversampling,
                    .registers = VECTOR_REGISTERS};
    for (const KernelShape *shape = circuit->kernels;
         shape < circuit->kernels + circuit->kernel_count; shape++)
        if (shape->form != KERNEL_IDENTITY && shape->form != KERNEL_MATRIX) {
            need.reach = MAX(need.reach, shape->reach[axis]);
            need.periodic &= shape->periodic;
        }
    FftPlan *plan = &engine->plans[axis];
    TRY(fft_plan_create(arena, need, plan));
    TRY(engine->sample_order[axis] = NEW(arena, int, plan->occupied));
    TRY(engine->pixel_order[axis] = NEW(arena, int, circuit->pixels[axis]));
    for (int i = 0; i < plan->occupied; i++)
        engine->sample_order[axis][i] = fft_visit_order(plan, 1, i);
    for (int i = 0; i < circuit->pixels[axis]; i++)
        engine->pixel_order[axis][i] = fft_visit_order(plan, circuit->oversampling, i);
    return true;
}

static bool create_schedules(Arena *arena, CpuEngine *engine, int *lines) {
    const Circuit *circuit = engine->base.circuit;
    const int count = 2 * circuit->route_count * circuit->stage_count;
    TRY(engine->schedules = NEW(arena, Schedule, count));
    for (int i = 0; i < count; i++) {
        TRY(schedule_create(arena, &circuit->routes[i / 2], i % 2, &engine->schedules[i]));
        *lines = MAX(*lines, engine->schedules[i].lines);
    }
    return true;
}

// One block for all screens, so that it is large enough for huge pages.
static bool lay_out_screens(Arena *arena, CpuEngine *engine) {
    const Circuit *circuit = engine->base.circuit;
    TRY(engine->screen_starts = NEW(arena, size_t, circuit->screen_count + 1));
    TRY(engine->gradient_starts = NEW(arena, size_t, circuit->screen_count + 1));
    for (int i = 0; i < circuit->screen_count; i++) {
        const int axis = plane_axis(engine, circuit->screens[i].stage);
        const size_t size = strip_count(engine->samples[!axis]) * coefficients_a_strip(engine, i);
        engine->screen_starts[i + 1] = engine->screen_starts[i] + size;
        engine->gradient_starts[i + 1] =
            engine->gradient_starts[i] + size * circuit->screens[i].gradient;
    }
    return (engine->screens = NEW(arena, ComplexVec, engine->screen_starts[circuit->screen_count]));
}

static bool lay_out_saved_fields(Arena *arena, CpuEngine *engine) {
    const Circuit *circuit = engine->base.circuit;
    const int slots = circuit->stage_count * circuit->width;
    TRY(engine->window_starts = NEW(arena, size_t, circuit->window_count));
    TRY(engine->saved_starts = NEW(arena, ptrdiff_t, slots));
    size_t size = 0;
    for (int i = 0; i < circuit->window_count; i++) {
        const Window *window = &circuit->windows[i];
        engine->window_starts[i] = size;
        size += (size_t)strip_count(window->start[0] % LANES + window->size[0]) * window->size[1];
    }
    size += LANES; // windows are read a square at a time
    for (int i = 0; i < slots; i++)
        engine->saved_starts[i] = NOT_SAVED;
    for (int i = 0; i < circuit->route_count * circuit->stage_count; i++) {
        const int stage = i % circuit->stage_count, axis = plane_axis(engine, stage);
        for (int b = 0; b < circuit->routes[i].branch_count; b++) {
            const Branch *branch = &circuit->routes[i].branches[b];
            ptrdiff_t *start = &engine->saved_starts[stage * circuit->width + branch->from];
            if (*start != NOT_SAVED || circuit->screens[branch->screen].gradient == GRADIENT_NONE)
                continue;
            *start = (ptrdiff_t)size;
            size += (size_t)strip_count(engine->samples[!axis]) * engine->plans[axis].occupied;
        }
    }
    engine->saved_size = size;
    return true;
}

static bool create_scratch(Arena *arena, const CpuEngine *engine, int lines, Scratch *scratch) {
    const int *outputs = engine->base.circuit->outputs;
    const size_t longest = (size_t)MAX(MAX(engine->plans[0].length, engine->plans[1].length),
                                       MAX(outputs[0], outputs[1])) +
                           LANES + MATRIX_ROWS_AT_ONCE;
    TRY(scratch->lines[0] = NEW(arena, ComplexVec, (lines + 1) * longest));
    for (int i = 1; i < lines; i++)
        scratch->lines[i] = scratch->lines[0] + i * longest;
    scratch->spare = scratch->lines[0] + lines * longest;
    return true;
}

static bool create_worker(Arena *arena, const CpuEngine *engine, int lines, Worker *worker) {
    const Circuit *circuit = engine->base.circuit;
    const int rows = MAX(engine->samples[0], circuit->outputs[0]);
    const int columns = engine->separable ? engine->samples[1] : engine->plans[1].length;
    for (int link = 0; link < circuit->width; link++)
        TRY(field_create(arena, rows, columns, AXIS_COLUMNS, &worker->links[link]));
    for (int axis = 0; axis < 2; axis++)
        TRY(worker->source_offsets[axis] = NEW(arena, size_t, engine->plans[axis].occupied));
    TRY(worker->scratch = NEW(arena, Scratch, engine->sharers));
    for (int i = 0; i < engine->sharers; i++)
        TRY(create_scratch(arena, engine, lines, &worker->scratch[i]));
    TRY(worker->values = NEW(arena, Pair, (size_t)circuit->pixels[0] * circuit->pixels[1]));
    TRY(worker->readings = NEW(arena, double, circuit->window_count));
    TRY(worker->reading_gradients = NEW(arena, double, circuit->window_count));
    TRY(worker->own_saved = NEW(arena, ComplexVec, engine->saved_size));
    return (worker->gradients = NEW(arena, Vec, engine->gradient_starts[circuit->screen_count]));
}

static bool list_offsets(Arena *arena, CpuEngine *engine, int axis) {
    const Field *field = engine->workers[0].links;
    TRY(engine->offsets[axis] = NEW(arena, size_t, engine->plans[axis].occupied));
    for (int i = 0; i < engine->plans[axis].occupied; i++)
        engine->offsets[axis][engine->sample_order[axis][i]] =
            point_offset(field, axis, i < engine->samples[axis] ? i : field->dark[axis]);
    return true;
}

static bool set_kernel(Engine *base, int index, const Kernel *kernel) {
    const CpuEngine *engine = (CpuEngine *)base;
    return KERNEL_NAME(link_filter_set)(engine->context, kernel, engine->plans,
                                        &engine->filters[index]);
}

static void release_tape(void *engine) {
    arena_release(&((CpuEngine *)engine)->tape_arena);
}

Engine *KERNEL_NAME(cpu_engine_create)(Arena *arena, const Circuit *circuit) {
    static const EngineOps OPS = {.set_kernel = set_kernel,
                                  .set_screen = KERNEL_NAME(set_screen),
                                  .run = KERNEL_NAME(run_batch),
                                  .collect = KERNEL_NAME(collect)};
    CpuEngine *engine = NEW(arena, CpuEngine, 1);
    TRY(engine);
    const int workers = worker_count(arena->context, circuit);
    *engine = (CpuEngine){
        .base = {.ops = &OPS, .circuit = circuit, .concurrency = workers},
        .context = arena->context,
        .samples = {circuit_samples(circuit, 0), circuit_samples(circuit, 1)},
        .separable = is_separable(circuit),
        .prefetches = field_bytes(circuit) > CACHED_FIELD_BYTES,
        .first_adjoint_stage = circuit_first_adjoint_stage(circuit),
        .worker_count = workers,
        .tape_arena = {.context = arena->context},
    };
    engine->sharers = workers == 1 && engine->prefetches ? arena->context->threads : 1;
    int lines = 2;
    TRY(arena_adopt(arena, engine, release_tape));
    for (int axis = 0; axis < 2; axis++)
        TRY(plan_axis(arena, engine, axis));
    TRY(create_schedules(arena, engine, &lines));
    TRY(lay_out_screens(arena, engine));
    TRY(lay_out_saved_fields(arena, engine));
    TRY(engine->filters = NEW(arena, LinkFilter, circuit->kernel_count));
    for (int i = 0; i < circuit->kernel_count; i++)
        TRY(KERNEL_NAME(link_filter_create)(arena, &circuit->kernels[i], engine->plans,
                                            &engine->filters[i]));
    TRY(engine->workers = NEW(arena, Worker, workers));
    for (int w = 0; w < workers; w++)
        TRY(create_worker(arena, engine, lines, &engine->workers[w]));
    for (int axis = 0; axis < 2; axis++)
        TRY(list_offsets(arena, engine, axis));
    return &engine->base;
}
