// The engine on a GPU. As on a CPU, the conjugate of the adjoint field crosses the same gaps.
#include "backend/gpu/gaps.h"
#include "base/numeric.h"

#include <limits.h>
#include <math.h>
#include <string.h>

// A larger tile would only hold more memory, since this much already fills the device.
constexpr double MOST_TILE_ELEMENTS = 1 << 26;
constexpr double USABLE_SHARE = 0.7;
enum { MOST_TILE_SAMPLES = 1024 };

typedef struct {
    Engine base;
    Arena *arena;
    const GpuOps *ops;
    const Path *path;
    GpuGaps gaps;
    size_t pixels, area; // of one mask, and of one field
    int count;           // of the tile in flight
    int planes;          // whose forward fields are kept; they are reused in turn
    int line_count;      // columns of all windows together
    bool masks_changed, sums_changed, failed;
    // On the device.
    Pair *arrived, *adjoints, *masks, *sums, *upload;
    int *lines, *owners;
    float *totals;
    // Their copies on the host.
    Pair *host_masks, *host_sums, *host_upload;
    float *host_totals;
    size_t upload_capacity;
} GpuEngine;

void *gpu_allocate(Arena *arena, size_t count, size_t size) {
    const GpuOps *ops = arena->context->gpu->ops;
    void *memory = ops->allocate(MAX(count * size, 1));
    TRY(memory || REFUSE(arena->context,
                         "the GPU has no room for %.2f GB more; use a smaller grid or fewer layers",
                         (double)(count * size) / 1e9));
    return arena_adopt(arena, memory, ops->release);
}

static void *allocate_host(Arena *arena, size_t count, size_t size) {
    const GpuOps *ops = arena->context->gpu->ops;
    void *memory = arena_adopt(arena, ops->allocate_host(MAX(count * size, 1)), ops->release_host);
    return memory ? memset(memory, 0, count * size) : nullptr;
}

static Pair *field_in(const GpuEngine *engine, Pair *fields, int slot, int arm) {
    return fields +
           ((size_t)slot * engine->path->arm_count + arm) * engine->base.tile * engine->area;
}

static Pair *arrived_at(const GpuEngine *engine, int plane, int arm) {
    return field_in(engine, engine->arrived, plane % engine->planes, arm);
}

static Pair *adjoint_at(const GpuEngine *engine, int plane, int arm) {
    return field_in(engine, engine->adjoints, plane % 2, arm);
}

static KernelArguments arguments_for(const GpuEngine *engine, const Pair *in) {
    return (KernelArguments){gpu_tile_layout(&engine->gaps, engine->count), .in = in,
                             .oversampling = engine->path->oversampling};
}

static KernelArguments detected(const GpuEngine *engine) {
    return arguments_for(engine, arrived_at(engine, engine->path->gap_count - 1, 0));
}

static void begin_gap(const GpuEngine *engine, KernelArguments *arguments) {
    arguments->layout = gpu_gaps_begin(&engine->gaps, engine->count);
    arguments->out = engine->gaps.work;
}

static void set_mask(Engine *base, int mask, const float *re, const float *im) {
    GpuEngine *engine = (GpuEngine *)base;
    Pair *values = engine->host_masks + mask * engine->pixels;
    for (size_t i = 0; i < engine->pixels; i++)
        values[i] = pair_of(re[i], im[i]);
#pragma omp atomic write
    engine->masks_changed = true;
}

static size_t pairs_for(size_t bytes) {
    return (bytes + sizeof(Pair) - 1) / sizeof(Pair);
}

// Returns the size of the upload, in pairs. With a nullptr `upload`, only that.
static size_t pack_sources(const GpuEngine *engine, const Source *sources, Pair *upload) {
    const int *size = engine->gaps.size;
    size_t end = pairs_for(engine->count * sizeof(PackedSource));
    for (int i = 0; i < engine->count; i++) {
        const size_t values = (size_t)sources[i].size[0] * sources[i].size[1];
        if (upload) {
            ((PackedSource *)upload)[i] = (PackedSource){end, end + values, sources[i].size[1]};
            memcpy(upload + end, sources[i].values, values * sizeof(Pair));
            memcpy(upload + end + values, sources[i].index[0], size[0] * sizeof(int));
            memcpy((int *)(upload + end + values) + size[0], sources[i].index[1],
                   size[1] * sizeof(int));
        }
        end += values + pairs_for((size[0] + size[1]) * sizeof(int));
    }
    return end;
}

