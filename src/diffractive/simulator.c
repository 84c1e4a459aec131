#include "diffractive/simulator.h"

#include "base/numeric.h"
#include "diffractive/noise.h"

static_assert((int)MAX_TASKS <= (int)MAX_ARMS, "each task needs an arm");

// The smoothed view fades out between these frequencies, in cycles a pixel.
constexpr double FADE_START = 0.2;
constexpr double FADE_END = 0.4;

struct KeptKernel {
    View view;
    double distance;
    Kernel kernel;
    KeptKernel *next;
};

static bool takes_one_arm(const Network *network, const Simulation *simulation) {
    return network->base.spec.readout.arms == ARMS_GATED ||
           (simulation->gaps > 0 && simulation->gaps <= network_depth(network));
}

static Simulator outline(const Network *network, const Simulation *simulation) {
    const int *grid = network->base.spec.optics.grid, fineness = simulation->view->fineness;
    const bool parallel_arms =
        !takes_one_arm(network, simulation) && network->base.spec.layers.per_task > 1;
    const Masks masks = masks_outline(network, simulation->view, simulation->bench);
    const int refined = masks.displaced ? fineness : 1;
    return (Simulator){
        .masks = masks,
        .path = {.pixels = {grid[0] * refined, grid[1] * refined},
                 .oversampling = fineness / refined,
                 .gap_count = simulation->gaps ? simulation->gaps : network_depth(network) + 1,
                 .mask_count = network->mask_count,
                 .arm_count = parallel_arms ? network_arm_count(network) : 1,
                 .window_count = simulation->gaps ? 1 : network->detectors.count,
                 .trains = simulation->trains,
                 .of_coefficients = masks_need_coefficients(&masks),
                 .samples_at_once = simulation->samples_at_once}};
}

double simulator_bytes(const Network *network, Simulation simulation) {
    const Simulator simulator = outline(network, &simulation);
    return masks_bytes(&simulator.masks) +
           engine_bytes(network->base.context, &simulator.path, network->method == METHOD_FRESNEL);
}

// An exact kernel is slow to build, so the network keeps those that many draws or pictures share.
static const Kernel *kernel_of(Arena *arena, Network *network, const Simulation *simulation,
                               const Gap *gap) {
    const View *view = simulation->view;
    const bool keeps =
        simulation->bench ? !noise_moves_gaps(&network->base.spec.noise) : simulation->gaps > 0;
    for (const KeptKernel *kept = network->kept_kernels; keeps && kept; kept = kept->next)
        if (kept->view.kind == view->kind && kept->view.fineness == view->fineness &&
            kept->distance == gap->distance)
            return &kept->kernel;
    Arena *owner = keeps ? network->arena : arena;
    KeptKernel *made = NEW(owner, KeptKernel, 1);
    TRY(made);
    *made = (KeptKernel){*view, gap->distance, .next = network->kept_kernels};
    TRY(kernel_build(owner, gap, &made->kernel));
    if (keeps)
        network->kept_kernels = made;
    return &made->kernel;
}

static bool build_gaps(Arena *arena, const Simulation *simulation, Simulator *simulator) {
    Network *network = simulator->network;
    const Spec *spec = &network->base.spec;
    const View *view = simulation->view;
    const RandomKey *bench = simulation->bench;
    const Kernel **gaps = NEW(arena, const Kernel *, simulator->path.gap_count);
    TRY(simulator->path.gaps = gaps);
    const double wavelength =
        spec->optics.wavelength +
        (bench ? noise_within(*bench, DRAW_WAVELENGTH, 0, spec->noise.wavelength) : 0);
    simulator->masks.stretch = spec->optics.wavelength / wavelength;
    double distances[MAX_LAYERS + 1];
    for (int i = 0; i < simulator->path.gap_count; i++) {
        distances[i] = network_distance(network, i);
        if (bench && distances[i] > 0)
            distances[i] += noise_within(*bench, DRAW_GAPS, i, spec->noise.gap);
        int same = 0;
        while (same < i && distances[same] != distances[i])
            same++;
        Gap gap = {wavelength,
                   spec->optics.pitch / view->fineness,
                   distances[i],
                   {spec->optics.grid[0] * view->fineness, spec->optics.grid[1] * view->fineness},
                   .periodic = view->kind == PHYSICS_PERIODIC,
                   .exact = network->method == METHOD_EXACT};
        if (view->kind == VIEW_SMOOTHED && gap.distance > 0) {
            gap.fade_start = FADE_START;
            gap.fade_end = FADE_END;
        }
        TRY(gaps[i] = same < i ? gaps[same] : kernel_of(arena, network, simulation, &gap));
    }
    return true;
}

