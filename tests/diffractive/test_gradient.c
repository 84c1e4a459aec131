// Every kernel set against the double-precision reference, and that against finite differences.
#include "check.h"

#include "backend/gpu/gpu.h"
#include "base/module.h"
#include "base/numeric.h"
#include "base/random.h"
#include "diffractive/network.h"
#include "run/run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 6, IMAGE_ROWS = 7, IMAGE_COLUMNS = 5, CASE_KEYS = 8 };

static const char BASE[] =
    "model: diffractive\n"
    "optics: {grid: 24, physics: sampled}\n"
    "layers: {shared: 2, per_task: 2}\n"
    "tasks: [{name: a, data: mnist, decide: min}, {name: b, data: mnist, weight: 2}]\n"
    "train: {batch: 6, skip_easy: false, whiten: 0, temperature: 5, fine_share: 0, finest_share: "
    "1}\n";
static const char THREE_TASKS[] = "[{name: a, data: mnist}, {name: b, data: mnist, decide: min},"
                                  " {name: c, data: mnist, jitter: 2}]";
static const char WITH_LENS[] =
    "[{gap: 2cm}, {mask: m}, {aperture: 0.7mm}, {gap: 2cm}, {split: {"
    "a: [{mask: p}, {gap: 1cm}], b: [{gap: 2cm}, {mask: q}]}}, {lens: 5cm}, {gap: 5cm}]";
static const char THZ[] = "{wavelength: 0.75mm, pitch: 0.4mm, distance: 4mm, grid: [19, 26]}";

static const Override CASES[][CASE_KEYS] = {
    {{"optics.physics", "periodic"}, {"optics.grid", "40"}},
    {{"optics.physics", "periodic"}, {"optics.grid", "[31, 37]"}},
    {{"optics.physics", "periodic"}, {"optics.grid", "[35, 18]"}, {"optics.method", "exact"}},
    {{"optics.grid", "[17, 45]"}, {"optics.distance", "[2cm, 3cm, 0, 1cm, 3cm]"}},
    {{"optics.grid", "[130, 9]"}, {"layers.shared", "0"}, {"input.encoding", "amplitude"}},
    {{"layers.per_task", "1"}, {"tasks", THREE_TASKS}, {"input.encoding", "phase"}},
    {{"input.encoding", "phase"}, {"readout.arms", "gated"}},
    {{"layers.per_task", "3"}, {"tasks", THREE_TASKS}, {"readout.detectors", "per_task"}},
    {{"layers.per_task", "0"}, {"layers.shared", "1"}, {"input.size", "4"}},
    {{"readout.arms", "gated"}, {"readout.differential", "true"}, {"train.smoothing", "0.1"}},
    {{"train.loss", "paper"}, {"train.l2", "1e-4"}, {"train.temperature", "500"}},
    {{"optics.physics", "faithful"}, {"optics.grid", "[21, 18]"}},
    {{"optics.physics", "faithful"}, {"optics.grid", "17"}, {"optics.oversample", "3"}},
    {{"optics.physics", "faithful"}, {"optics.grid", "60"}, {"train.finest_share", "0"}},
    {{"optics", THZ}},
    {{"noise", "{phase: 0.3, splitter: -0.1}"}},
    {{"noise", "{shift: 50um, gap: 1mm}"}},
    {{"noise", "{shift: 30um}"}, {"optics", "{physics: faithful, grid: [14, 17], oversample: 2}"}},
    {{"noise", "{shift: 80um, crosstalk: 0.1, wavelength: 9nm}"}, {"optics.physics", "periodic"}},
    {{"masks", "{index: 1.7, extinction: 0.05}"}},
    {{"masks.response", "[[0, 0, 0.5], [100, 3, 1], [200, 5.5, 0.7]]"}},
    {{"optics", THZ}, {"optics.physics", "faithful"}, {"optics.oversample", "2"}},
    {{"masks", "{fill_factor: 0.8}"}, {"optics", "{physics: faithful, grid: 15, oversample: 4}"}},
    {{"masks", "{unmodulated: 0.2, fill_factor: 0.9}"}, {"source.waist", "0.3mm"}},
    {{"path", WITH_LENS}, {"camera", "{pitch: 7um, size: [90, 150]}"}, {"noise.gap", "1mm"}},
    {{"path", WITH_LENS}, {"optics", "{physics: faithful, grid: 20}"}, {"readout.arms", "gated"}},
    {{"path", WITH_LENS}, {"optics.physics", "faithful"}, {"train.finest_share", "0"}},
    {{"path", WITH_LENS}, {"optics", "{method: exact, grid: 20}"}, {"camera.pitch", "30um"}},
};