static bool reserve_upload(GpuEngine *engine, size_t size) {
    if (size <= engine->upload_capacity)
        return true;
    engine->upload_capacity = MAX(size, 2 * engine->upload_capacity);
    return (engine->upload = gpu_allocate(engine->arena, engine->upload_capacity, sizeof(Pair))) &&
           (engine->host_upload =
                allocate_host(engine->arena, engine->upload_capacity, sizeof(Pair)));
}

static void enter(Engine *base, int, const Source *sources, int count) {
    GpuEngine *engine = (GpuEngine *)base;
    engine->count = count;
    if ((engine->failed =
             engine->failed || !reserve_upload(engine, pack_sources(engine, sources, nullptr))))
        return;
    if (engine->masks_changed)
        engine->ops->upload(engine->masks, engine->host_masks,
                            engine->path->mask_count * engine->pixels * sizeof(Pair));
    engine->masks_changed = false;
    engine->ops->upload(engine->upload, engine->host_upload,
                        pack_sources(engine, sources, engine->host_upload) * sizeof(Pair));
    KernelArguments arguments = arguments_for(engine, engine->upload);
    begin_gap(engine, &arguments);
    engine->ops->launch(KERNEL_enter, &arguments, count * engine->area);
    gpu_gaps_cross(&engine->gaps, 0, count, arrived_at(engine, 0, 0));
}

static void forward(Engine *base, int, const Stage *stage) {
    const GpuEngine *engine = (GpuEngine *)base;
    KernelArguments arguments = arguments_for(engine, nullptr);
    for (const Branch *branch = stage->branches, *end = branch + stage->branch_count; branch < end;
         branch++) {
        if (!arguments.adds)
            begin_gap(engine, &arguments);
        arguments.in = arrived_at(engine, stage->plane, branch->from);
        arguments.mask = engine->masks + branch->mask * engine->pixels;
        engine->ops->launch(KERNEL_mask, &arguments, engine->count * engine->area);
        arguments.adds = branch + 1 < end && branch[1].to == branch->to;
        if (!arguments.adds)
            gpu_gaps_cross(&engine->gaps, stage->plane + 1, engine->count,
                           arrived_at(engine, stage->plane + 1, branch->to));
    }
}

static void backward(Engine *base, int, const Stage *stage) {
    GpuEngine *engine = (GpuEngine *)base;
    const bool goes_on = stage->plane > 0;
    KernelArguments arguments = arguments_for(engine, nullptr);
    for (const Branch *branch = stage->branches, *end = branch + stage->branch_count; branch < end;
         branch++) {
        if (goes_on && !arguments.adds)
            begin_gap(engine, &arguments);
        arguments.in = adjoint_at(engine, stage->plane, branch->to);
        arguments.other = arrived_at(engine, stage->plane, branch->from);
        arguments.mask = engine->masks + branch->mask * engine->pixels;
        arguments.sums = engine->sums + branch->mask * engine->pixels;
        engine->ops->launch(KERNEL_mask_back, &arguments, engine->pixels);
        arguments.adds = branch + 1 < end && branch[1].from == branch->from;
        if (goes_on && !arguments.adds)
            gpu_gaps_cross(&engine->gaps, stage->plane, engine->count,
                           adjoint_at(engine, stage->plane - 1, branch->from));
    }
    engine->sums_changed = true;
}

static void detect(Engine *base, int, double *powers) {
    const GpuEngine *engine = (GpuEngine *)base;
    const size_t count = (size_t)engine->count * engine->line_count;
    KernelArguments arguments = detected(engine);
    arguments.table = engine->lines;
    arguments.items = engine->line_count;
    arguments.totals = engine->totals;
    engine->ops->launch(KERNEL_detect, &arguments, count);
    engine->ops->download(engine->host_totals, engine->totals, count * sizeof(float));
    const float *next = engine->host_totals;
    for (int i = 0; i < engine->count * engine->path->window_count; i++) {
        powers[i] = 0;
        for (int column = 0; column < engine->path->windows[i % engine->path->window_count].size[1];
             column++)
            powers[i] += *next++;
    }
}