// Arms share the gap before the split, and are summed before the last gap.
static Stage route_stage(const Network *network, int task, int plane, bool one_arm) {
    const int shared = network->base.spec.layers.shared;
    if (plane < shared || one_arm)
        return (Stage){plane, 1, {{0, network_mask(network, task, plane), 0}}};
    Stage stage = {plane, .branch_count = network_arm_count(network)};
    for (int arm = 0; arm < stage.branch_count; arm++)
        stage.branches[arm] = (Branch){plane == shared ? 0 : arm, network_mask(network, arm, plane),
                                       plane == network_depth(network) - 1 ? 0 : arm};
    return stage;
}

static bool build_routes(Arena *arena, const Simulation *simulation, Simulator *simulator) {
    const Network *network = simulator->network;
    const int depth = network_depth(network), tasks = network->base.spec.task_count;
    int *planes = NEW(arena, int, network->mask_count);
    TRY(simulator->path.mask_planes = planes);
    TRY(simulator->routes = NEW(arena, Stage, (size_t)tasks * depth));
    for (int task = 0; task < tasks; task++)
        for (int plane = 0; plane < depth; plane++) {
            simulator->routes[task * depth + plane] =
                route_stage(network, task, plane, takes_one_arm(network, simulation));
            planes[network_mask(network, task, plane)] = plane;
        }
    return true;
}

static bool build_windows(Arena *arena, const Simulation *simulation, Simulator *simulator) {
    const Network *network = simulator->network;
    const int *grid = network->base.spec.optics.grid, whole[4] = {0, 0, grid[0], grid[1]};
    Window *windows = NEW(arena, Window, simulator->path.window_count);
    TRY(simulator->path.windows = windows);
    for (int i = 0; i < simulator->path.window_count; i++)
        for (int axis = 0; axis < 2; axis++) {
            const int *box = simulation->gaps ? whole : network->detectors.boxes[i];
            windows[i].start[axis] = box[axis] * simulation->view->fineness;
            windows[i].size[axis] = box[axis + 2] * simulation->view->fineness;
        }
    return true;
}

static bool create_workspace(Arena *arena, const Simulator *simulator, Workspace *own) {
    const size_t tile = (size_t)simulator->engine->tile,
                 readings = tile * simulator->path.window_count;
    *own = (Workspace){NEW(arena, Input, tile), NEW(arena, Source, tile),
                       NEW(arena, double, readings), NEW(arena, double, readings)};
    TRY(own->inputs && own->sources && own->readings && own->slopes);
    for (size_t i = 0; i < tile; i++)
        TRY(input_create(arena, &simulator->network->base.spec, simulator->masks.fineness,
                         &own->inputs[i]));
    return true;
}

bool simulator_create(Arena *arena, Network *network, Simulation simulation, Simulator *simulator) {
    *simulator = outline(network, &simulation);
    simulator->network = network;
    TRY(build_windows(arena, &simulation, simulator) && build_gaps(arena, &simulation, simulator) &&
        build_routes(arena, &simulation, simulator));
    TRY(masks_create(arena, &simulator->masks) &&
        (simulator->engine = engine_create(arena, &simulator->path)));
    TRY(simulator->workspaces = NEW(arena, Workspace, simulator->engine->workers));
    for (int worker = 0; worker < simulator->engine->workers; worker++)
        TRY(create_workspace(arena, simulator, &simulator->workspaces[worker]));
    return true;
}

void simulator_place(const Simulator *simulator, const Images *images) {
    for (int worker = 0; worker < simulator->engine->workers; worker++)
        for (int i = 0; i < simulator->engine->tile; i++)
            input_place(&simulator->workspaces[worker].inputs[i], images, (int[2]){});
}

static void to_pixel_units(const Simulator *simulator, int count, double *values) {
    for (int i = 0; i < count * simulator->path.window_count; i++)
        values[i] /= square(simulator->masks.fineness);
}

void simulator_forward(const Simulator *simulator, int worker, int task, int count) {
    Engine *engine = simulator->engine;
    const Workspace *own = &simulator->workspaces[worker];
    const Stage *route = simulator->routes + task * network_depth(simulator->network);
    for (int i = 0; i < count; i++)
        own->sources[i] = own->inputs[i].source;
    engine->ops->enter(engine, worker, own->sources, count);
    for (int plane = 0; plane < simulator->path.gap_count - 1; plane++)
        engine->ops->forward(engine, worker, &route[plane]);
    engine->ops->detect(engine, worker, own->readings);
    to_pixel_units(simulator, count, own->readings);
}

void simulator_backward(const Simulator *simulator, int worker, int task, int count) {
    Engine *engine = simulator->engine;
    const int depth = network_depth(simulator->network);
    to_pixel_units(simulator, count, simulator->workspaces[worker].slopes);
    engine->ops->reflect(engine, worker, simulator->workspaces[worker].slopes);
    for (int plane = depth - 1; plane >= 0; plane--)
        engine->ops->backward(engine, worker, &simulator->routes[task * depth + plane]);
}