typedef struct {
    Model *model;
    Splits data[MAX_TASKS];
    Pick picks[SAMPLES];
    float *gradient, *readings;
    double loss;
    bool by_operator; // set before it is run
} Trial;

static double loss_at(Trial *trial, int step, float *gradient) {
    double loss;
    assert_true(trial->model->ops->gradient(trial->model,
                                            &(Step){step, step, SAMPLES, trial->picks, 0, SAMPLES},
                                            gradient, (Tally[MAX_TASKS]){}, &loss));
    return loss;
}

static double loss_of(Trial *trial, float *gradient) {
    return loss_at(trial, 0, gradient);
}

static void run_trial(Arena *arena, const Override *keys, Trial *trial) {
    static const int LABELS[SAMPLES] = {0, 1, 2, 1, 0, 2};
    static uint8_t pixels[SAMPLES * IMAGE_ROWS * IMAGE_COLUMNS];
    for (int i = IMAGE_ROWS * IMAGE_COLUMNS; i < COUNT_OF(pixels); i++) // the first stays black
        pixels[i] = (uint8_t)random_bits(1, i);
    Context *context = arena->context;
    Spec *spec = NEW(arena, Spec, 1);
    bool ready = spec && spec_parse(context, (Bytes){(const unsigned char *)BASE, strlen(BASE)},
                                    "case", ".", spec);
    for (; ready && keys->key; keys++)
        ready = spec_set(context, spec, keys->key, keys->value, false);
    const TaskShape shapes[] = {{.classes = 3}, {.classes = 4}, {.classes = 3}};
    Model *model = trial->model = ready ? model_create(arena, spec, shapes, true) : nullptr;
    REQUIRE(model, "%s", context->message);
    const Samples samples =
        samples_of((Images){SAMPLES, {IMAGE_ROWS, IMAGE_COLUMNS}, .bytes = pixels}, LABELS);
    for (int i = 0; i < SAMPLES; i++) {
        trial->data[i].train = samples;
        trial->picks[i] = (Pick){i % spec->task_count, i};
    }
    TrainingStage stages[MAX_TRAINING_STAGES];
    model->spec.train.by = trial->by_operator ? BY_THE_OPERATOR : BY_EACH_SAMPLE;
    model->spec.train.inputs = IMAGE_ROWS * IMAGE_COLUMNS;
    model->spec.train.roughness = 1.5;
    Pace pace = usual_pace(trial->data, spec->task_count, SAMPLES);
    REQUIRE(model->ops->choose_pace(model, arena, trial->data, &pace), "%s", context->message);
    const Operators *operators = ((Network *)model)->operators;
    for (int i = 0; operators && i < operators->count; i++)
        for (int k = 0; k < operators->each[i].principal.count; k++)
            operators->each[i].gains[k] = 1;
    int stage = model->ops->plan(model, pace.steps_an_epoch, stages) - 1;
    while (stages[stage].steps == 0)
        stage--;
    trial->gradient = NEW(arena, float, model->parameter_count);
    trial->readings = NEW(arena, float, (size_t)SAMPLES * model->output_count);
    Fidelity fidelity = stages[stage].fidelity;
    fidelity.by_training = false;
    const Query query = {1, samples, trial->readings, NEW(arena, float, SAMPLES)};
    REQUIRE(model->ops->respond(model, &fidelity, &query, 1) &&
                model->ops->begin_stage(model, arena, stage, trial->data, false),
            "%s", context->message);
    trial->loss = loss_of(trial, trial->gradient);
}

