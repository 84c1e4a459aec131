// A GPU is trusted only after each route has repeated a small pass of the CPU's.
#include "backend/buffer.h"
#include "backend/gpu/gpu.h"
#include "base/numeric.h"
#include "base/random.h"
#include "base/ranks.h"
#include "optics/gap.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum {
    ROWS = 40,
    COLUMNS = 48,
    AREA = ROWS * COLUMNS,
    OVERSAMPLING = 2,
    MASKS = 3,
    SAMPLES = 3,
    WINDOWS = 2
};

static const char *const ROUTE_NAMES[ROUTE_COUNT] = {"fft", "matrices", "tensor-cores"};
static const Branch BRANCHES[MASKS] = {{.screen = 0}, {.screen = 1}, {.screen = 2}};
static const Stage STAGES[] = {{.branch_count = 1, .branches = BRANCHES},
                               {.branch_count = 2, .branches = BRANCHES + 1}};
static const ScreenShape SCREENS[MASKS] = {{.stage = 0, .gradient = GRADIENT_OF_PHASE},
                                           {.stage = 1, .gradient = GRADIENT_OF_PHASE},
                                           {.stage = 1, .gradient = GRADIENT_OF_PHASE}};
static const Window DETECTORS[WINDOWS] = {{.start = {6, 10}, .size = {30, 26}},
                                          {.start = {42, 50}, .size = {24, 40}}};
static const double GRADIENTS[SAMPLES * WINDOWS] = {1, -0.5, 1, -0.5, 1, -0.5};

typedef struct {
    double powers[SAMPLES][WINDOWS];
    float gradients[MASKS * AREA];
} Outcome;

static bool run_circuit(Arena *arena, const Circuit *circuit, const Kernel *kernel,
                        Outcome *outcome) {
    enum { VALUES = 2 * (MASKS + SAMPLES) * AREA };
    Buffer values, seeds, powers, gradients;
    Engine *engine = engine_create(arena, circuit);
    TRY(engine);
    TRY(engine->ops->set_kernel(engine, 0, kernel));
    TRY(buffer_create(arena, VALUES, sizeof(float), &values));
    TRY(buffer_share(arena, GRADIENTS, sizeof GRADIENTS, &seeds));
    TRY(buffer_wrap(arena, outcome->powers, sizeof outcome->powers, &powers));
    TRY(buffer_wrap(arena, outcome->gradients, sizeof outcome->gradients, &gradients));
    for (int i = 0; i < VALUES; i++)
        ((float *)values.host)[i] = (float)random_between(0, i, -1, 1);
    buffer_upload(arena->context, &values, VALUES * sizeof(float));
    const float *next = values.device;
    for (int mask = 0; mask < MASKS; mask++, next += 2 * AREA)
        engine->ops->set_screen(engine, mask, next, next + AREA);
    const InputSet set = {
        .type = INPUT_FIELDS, .size = {ROWS, COLUMNS}, .shown = {ROWS, COLUMNS}, .values = next};
    Shot shots[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        shots[i] = (Shot){.set = &set, .index = i, .shift = {1, 1}};
    const Batch batch = {.count = SAMPLES,
                         .shots = shots,
                         .readings = powers.device,
                         .reading_gradients = seeds.device};
    TRY(engine->ops->run(engine, &batch));
    for (int mask = 0; mask < MASKS; mask++)
        engine->ops->collect(engine, mask, 0, (float *)gradients.device + mask * AREA);
    buffer_download(arena->context, &powers, sizeof outcome->powers);
    buffer_download(arena->context, &gradients, sizeof outcome->gradients);
    return engine_check(engine);
}

static bool run_pass(Context *context, Device device, Outcome *outcome) {
    SCOPED_ARENA(scratch, context);
    const Gap gap = {.wavelength = 532e-9,
                     .spacing = 18e-6,
                     .distance = 0.02,
                     .size = {ROWS * OVERSAMPLING, COLUMNS * OVERSAMPLING}};
    Kernel kernel;
    TRY(gap_kernel(&scratch, &gap, &kernel));
    const Circuit circuit = {.pixels = {ROWS, COLUMNS},
                             .oversampling = OVERSAMPLING,
                             .stage_count = COUNT_OF(STAGES),
                             .width = 1,
                             .link_kernels = (int[COUNT_OF(STAGES) + 1]){},
                             .kernel_count = 1,
                             .kernels = &kernel.shape,
                             .screen_count = MASKS,
                             .screens = SCREENS,
                             .route_count = 1,
                             .routes = STAGES,
                             .outputs = {gap.size[0], gap.size[1]},
                             .window_count = WINDOWS,
                             .windows = DETECTORS,
                             .differentiable = true,
                             .batch = SAMPLES};
    const Device own = context->device;
    context->device = device;
    const bool ran = run_circuit(&scratch, &circuit, &kernel, outcome);
    context->device = own;
    return ran;
}

static bool check_route(Context *context, const Outcome *wanted, Outcome *found) {
    TRY(run_pass(context, DEVICE_CUDA, found));
    double readings = 0, error = 0, size = 0;
    for (int i = 0; i < SAMPLES * WINDOWS; i++)
        readings += square(
            found->powers[i / WINDOWS][i % WINDOWS] / wanted->powers[i / WINDOWS][i % WINDOWS] - 1);
    for (int i = 0; i < MASKS * AREA; i++) {
        error += square(found->gradients[i] - wanted->gradients[i]);
        size += square(wanted->gradients[i]);
    }
    const bool rounds = context->gpu->route == ROUTE_TENSOR_CORES;
    return (sqrt(readings) < (rounds ? 1e-3 : 1e-4) &&
            sqrt(error / size) < (rounds ? 5e-3 : 1e-4)) ||
           FAIL(context,
                "the GPU disagrees with the CPU (by %s, %.2g in readings and %.2g in gradients), "
                "so it is not used",
                ROUTE_NAMES[context->gpu->route], sqrt(readings), sqrt(error / size));
}

static bool check_routes(Context *context, Gpu *gpu) {
    SCOPED_ARENA(scratch, context);
    Outcome *outcomes = NEW(&scratch, Outcome, 2);
    const char *forced = getenv("OPTONN_CUDA_ROUTE");
    GpuRoute chosen = ROUTE_FFT;
    while (forced && chosen < ROUTE_COUNT && strcasecmp(forced, ROUTE_NAMES[chosen]) != 0)
        chosen++;
    TRY(chosen < ROUTE_COUNT ||
        REFUSE(context, "OPTONN_CUDA_ROUTE is '%.40s'; use fft, matrices or tensor-cores", forced));
    chosen = forced ? chosen : ROUTE_TENSOR_CORES;
    TRY(outcomes && run_pass(context, DEVICE_CPU, outcomes));
    for (gpu->route = ROUTE_FFT; gpu->route <= chosen; gpu->route++)
        TRY(check_route(context, outcomes, outcomes + 1));
    *gpu = (Gpu){.ops = gpu->ops, .route = chosen, .route_forced = forced};
    return true;
}

bool gpu_adopt(Context *context, const GpuOps *ops, Gpu *gpu) {
    const char *cause = ops->open(context->ranks ? context->ranks->local_rank : 0);
    TRY(!cause || REFUSE(context, "no usable CUDA device (%s); use the device cpu", cause));
    *gpu = (Gpu){.ops = ops, .route_forced = true};
    context->gpu = gpu;
    return check_routes(context, gpu) || (context->gpu = nullptr);
}
