// The engine on a GPU. A batch goes in tiles, each of samples that take one route. As on a CPU, the
// conjugate of the adjoint field goes back by the transposed kernels. Only a judge makes the device
// wait for the host.
#include "backend/buffer.h"
#include "backend/gpu/links.h"
#include "base/numeric.h"

#include <limits.h>
#include <string.h>

// A larger tile would only hold more memory, since this much already fills the device.
constexpr double MOST_TILE_ELEMENTS = 1 << 26;
constexpr double USABLE_SHARE = 0.7;
enum { MOST_TILE_SAMPLES = 1024 };

typedef struct {
    Engine base;
    Context *context;
    const GpuOps *ops;
    GpuLinks links;
    int samples[2];
    int layers;            // whose forward fields are saved; they are reused in turn
    int line_count;        // columns of all windows together
    size_t *screen_starts; // with their total last
    Buffer shots;
    // On the device.
    Pair *arrived, *adjoints, *leaving, *output, *screens, *sums;
    int *lines, *first_lines, *owners;
    float *powers;
} GpuEngine;

typedef struct {
    const GpuEngine *engine;
    const Batch *batch;
    int route, count;
    Buffer *readings; // for a judge: the batch's readings, and then the gradients on them
} Tile;

void *gpu_allocate(Arena *arena, size_t count, size_t size) {
    const GpuOps *ops = arena->context->gpu->ops;
    void *memory = ops->allocate(MAX(count * size, 1));
    TRY(memory || REFUSE(arena->context,
                         "the GPU has no room for %.2f GB more; use a smaller grid or fewer layers",
                         (double)(count * size) / 1e9));
    return arena_adopt(arena, memory, ops->release);
}

static Pair *field_in(const GpuEngine *engine, Pair *fields, int slot, int link) {
    return fields + ((size_t)slot * engine->base.circuit->width + link) * engine->base.concurrency *
                        engine->links.room;
}

// The field where a link ends, or the adjoint where it starts.
static Pair *far_end(const GpuEngine *engine, int layer, int link, bool backward) {
    return backward ? field_in(engine, engine->adjoints, layer % 2, link)
                    : field_in(engine, engine->arrived, layer % engine->layers, link);
}

static KernelArguments arguments_for(const Tile *tile, const int size[2]) {
    const Circuit *circuit = tile->engine->base.circuit;
    return (KernelArguments){.tile = tile_layout(size, tile->count),
                             .layout = tile_layout(size, tile->count),
                             .shots = tile->engine->shots.device,
                             .pixels = {circuit->pixels[0], circuit->pixels[1]},
                             .oversampling = circuit->oversampling};
}

static void cross(const Tile *tile, int layer, int link, bool backward) {
    const GpuEngine *engine = tile->engine;
    gpu_links_cross(&engine->links, circuit_kernel(engine->base.circuit, layer, link), backward,
                    tile->count, engine->leaving, far_end(engine, layer, link, backward));
}

// Sends `leaving` along all the route's links in a layer at one end of the circuit.
static void cross_all(const Tile *tile, int layer, bool backward) {
    const Circuit *circuit = tile->engine->base.circuit;
    for (int link = 0; link < circuit->width; link++)
        if (link_in(circuit_links(circuit, tile->route, layer), link))
            cross(tile, layer, link, backward);
}

// Sums what those links bring, into `output`.
static void sum_links(const Tile *tile, int layer, bool backward, const int size[2]) {
    const GpuEngine *engine = tile->engine;
    KernelArguments arguments = arguments_for(tile, size);
    arguments.out = engine->output;
    for (int link = 0; link < engine->base.circuit->width; link++)
        if (link_in(circuit_links(engine->base.circuit, tile->route, layer), link)) {
            arguments.in = far_end(engine, layer, link, backward);
            engine->ops->launch(KERNEL_copy, &arguments, layout_elements(arguments.tile));
            arguments.adds = true;
        }
}

static void run_stage(const Tile *tile, int index, bool backward, bool departs) {
    const GpuEngine *engine = tile->engine;
    const Circuit *circuit = engine->base.circuit;
    const Stage *stage = circuit_stage(circuit, tile->route, index);
    for (int out = 0; out < circuit->width; out++) {
        KernelArguments arguments = arguments_for(tile, engine->samples);
        arguments.out = engine->leaving;
        for (const Branch *b = stage->branches; b < stage->branches + stage->branch_count; b++) {
            if ((backward ? b->from : b->to) != out)
                continue;
            arguments.in = far_end(engine, index + backward, backward ? b->to : b->from, backward);
            arguments.screen = engine->screens + engine->screen_starts[b->screen];
            arguments.grain = screen_grain(circuit, b->screen);
            if (backward && circuit->screens[b->screen].gradient != GRADIENT_NONE) {
                arguments.other = far_end(engine, index, b->from, false);
                arguments.sums = engine->sums + engine->screen_starts[b->screen];
                engine->ops->launch(KERNEL_correlate, &arguments, screen_area(circuit, b->screen));
            }
            if (departs)
                engine->ops->launch(KERNEL_screen, &arguments, layout_elements(arguments.tile));
            arguments.adds = true;
        }
        if (arguments.adds && departs)
            cross(tile, index + !backward, out, backward);
    }
}

