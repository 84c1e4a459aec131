// A GPU is trusted only after each route has repeated a small pass of the CPU's.
#include "backend/gpu/gpu.h"
#include "base/numeric.h"
#include "base/random.h"
#include "base/team.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum {
    ROWS = 40,
    COLUMNS = 48,
    AREA = ROWS * COLUMNS,
    FINENESS = 2,
    MASKS = 3,
    SAMPLES = 3,
    WINDOWS = 2
};

static const char *const ROUTE_NAMES[ROUTE_COUNT] = {"fft", "matrices", "tensor-cores"};
static const Stage STAGES[] = {{0, 1, {{0, 0, 0}}}, {1, 2, {{0, 1, 0}, {0, 2, 0}}}};

typedef struct {
    double powers[SAMPLES][WINDOWS];
    float gradients[MASKS * AREA];
} Outcome;

static void send_tile(Engine *engine, const Source *sources, int count, double *powers) {
    static const double SLOPES[SAMPLES * WINDOWS] = {1, -0.5, 1, -0.5, 1, -0.5};
    engine->ops->enter(engine, 0, sources, count);
    for (int i = 0; i < COUNT_OF(STAGES); i++)
        engine->ops->forward(engine, 0, &STAGES[i]);
    engine->ops->detect(engine, 0, powers);
    engine->ops->reflect(engine, 0, SLOPES);
    for (int i = COUNT_OF(STAGES) - 1; i >= 0; i--)
        engine->ops->backward(engine, 0, &STAGES[i]);
}

static bool run_pass(Context *context, Device device, Outcome *outcome) {
    SCOPED_ARENA(scratch, context);
    Kernel kernel;
    TRY(kernel_build(&scratch,
                     &(Gap){532e-9, 18e-6, 0.02, .size = {ROWS * FINENESS, COLUMNS * FINENESS}},
                     &kernel));
    const Path path = {{ROWS, COLUMNS},
                       FINENESS,
                       3,
                       (const Kernel *[]){&kernel, &kernel, &kernel},
                       MASKS,
                       (int[]){0, 1, 1},
                       1,
                       WINDOWS,
                       (Window[]){{{6, 10}, {30, 26}}, {{42, 50}, {24, 40}}},
                       true,
                       .samples_at_once = SAMPLES};
    const Device own = context->device;
    context->device = device;
    Engine *engine = engine_create(&scratch, &path);
    context->device = own;
    float *values = NEW(&scratch, float, 2 * (MASKS + SAMPLES) * AREA);
    TRY(engine && values);
    for (int i = 0; i < 2 * (MASKS + SAMPLES) * AREA; i++)
        values[i] = (float)random_between(0, i, -1, 1);
    for (int mask = 0; mask < MASKS; mask++, values += 2 * AREA)
        engine->ops->set_mask(engine, mask, values, values + AREA);
    int index[COLUMNS * FINENESS];
    Source sources[SAMPLES];
    for (int i = 0; i < COUNT_OF(index); i++)
        index[i] = i / FINENESS - 1;
    for (int i = 0; i < SAMPLES; i++)
        sources[i] =
            (Source){{ROWS, COLUMNS}, (const float complex *)values + i * AREA, {index, index}};
    for (int first = 0; first < SAMPLES; first += engine->tile)
        send_tile(engine, sources + first, MIN(engine->tile, SAMPLES - first),
                  outcome->powers[first]);
    for (int mask = 0; mask < MASKS; mask++)
        engine->ops->collect(engine, mask, 0, outcome->gradients + mask * AREA);
    return engine_check(engine);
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
    *gpu = (Gpu){gpu->ops, chosen, forced};
    return true;
}

bool gpu_adopt(Context *context, const GpuOps *ops, Gpu *gpu) {
    const char *cause = ops->open(context->team ? context->team->local_rank : 0);
    TRY(!cause || REFUSE(context, "no usable CUDA device (%s); use the device cpu", cause));
    *gpu = (Gpu){ops, .route_forced = true};
    context->gpu = gpu;
    return check_routes(context, gpu) || (context->gpu = nullptr);
}
