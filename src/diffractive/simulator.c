#include "diffractive/simulator.h"

#include "backend/cpu/kernel_set.h"
#include "base/numeric.h"
#include "diffractive/noise.h"

#include <omp.h>

_Static_assert((int)MAX_TASKS <= (int)MAX_ARMS, "each task needs an arm");

// The smoothed view fades out between these frequencies, in cycles a pixel.
static const double FADE_START = 0.2, FADE_END = 0.4;

static bool is_gated(const Network *network) {
    return network->base.spec.readout.arms == ARMS_GATED;
}

static Path path_outline(const Network *network, const View *view, bool trains, int samples) {
    const int *grid = network->base.spec.optics.grid;
    const bool parallel_arms = !is_gated(network) && network->base.spec.layers.per_task > 1;
    return (Path){.pixels = {grid[0], grid[1]},
                  .oversampling = view->fineness,
                  .gap_count = network_depth(network) + 1,
                  .mask_count = network->mask_count,
                  .arm_count = parallel_arms ? network_arm_count(network) : 1,
                  .window_count = network->detectors.count,
                  .trains = trains,
                  .samples_at_once = samples};
}

double simulator_bytes(const Network *network, const View *view, bool trains) {
    const Path path = path_outline(network, view, trains, network->base.spec.train.batch);
    return engine_bytes(network->base.context, &path, network->method == METHOD_FRESNEL);
}

static bool build_gaps(Arena *arena, const Network *network, const View *view, Path *path) {
    const Spec *spec = &network->base.spec;
    const Kernel **gaps = NEW(arena, const Kernel *, path->gap_count);
    Kernel *kernels = NEW(arena, Kernel, path->gap_count);
    TRY((path->gaps = gaps) && kernels);
    for (int i = 0; i < path->gap_count; i++) {
        int same = 0;
        while (network_distance(network, same) != network_distance(network, i))
            same++;
        gaps[i] = &kernels[same];
        Gap gap = {spec->optics.wavelength,
                   spec->optics.pitch / view->fineness,
                   network_distance(network, i),
                   {path->pixels[0] * view->fineness, path->pixels[1] * view->fineness},
                   .periodic = view->kind == PHYSICS_PERIODIC,
                   .exact = network->method == METHOD_EXACT};
        if (view->kind == VIEW_SMOOTHED && gap.distance > 0) {
            gap.fade_start = FADE_START;
            gap.fade_end = FADE_END;
        }
        TRY(same < i || kernel_build(arena, &gap, &kernels[i]));
    }
    return true;
}

// Arms share the gap before the split, and are summed before the last gap.
static Stage route_stage(const Network *network, int task, int plane) {
    const int shared = network->base.spec.layers.shared;
    if (plane < shared || is_gated(network))
        return (Stage){plane, 1, {{0, network_mask(network, task, plane), 0}}};
    Stage stage = {plane, .branch_count = network_arm_count(network)};
    for (int arm = 0; arm < stage.branch_count; arm++)
        stage.branches[arm] = (Branch){plane == shared ? 0 : arm, network_mask(network, arm, plane),
                                       plane == network_depth(network) - 1 ? 0 : arm};
    return stage;
}

static bool build_routes(Arena *arena, Simulator *simulator) {
    const Network *network = simulator->network;
    const int depth = network_depth(network), tasks = network->base.spec.task_count;
    int *planes = NEW(arena, int, network->mask_count);
    TRY(simulator->path.mask_planes = planes);
    TRY(simulator->routes = NEW(arena, Stage, (size_t)tasks * depth));
    for (int task = 0; task < tasks; task++)
        for (int plane = 0; plane < depth; plane++) {
            simulator->routes[task * depth + plane] = route_stage(network, task, plane);
            planes[network_mask(network, task, plane)] = plane;
        }
    return true;
}