static void launch_on_window(const Tile *tile, GpuKernel kernel, const int size[2],
                             const Window *window, KernelArguments how) {
    how.tile = tile_layout(size, tile->count);
    how.shots = tile->engine->shots.device;
    memcpy(how.window,
           (int[]){window->start[0], window->start[1], window->size[0], window->size[1]},
           sizeof how.window);
    tile->engine->ops->launch(kernel, &how, tile->count * window_area(window));
}

// From `output`, which has this size.
static void gather(const Tile *tile, const int size[2], const Window *window, KernelArguments how) {
    how.in = tile->engine->output;
    launch_on_window(tile, KERNEL_gather, size, window, how);
}

static void read_windows(const Tile *tile, double *readings) {
    const GpuEngine *engine = tile->engine;
    const Circuit *circuit = engine->base.circuit;
    KernelArguments arguments = arguments_for(tile, circuit->outputs);
    arguments.in = engine->output;
    arguments.table = engine->lines;
    arguments.items = engine->line_count;
    arguments.weights = arguments.totals = engine->powers;
    engine->ops->launch(KERNEL_detect, &arguments, (size_t)tile->count * engine->line_count);
    arguments.table = engine->first_lines;
    arguments.items = circuit->window_count;
    arguments.readings = readings;
    engine->ops->launch(KERNEL_read, &arguments, (size_t)tile->count * circuit->window_count);
}

static void forward(const Tile *tile) {
    const GpuEngine *engine = tile->engine;
    const Circuit *circuit = engine->base.circuit;
    const Batch *batch = tile->batch;
    KernelArguments arguments = arguments_for(tile, circuit_inputs(circuit, tile->route));
    arguments.out = engine->leaving;
    engine->ops->launch(KERNEL_enter, &arguments, layout_elements(arguments.layout));
    cross_all(tile, 0, false);
    for (int stage = 0; stage < circuit->stage_count; stage++)
        run_stage(tile, stage, false, true);
    sum_links(tile, circuit->stage_count, false, circuit->outputs);
    if (batch->fields)
        gather(tile, circuit->outputs,
               &(Window){.size = {circuit->outputs[0], circuit->outputs[1]}},
               (KernelArguments){.out = (Pair *)batch->fields});
    if (batch->readings)
        read_windows(tile, batch->readings);
    for (int w = 0; batch->window_fields && w < circuit->window_count; w++)
        if (batch->window_fields[w])
            gather(tile, circuit->outputs, &circuit->windows[w],
                   (KernelArguments){.out = (Pair *)batch->window_fields[w], .by_index = true});
}

// Returns the gradients on the device.
static const double *judge_tile(const Tile *tile) {
    const GpuEngine *engine = tile->engine;
    const Batch *batch = tile->batch;
    const size_t windows = (size_t)engine->base.circuit->window_count;
    const size_t bytes = batch->count * windows * sizeof(double);
    read_windows(tile, tile->readings[0].device);
    buffer_download(engine->context, &tile->readings[0], bytes);
#pragma omp parallel for num_threads(engine->context->threads)
    for (int i = 0; i < tile->count; i++) {
        const int place = ((const PackedShot *)engine->shots.host)[i].place;
        batch->judge(batch->judge_user, place, (double *)tile->readings[0].host + place * windows,
                     (double *)tile->readings[1].host + place * windows);
    }
    buffer_upload(engine->context, &tile->readings[1], bytes);
    return tile->readings[1].device;
}