void gpu_gather(Engine *base, int index, bool turned, Pair *out) {
    const GpuEngine *engine = (GpuEngine *)base;
    const Window *window = &engine->path->windows[index];
    KernelArguments arguments = detected(engine);
    memcpy(arguments.window,
           (int[]){window->start[0], window->start[1], window->size[0], window->size[1]},
           sizeof arguments.window);
    arguments.turned = turned;
    arguments.out = out;
    engine->ops->launch(KERNEL_gather, &arguments, engine->count * window_area(window));
}

static void read_window(Engine *base, int, int index, float complex *fields) {
    const GpuEngine *engine = (GpuEngine *)base;
    gpu_gather(base, index, false, engine->gaps.spare);
    engine->ops->download(fields, engine->gaps.spare,
                          engine->count * window_area(&engine->path->windows[index]) *
                              sizeof(Pair));
}

static void deliver(Engine *base, int worker, float complex *fields) {
    read_window(base, worker, 0, fields);
}

static void reflect(Engine *base, int, const double *slopes) {
    const GpuEngine *engine = (GpuEngine *)base;
    const int windows = engine->path->window_count, last = engine->path->gap_count - 1;
    for (int i = 0; i < engine->count * windows; i++)
        engine->host_totals[i] = (float)slopes[i];
    engine->ops->upload(engine->totals, engine->host_totals,
                        sizeof(float) * engine->count * windows);
    KernelArguments arguments = detected(engine);
    begin_gap(engine, &arguments);
    arguments.table = engine->owners;
    arguments.weights = engine->totals;
    arguments.items = windows;
    engine->ops->launch(KERNEL_reflect, &arguments, engine->count * engine->area);
    gpu_gaps_cross(&engine->gaps, last, engine->count, adjoint_at(engine, last - 1, 0));
}

// The first call after a backward pass fetches every mask's sums.
static void collect(Engine *base, int mask, int part, float *gradient) {
    GpuEngine *engine = (GpuEngine *)base;
#pragma omp critical
    if (engine->sums_changed) {
        const size_t bytes = engine->path->mask_count * engine->pixels * sizeof(Pair);
        engine->ops->download(engine->host_sums, engine->sums, bytes);
        engine->ops->clear(engine->sums, bytes);
        engine->sums_changed = false;
    }
    Pair *sums = engine->host_sums + mask * engine->pixels;
    const Pair *coefficients = engine->host_masks + mask * engine->pixels;
    const bool of_phases = !engine->path->of_coefficients;
    for (size_t i = 0; i < engine->pixels; i++) {
        gradient[i] = of_phases ? -pair_times(sums[i], coefficients[i]).im
                                : (part ? -sums[i].im : sums[i].re);
        sums[i] = pair_of(of_phases || !part ? 0 : sums[i].re, of_phases || part ? 0 : sums[i].im);
    }
}

static bool check(Engine *base) {
    const GpuEngine *engine = (GpuEngine *)base;
    const char *cause = engine->ops->finish();
    return !engine->failed && (!cause || FAIL(engine->arena->context, "the GPU failed: %s", cause));
}

static bool describe_windows(Arena *arena, GpuEngine *engine) {
    SCOPED_ARENA(scratch, arena->context);
    const Path *path = engine->path;
    for (int w = 0; w < path->window_count; w++)
        engine->line_count += path->windows[w].size[1];
    int *lines = NEW(&scratch, int, 3 * (size_t)engine->line_count),
        *owners = NEW(&scratch, int, engine->area), *next = lines;
    TRY(lines && owners &&
        (engine->lines = gpu_allocate(arena, engine->line_count, 3 * sizeof(int))) &&
        (engine->owners = gpu_allocate(arena, engine->area, sizeof(int))));
    memset(owners, -1, engine->area * sizeof *owners);
    for (int w = 0; w < path->window_count; w++) {
        const Window *window = &path->windows[w];
        for (int column = window->start[1]; column < window->start[1] + window->size[1];
             column++, next += 3) {
            memcpy(next, (int[]){window->start[0], column, window->size[0]}, 3 * sizeof *next);
            for (int row = window->start[0]; row < window->start[0] + window->size[0]; row++)
                owners[(size_t)row * engine->gaps.size[1] + column] = w;
        }
    }
    engine->ops->upload(engine->lines, lines, 3 * sizeof(int) * engine->line_count);
    engine->ops->upload(engine->owners, owners, engine->area * sizeof(int));
    const size_t totals = (size_t)engine->base.tile * engine->line_count;
    return (engine->totals = gpu_allocate(arena, totals, sizeof(float))) &&
           (engine->host_totals = allocate_host(arena, totals, sizeof(float)));
}