bool simulator_create(Arena *arena, const Network *network, const View *view, bool trains,
                      int samples_at_once, Simulator *simulator) {
    *simulator = (Simulator){network, .path = path_outline(network, view, trains, samples_at_once)};
    Path *path = &simulator->path;
    Window *windows = NEW(arena, Window, path->window_count);
    TRY(path->windows = windows);
    for (int i = 0; i < path->window_count; i++)
        for (int axis = 0; axis < 2; axis++) {
            windows[i].start[axis] = network->detectors.boxes[i][axis] * view->fineness;
            windows[i].size[axis] = network->detectors.boxes[i][axis + 2] * view->fineness;
        }
    TRY(build_gaps(arena, network, view, path) && build_routes(arena, simulator));
    TRY(simulator->engine = engine_create(arena, path));
    TRY(simulator->workspaces = NEW(arena, Workspace, simulator->engine->workers));
    for (int worker = 0; worker < simulator->engine->workers; worker++) {
        Workspace *own = &simulator->workspaces[worker];
        TRY(input_create(arena, &network->base.spec, view->fineness, &own->input));
        TRY(own->readings = NEW(arena, double, path->window_count));
        TRY(own->slopes = NEW(arena, double, path->window_count));
        TRY(own->re = NEW(arena, float, network->mask_area));
        TRY(own->im = NEW(arena, float, network->mask_area));
    }
    return true;
}

void simulator_load_masks(const Simulator *simulator, const RandomKey *key) {
    const Spec *spec = &simulator->network->base.spec;
    const Network *network = simulator->network;
    const KernelSet *kernels = kernel_set(network->base.context);
#pragma omp parallel for num_threads(simulator->engine->workers)
    for (int mask = 0; mask < network->mask_count; mask++) {
        const Workspace *own = &simulator->workspaces[omp_get_thread_num()];
        double amplitude = 1;
        if (simulator->path.mask_planes[mask] == spec->layers.shared)
            amplitude =
                noise_arm_amplitude(network, (mask - spec->layers.shared) / spec->layers.per_task,
                                    key ? spec->noise.splitter : 0);
        kernels->polar(network->base.state + mask * network->mask_area, (float)amplitude,
                       key ? (float)spec->noise.phase : 0, key ? random_bits(*key, mask) : 0,
                       network->mask_area, own->re, own->im);
        simulator->engine->ops->set_mask(simulator->engine, mask, own->re, own->im);
    }
}

static void to_pixel_units(const Simulator *simulator, double *values) {
    for (int i = 0; i < simulator->path.window_count; i++)
        values[i] /= square(simulator->path.oversampling);
}

void simulator_forward(const Simulator *simulator, int worker, int task) {
    Engine *engine = simulator->engine;
    const Workspace *own = &simulator->workspaces[worker];
    const int depth = network_depth(simulator->network);
    engine->ops->enter(engine, worker, &own->input.source);
    for (int plane = 0; plane < depth; plane++)
        engine->ops->forward(engine, worker, &simulator->routes[task * depth + plane]);
    engine->ops->detect(engine, worker, own->readings);
    to_pixel_units(simulator, own->readings);
}

void simulator_backward(const Simulator *simulator, int worker, int task) {
    Engine *engine = simulator->engine;
    const int depth = network_depth(simulator->network);
    to_pixel_units(simulator, simulator->workspaces[worker].slopes);
    engine->ops->reflect(engine, worker, simulator->workspaces[worker].slopes);
    for (int plane = depth - 1; plane >= 0; plane--)
        engine->ops->backward(engine, worker, &simulator->routes[task * depth + plane]);
}

void simulator_collect(const Simulator *simulator, float *gradient) {
    const Network *network = simulator->network;
#pragma omp parallel for num_threads(network->base.context->threads)
    for (int mask = 0; mask < network->mask_count; mask++)
        simulator->engine->ops->collect(simulator->engine, mask,
                                        gradient + mask * network->mask_area);
}