static void backward(const Tile *tile) {
    const GpuEngine *engine = tile->engine;
    const Circuit *circuit = engine->base.circuit;
    const Batch *batch = tile->batch;
    KernelArguments arguments = arguments_for(tile, circuit->outputs);
    arguments.out = engine->leaving;
    arguments.in = batch->field_gradients ? (const Pair *)batch->field_gradients : engine->output;
    arguments.table = engine->owners;
    arguments.items = circuit->window_count;
    arguments.readings = (double *)(batch->judge ? judge_tile(tile) : batch->reading_gradients);
    engine->ops->launch(batch->field_gradients ? KERNEL_scatter : KERNEL_seed, &arguments,
                        layout_elements(arguments.layout));
    for (int w = 0; batch->window_gradients && w < circuit->window_count; w++)
        launch_on_window(tile, KERNEL_spread, circuit->outputs, &circuit->windows[w],
                         (KernelArguments){.in = (const Pair *)batch->window_gradients[w],
                                           .out = engine->leaving});
    cross_all(tile, circuit->stage_count, true);
    const int last = batch->input_gradients ? -1 : circuit_first_adjoint_stage(circuit);
    for (int stage = circuit->stage_count - 1; stage >= MAX(last, 0); stage--)
        run_stage(tile, stage, true, stage > last);
    if (!batch->input_gradients)
        return;
    const int *size = circuit_inputs(circuit, tile->route);
    sum_links(tile, 0, true, size);
    gather(tile, size, &(Window){.size = {size[0], size[1]}},
           (KernelArguments){.out = (Pair *)batch->input_gradients, .conjugates = true});
}

static void run_tile(Tile *tile) {
    buffer_upload(tile->engine->context, &tile->engine->shots, tile->count * sizeof(PackedShot));
    forward(tile);
    if (batch_has_adjoint(tile->batch))
        backward(tile);
    tile->count = 0;
}

static bool run(Engine *base, const Batch *batch) {
    const GpuEngine *engine = (GpuEngine *)base;
    SCOPED_ARENA(scratch, engine->context);
    Buffer readings[2] = {};
    for (int i = 0; batch->judge && i < 2; i++)
        TRY(buffer_create(&scratch, (size_t)batch->count * base->circuit->window_count,
                          sizeof(double), &readings[i]));
    Tile tile = {.engine = engine, .batch = batch, .readings = readings};
    for (; tile.route < base->circuit->route_count; tile.route++) {
        for (int i = 0; i < batch->count; i++) {
            const Shot *shot = &batch->shots[i];
            if (shot->route == tile.route)
                ((PackedShot *)engine->shots.host)[tile.count++] =
                    (PackedShot){.set = *shot->set,
                                 .index = shot->index,
                                 .shift = {shot->shift[0], shot->shift[1]},
                                 .place = i};
            if (tile.count == base->concurrency)
                run_tile(&tile);
        }
        if (tile.count > 0)
            run_tile(&tile);
    }
    return true;
}

static bool set_kernel(Engine *base, int index, const Kernel *kernel) {
    const GpuEngine *engine = (GpuEngine *)base;
    return gpu_links_set(engine->context, &engine->links, index, kernel);
}

static void set_screen(Engine *base, int screen, const float *re, const float *im) {
    const GpuEngine *engine = (GpuEngine *)base;
    const KernelArguments arguments = {
        .weights = re, .imaginary = im, .out = engine->screens + engine->screen_starts[screen]};
    engine->ops->launch(KERNEL_pack, &arguments, screen_area(base->circuit, screen));
}

static void collect(Engine *base, int screen, int part, float *gradient) {
    const GpuEngine *engine = (GpuEngine *)base;
    const size_t start = engine->screen_starts[screen];
    const bool of_phase = base->circuit->screens[screen].gradient == GRADIENT_OF_PHASE;
    const KernelArguments arguments = {.sums = engine->sums + start,
                                       .screen = of_phase ? engine->screens + start : nullptr,
                                       .part = part,
                                       .totals = gradient};
    engine->ops->launch(KERNEL_collect, &arguments, screen_area(base->circuit, screen));
}

static bool check(Engine *base) {
    const GpuEngine *engine = (GpuEngine *)base;
    const char *cause = engine->ops->finish();
    return !cause || FAIL(engine->context, "the GPU failed: %s", cause);
}

static int *uploaded(Arena *arena, const int *values, size_t count) {
    Buffer buffer;
    return buffer_share(arena, values, count * sizeof *values, &buffer) ? buffer.device : nullptr;
}

static bool describe_windows(Arena *arena, GpuEngine *engine) {
    SCOPED_ARENA(scratch, arena->context);
    const Circuit *circuit = engine->base.circuit;
    const size_t area = circuit->window_count > 0 ? circuit_output_area(circuit) : 0;
    int *first_lines = NEW(&scratch, int, circuit->window_count + 1);
    TRY(first_lines);
    for (int w = 0; w < circuit->window_count; w++)
        first_lines[w + 1] = engine->line_count += circuit->windows[w].size[1];
    int *lines = NEW(&scratch, int, 3 * (size_t)engine->line_count), *next = lines;
    int *owners = NEW(&scratch, int, area);
    TRY(lines && owners);
    memset(owners, -1, area * sizeof *owners);
    for (int w = 0; w < circuit->window_count; w++) {
        const Window *window = &circuit->windows[w];
        for (int column = window->start[1]; column < window->start[1] + window->size[1];
             column++, next += 3) {
            memcpy(next, (int[]){window->start[0], column, window->size[0]}, 3 * sizeof *next);
            for (int row = window->start[0]; row < window->start[0] + window->size[0]; row++)
                owners[(size_t)row * circuit->outputs[1] + column] = w;
        }
    }
    TRY(engine->first_lines = uploaded(arena, first_lines, circuit->window_count + 1));
    TRY(engine->lines = uploaded(arena, lines, 3 * (size_t)engine->line_count));
    TRY(engine->owners = uploaded(arena, owners, area));
    return (engine->powers = gpu_allocate(
                arena, (size_t)engine->base.concurrency * engine->line_count, sizeof(float)));
}