// As many samples as fit, in equal tiles. An FFT needs as much again for its own work.
static int choose_tile(const GpuEngine *engine) {
    const Path *path = engine->path;
    const double padded = (double)engine->gaps.padded[0] * engine->gaps.padded[1];
    const double each =
        sizeof(Pair) *
        (((engine->planes + 2.0 * path->trains) * path->arm_count + 2) * (double)engine->area +
         2 * padded);
    const double fixed = sizeof(Pair) * (2.0 * path->mask_count * (double)engine->pixels +
                                         2 * path->gap_count * padded);
    const double room = fmin((USABLE_SHARE * (double)engine->ops->free_bytes() - fixed) / each,
                             MOST_TILE_ELEMENTS / padded);
    const int most = (int)fmax(1, fmin(room, MOST_TILE_SAMPLES)),
              wanted = MIN(path->samples_at_once, 1 << 20);
    return divide_up(wanted, divide_up(wanted, most));
}

double gpu_engine_bytes(const Path *path) {
    const double pixels = (double)path->pixels[0] * path->pixels[1];
    return sizeof(Pair) * pixels *
               (2 * path->mask_count + (4 + 2 * path->gap_count) * square(path->oversampling)) +
           3 * sizeof(Pair) * fmin(MOST_TILE_ELEMENTS, pixels * path->samples_at_once);
}

Engine *gpu_engine_create(Arena *arena, const Path *path) {
    static const EngineOps OPS = {set_mask, enter,    forward, detect,  read_window, deliver,
                                  reflect,  backward, nullptr, collect, check};
    const Gpu *gpu = arena->context->gpu;
    GpuEngine *engine = NEW(arena, GpuEngine, 1);
    TRY(engine);
    const size_t pixels = (size_t)path->pixels[0] * path->pixels[1],
                 all_pixels = pixels * path->mask_count;
    *engine = (GpuEngine){{&OPS, 1, 1},
                          arena,
                          gpu->ops,
                          path,
                          gpu_gaps_plan(gpu, path),
                          pixels,
                          pixels * path->oversampling * path->oversampling,
                          .planes = path->trains ? path->gap_count : MIN(2, path->gap_count)};
    TRY((double)engine->gaps.padded[0] * engine->gaps.padded[1] <= INT_MAX ||
        REFUSE(arena->context, "on a GPU, a padded field has at most %d samples", INT_MAX));
    engine->base.tile = choose_tile(engine);
    const size_t plane = engine->area * engine->base.tile * path->arm_count;
    TRY(gpu_gaps_create(arena, path, engine->base.tile, &engine->gaps) &&
        describe_windows(arena, engine));
    TRY((engine->arrived = gpu_allocate(arena, plane * engine->planes, sizeof(Pair))) &&
        (engine->masks = gpu_allocate(arena, all_pixels, sizeof(Pair))) &&
        (engine->host_masks = allocate_host(arena, all_pixels, sizeof(Pair))));
    if (path->trains) {
        TRY((engine->adjoints = gpu_allocate(arena, 2 * plane, sizeof(Pair))) &&
            (engine->sums = gpu_allocate(arena, all_pixels, sizeof(Pair))) &&
            (engine->host_sums = allocate_host(arena, all_pixels, sizeof(Pair))));
        gpu->ops->clear(engine->sums, all_pixels * sizeof(Pair));
    }
    return check(&engine->base) ? &engine->base : nullptr;
}