static double relative_difference(const float *found, const float *wanted, size_t count) {
    double error = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        error += square(found[i] - wanted[i]);
        size += square(wanted[i]);
    }
    return sqrt(error / size);
}

// Along a random direction in each mask in turn.
static void check_finite_differences(Arena *arena, int index, Trial *trial) {
    Model *model = trial->model;
    const size_t area = (size_t)model->spec.optics.grid[0] * model->spec.optics.grid[1];
    float *unused = NEW(arena, float, model->parameter_count), *start = NEW(arena, float, area);
    for (size_t first = 0; first < model->parameter_count; first += area) {
        // A measured amplitude is joined by straight lines, whose corners a step may cross.
        const double step = 0x1p-8, tolerance = model->spec.masks.response.count ? 1e-2 : 2e-3;
        double slope = 0, norm = 0, losses[2];
        memcpy(start, model->state + first, area * sizeof *start);
        for (int side = 0; side < 2; side++) {
            for (size_t i = 0; i < area; i++) {
                const double direction = random_bits(first, i) & 1 ? 1 : -1;
                model->state[first + i] = (float)(start[i] + (side ? step : -step) * direction);
                slope += side * direction * trial->gradient[first + i];
                norm += side * square(trial->gradient[first + i]);
            }
            losses[side] = loss_of(trial, unused);
        }
        memcpy(model->state + first, start, area * sizeof *start);
        const double estimate = (losses[1] - losses[0]) / (2 * step);
        REQUIRE(norm > 0 && fabs(estimate - slope) < tolerance * sqrt(norm),
                "case %d, mask %zu: slope %g, but finite differences give %g", index, first / area,
                slope, estimate);
    }
}

static void check_trial(Arena *arena, int index, const Trial *reference, const char *name,
                        double rounding) {
    Trial fast = {};
    run_trial(arena, CASES[index], &fast);
    const Model *model = fast.model;
    float brightest = 0;
    for (int i = 0; i < SAMPLES * model->output_count; i++)
        brightest = fmaxf(brightest, reference->readings[i]);
    // Rounding errs by a share of the brightest field, and a reading by that times its own.
    for (int i = 0; i < SAMPLES * model->output_count; i++)
        REQUIRE(fabsf(fast.readings[i] - reference->readings[i]) <=
                    2e-5 * sqrtf(reference->readings[i] * brightest),
                "case %d, %s: reading %d is %g, not %g", index, name, i, fast.readings[i],
                reference->readings[i]);
    const double error =
        relative_difference(fast.gradient, reference->gradient, model->parameter_count);
    REQUIRE(error < 10 * rounding && fabs(fast.loss / reference->loss - 1) < rounding,
            "case %d, %s: the gradient is off by %g, and the loss by %g", index, name, error,
            fast.loss / reference->loss - 1);
}

TEST(the_reference_matches_finite_differences) {
    Context context;
    assert_true(context_init(&context));
    context.device = DEVICE_REFERENCE;
    for (int index = 0; index < COUNT_OF(CASES); index++) {
        SCOPED_ARENA(arena, &context);
        Trial reference = {};
        run_trial(&arena, CASES[index], &reference);
        check_finite_differences(&arena, index, &reference);
    }
}

TEST(kernels_match_the_reference) {
    for (int index = 0; index < COUNT_OF(CASES); index++) {
        Context context;
        assert_true(context_init(&context));
        context.device = DEVICE_REFERENCE;
        SCOPED_ARENA(arena, &context);
        Trial reference = {};
        run_trial(&arena, CASES[index], &reference);
        context.device = DEVICE_CPU;
        for (context.isa = 0; context.isa < ISA_COUNT; context.isa++) {
            context.threads = 1 + (index + (int)context.isa) % 2;
            if (isa_is_supported(context.isa))
                check_trial(&arena, index, &reference, ISA_NAMES[context.isa], 1e-5);
        }
    }
}