// As many samples as fit, in equal tiles. An FFT needs as much again for its own work.
static int choose_tile(const GpuEngine *engine) {
    const Circuit *circuit = engine->base.circuit;
    const double padded = (double)engine->links.padded[0] * engine->links.padded[1];
    const double room = (double)engine->links.room;
    const double fields = (engine->layers + 2.0 * circuit->differentiable) * circuit->width + 3;
    const double each = sizeof(Pair) * (fields * room + 2 * padded);
    const double fixed =
        sizeof(Pair) * (2.0 * (double)engine->screen_starts[circuit->screen_count] +
                        4.0 * circuit->kernel_count * fmax(padded, room));
    const double fitting = fmin((USABLE_SHARE * (double)engine->ops->free_bytes() - fixed) / each,
                                MOST_TILE_ELEMENTS / fmax(padded, room));
    const int most = (int)fmax(1, fmin(fitting, MOST_TILE_SAMPLES)),
              wanted = MIN(circuit->batch, 1 << 20);
    return divide_up(wanted, divide_up(wanted, most));
}

double gpu_engine_bytes(const Circuit *circuit) {
    return sizeof(Pair) * 4 * (double)circuit_area(circuit); // one padded kernel, on its way up
}

static bool allocate_fields(Arena *arena, GpuEngine *engine) {
    const Circuit *circuit = engine->base.circuit;
    const size_t tile = engine->base.concurrency * engine->links.room,
                 layer = tile * circuit->width;
    const size_t coefficients = engine->screen_starts[circuit->screen_count];
    TRY(engine->arrived = gpu_allocate(arena, layer * engine->layers, sizeof(Pair)));
    TRY(engine->leaving = gpu_allocate(arena, tile, sizeof(Pair)));
    TRY(engine->output = gpu_allocate(arena, tile, sizeof(Pair)));
    TRY(engine->screens = gpu_allocate(arena, coefficients, sizeof(Pair)));
    if (!circuit->differentiable)
        return true;
    TRY(engine->adjoints = gpu_allocate(arena, 2 * layer, sizeof(Pair)));
    TRY(engine->sums = gpu_allocate(arena, coefficients, sizeof(Pair)));
    engine->ops->clear(engine->sums, coefficients * sizeof(Pair));
    return true;
}

Engine *gpu_engine_create(Arena *arena, const Circuit *circuit) {
    static const EngineOps OPS = {.set_kernel = set_kernel,
                                  .set_screen = set_screen,
                                  .run = run,
                                  .collect = collect,
                                  .check = check};
    const Gpu *gpu = arena->context->gpu;
    GpuEngine *engine = NEW(arena, GpuEngine, 1);
    TRY(engine);
    *engine = (GpuEngine){.base = {.ops = &OPS, .circuit = circuit},
                          .context = arena->context,
                          .ops = gpu->ops,
                          .links = gpu_links_plan(gpu, circuit),
                          .samples = {circuit_samples(circuit, 0), circuit_samples(circuit, 1)},
                          .layers = circuit->differentiable ? circuit->stage_count + 1 : 2,
                          .screen_starts = NEW(arena, size_t, circuit->screen_count + 1)};
    TRY(engine->screen_starts);
    for (int i = 0; i < circuit->screen_count; i++)
        engine->screen_starts[i + 1] = engine->screen_starts[i] + screen_area(circuit, i);
    const double padded = (double)engine->links.padded[0] * engine->links.padded[1];
    TRY(fmax(padded, (double)engine->links.room) <= INT_MAX ||
        REFUSE(arena->context, "on a GPU, a padded field has at most %d samples", INT_MAX));
    engine->base.concurrency = choose_tile(engine);
    TRY(buffer_create(arena, engine->base.concurrency, sizeof(PackedShot), &engine->shots));
    TRY(gpu_links_create(arena, engine->base.concurrency, &engine->links));
    TRY(describe_windows(arena, engine));
    TRY(allocate_fields(arena, engine));
    return check(&engine->base) ? &engine->base : nullptr;
}