// With all its inputs and no damping, it is another way to the same gradient.
static void check_operator(Context *context, int stride) {
    enum { LATE_STEP = 6400 }; // uses every pattern
    for (int index = 0; index < COUNT_OF(CASES); index += stride) {
        SCOPED_ARENA(arena, context);
        Trial samples = {}, operator = {.by_operator = true};
        run_trial(&arena, CASES[index], &samples);
        const Spec *spec = &samples.model->spec;
        if (spec->tasks[spec->task_count - 1].jitter > 0 || spec->noise.gap > 0 ||
            spec->noise.wavelength > 0)
            continue;
        run_trial(&arena, CASES[index], &operator);
        const double wanted = loss_at(&samples, LATE_STEP, samples.gradient);
        const double found = loss_at(&operator, LATE_STEP, operator.gradient);
        const double error = relative_difference(operator.gradient, samples.gradient,
                                                 samples.model->parameter_count);
        REQUIRE(error < 1e-3 && fabs(found / wanted - 1) < 1e-4,
                "case %d: the gradient is off by %g, and the loss by %g", index, error,
                found / wanted - 1);
    }
}

TEST(both_ways_to_train_find_one_gradient) {
    Context context;
    assert_true(context_init(&context));
    context.threads = 2;
    check_operator(&context, 1);
}

// On whichever module is found: the stand-in under CTest, or else a real GPU.
TEST(the_gpu_engine_matches_the_reference) {
    Context context;
    Gpu gpu;
    assert_true(context_init(&context));
    const GpuOps *ops = module_load(&context, "cuda", "the CUDA toolkit");
    REQUIRE(ops && gpu_adopt(&context, ops, &gpu), "%s", context.message);
    for (int index = 0; index < COUNT_OF(CASES); index++) {
        SCOPED_ARENA(arena, &context);
        Trial reference = {};
        context.device = DEVICE_REFERENCE;
        run_trial(&arena, CASES[index], &reference);
        context.device = DEVICE_CUDA;
        for (gpu.route = 0; gpu.route < ROUTE_COUNT; gpu.route++)
            check_trial(&arena, index, &reference, "GPU",
                        gpu.route == ROUTE_TENSOR_CORES ? 1e-3 : 1e-5);
    }
    enum { SLOW_STRIDE = 12 }; // through the cases
    gpu.route = ROUTE_FFT;
    check_operator(&context, SLOW_STRIDE);
    context.device = DEVICE_REFERENCE;
    check_operator(&context, SLOW_STRIDE);
}

// Averaged over many steps, skipping easy samples must leave the gradient as it was.
TEST(skipping_easy_samples_is_unbiased) {
    enum { STEPS = 1500 };
    Context context;
    assert_true(context_init(&context));
    context.threads = 1;
    SCOPED_ARENA(arena, &context);
    Trial trial = {};
    run_trial(&arena, (Override[]){{"optics.grid", "12"}, {"train.temperature", "8"}, {0}}, &trial);
    Model *model = trial.model;
    for (int step = 0; step < 150; step++) { // plain descent, until the samples are easy
        loss_of(&trial, trial.gradient);
        for (size_t i = 0; i < model->parameter_count; i++)
            model->state[i] -= trial.gradient[i];
    }
    loss_of(&trial, trial.gradient);
    model->spec.train.skip_easy = true;
    assert_true(model->ops->begin_stage(model, &arena, 0, trial.data, false));
    float *one = NEW(&arena, float, model->parameter_count),
          *mean = NEW(&arena, float, model->parameter_count);
    double spread = 0;
    for (int step = 0; step < STEPS; step++) {
        loss_at(&trial, step, one);
        spread += relative_difference(one, trial.gradient, model->parameter_count) / STEPS;
        for (size_t i = 0; i < model->parameter_count; i++)
            mean[i] += one[i] / STEPS;
    }
    const double bias = relative_difference(mean, trial.gradient, model->parameter_count);
    REQUIRE(spread > 0.2 && bias < 0.1 * spread, "spread %g, bias %g", spread, bias);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_matches_finite_differences),
        cmocka_unit_test(kernels_match_the_reference),
        cmocka_unit_test(the_gpu_engine_matches_the_reference),
        cmocka_unit_test(both_ways_to_train_find_one_gradient),
        cmocka_unit_test(skipping_easy_samples_is_unbiased),
    };
    cmocka_set_skip_filter(getenv("OPTONN_SKIP_TESTS"));
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
