// Whole fields through every path: each back end against the reference, one adjoint test for all
// elements, and finite differences for every phase and pose.
#include "diffractive/paths.h"

#include "backend/gpu/gpu.h"
#include "base/module.h"
#include "simulation/inputs.h"
#include "simulation/simulator.h"

enum { FIELDS = 3 };

// The loss is Re <weights, output>, so `weights` is its gradient on the output.
typedef struct {
    Network *network;
    Simulator *simulator;
    Conditions conditions;
    Pose *poses, *on_poses;
    Shot shots[FIELDS];
    size_t in_count, out_count;
    float complex *in, *out, *weights, *on_in;
    float *on_phases;
} Trial;

static double dot(const float complex *a, const float complex *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)crealf(a[i]) * crealf(b[i]) + (double)cimagf(a[i]) * cimagf(b[i]);
    return sum;
}

static double loss_of(Trial *trial) {
    const Batch batch = {.count = FIELDS, .shots = trial->shots};
    REQUIRE(simulator_set(trial->simulator, &trial->conditions), "%s",
            trial->simulator->context->message);
    assert_true(simulator_find_fields(trial->simulator, batch, trial->out));
    return dot(trial->weights, trial->out, trial->out_count);
}

static void find_gradients(Arena *arena, Trial *trial) {
    Buffer weights, on_in;
    assert_true(
        buffer_share(arena, trial->weights, trial->out_count * sizeof(float complex), &weights));
    assert_true(buffer_wrap(arena, trial->on_in, trial->in_count * sizeof(float complex), &on_in));
    const Batch batch = {.count = FIELDS,
                         .shots = trial->shots,
                         .field_gradients = weights.device,
                         .input_gradients = on_in.device};
    assert_true(simulator_run(trial->simulator, &batch));
    buffer_download(arena->context, &on_in, trial->in_count * sizeof(float complex));
    assert_true(simulator_collect(trial->simulator, trial->on_phases, trial->on_poses));
}

// How far a pose goes before the light changes by about a radian.
static double pose_scale(const Network *network, const Element *element, PoseField field) {
    const Bench *bench = &network->bench;
    const double spacing = bench->pitch / network->base.fidelity.oversampling;
    if (field == POSE_LENGTH)
        return fmin(square(spacing) / bench->wavelength, fabs(element->lengths[0]) / 30);
    if (field == POSE_ROTATION)
        return spacing / (bench->pitch * bench->pixels[0]);
    return field == POSE_PHASE ? 1 : spacing / 3;
}

static bool has_pose(const Element *element, PoseField field) {
    return element->kind->poses & 1U << field;
}

static Trial run_trial(Arena *arena, const char *keys, bool posed) {
    Trial trial = {.network = network_of(arena, keys)};
    const Bench *bench = &trial.network->bench;
    const Setup setup = network_setup(trial.network);
    PlanRequest request = setup_request(&setup, &trial.network->base.fidelity, FIELDS);
    request.takes_flat = false;
    request.takes_smooth = request.differentiable = true;
    request.pose_gradients = posed;
    trial.simulator = simulator_create(arena, bench, &request, nullptr);
    REQUIRE(trial.simulator, "%s: %s", keys, arena->context->message);
    trial.in_count = FIELDS * bench_pixels(bench);
    trial.out_count = FIELDS * circuit_output_area(&trial.simulator->plan.circuit);
    trial.in = NEW(arena, float complex, 2 * (trial.in_count + trial.out_count));
    trial.poses = NEW(arena, Pose, 2 * (size_t)bench->element_count);
    trial.on_phases = NEW(arena, float, trial.network->base.parameter_count);
    REQUIRE(trial.in && trial.poses && trial.on_phases, "no memory");
    trial.on_in = trial.in + trial.in_count;
    trial.out = trial.on_in + trial.in_count;
    trial.weights = trial.out + trial.out_count;
    trial.on_poses = trial.poses + bench->element_count;
    fill_randomly(1, trial.in_count, 1, trial.in);
    fill_randomly(2, trial.out_count, 1, trial.weights);
    for (int i = 0; posed && i < bench->element_count; i++)
        for (PoseField field = 0; field < POSE_SIZE; field++)
            if (has_pose(&bench->elements[i], field))
                trial.poses[i].of[field] = pose_scale(trial.network, &bench->elements[i], field) *
                                           random_between(i, field, -1, 1);
    trial.conditions = setup_conditions(&setup);
    trial.conditions.poses = trial.poses;
    Inputs *inputs = NEW(arena, Inputs, 1);
    const Images fields = {
        .count = FIELDS, .size = {bench->pixels[0], bench->pixels[1]}, .fields = trial.in};
    REQUIRE(inputs && inputs_create(arena, &setup, &fields, true, inputs), "no memory");
    for (int i = 0; i < FIELDS; i++)
        trial.shots[i] = (Shot){.set = &inputs->device,
                                .index = i,
                                .route = plan_route(&trial.simulator->plan, 0, true)};
    loss_of(&trial);
    find_gradients(arena, &trial);
    return trial;
}

static double difference(const float *found, const float *wanted, size_t count) {
    double error = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        error += square(found[i] - wanted[i]);
        size += square(wanted[i]);
    }
    return count > 0 ? sqrt(error / size) : 0;
}

static void check_against(Arena *arena, int index, bool posed, const Trial *wanted,
                          const char *name, double rounding) {
    const Trial found = run_trial(arena, PATHS[index], posed);
    const double errors[] = {
        difference((const float *)found.out, (const float *)wanted->out, 2 * found.out_count),
        difference((const float *)found.on_in, (const float *)wanted->on_in, 2 * found.in_count),
        difference(found.on_phases, wanted->on_phases, found.network->base.parameter_count)};
    REQUIRE(errors[0] < rounding && errors[1] < rounding && errors[2] < rounding,
            "path %d, %s: the field is off by %g, and the gradients by %g and %g", index, name,
            errors[0], errors[1], errors[2]);
    const Bench *bench = &found.network->bench;
    const double size = sqrt(dot(wanted->out, wanted->out, wanted->out_count));
    for (int i = 0; posed && i < bench->element_count; i++)
        for (PoseField field = 0; field < POSE_SIZE; field++)
            REQUIRE(fabs(found.on_poses[i].of[field] - wanted->on_poses[i].of[field]) *
                            pose_scale(found.network, &bench->elements[i], field) <=
                        10 * rounding * size,
                    "path %d, %s: the gradient on pose %d of element %d differs", index, name,
                    field, i);
}

TEST(kernels_match_the_reference) {
    for (int index = 0; index < 2 * COUNT_OF(PATHS); index++) {
        Context context;
        assert_true(context_init(&context));
        SCOPED_ARENA(arena, &context);
        context.device = DEVICE_REFERENCE;
        context.threads = 1;
        const Trial reference = run_trial(&arena, PATHS[index / 2], index % 2);
        context.device = DEVICE_CPU;
        for (context.isa = 0; context.isa < ISA_COUNT; context.isa++) {
            context.threads = 1 + (index + (int)context.isa) % 2;
            if (isa_is_supported(context.isa))
                check_against(&arena, index / 2, index % 2, &reference, ISA_NAMES[context.isa],
                              1e-5);
        }
    }
}

TEST(the_gpu_engine_matches_the_reference) {
    Context context;
    Gpu gpu;
    assert_true(context_init(&context));
    const GpuOps *ops = module_load(&context, "cuda", "the CUDA toolkit");
    REQUIRE(ops && gpu_adopt(&context, ops, &gpu), "%s", context.message);
    for (int index = 0; index < COUNT_OF(PATHS); index++) {
        SCOPED_ARENA(arena, &context);
        const bool posed = index % 3 == 0;
        context.device = DEVICE_REFERENCE;
        const Trial reference = run_trial(&arena, PATHS[index], posed);
        context.device = DEVICE_CUDA;
        for (gpu.route = 0; gpu.route < ROUTE_COUNT; gpu.route++)
            check_against(&arena, index, posed, &reference, "GPU",
                          gpu.route == ROUTE_TENSOR_CORES ? 3e-3 : 1e-5);
    }
}

// <w, A x> = <A* w, x>
TEST(the_adjoint_holds_for_every_element) {
    Context context;
    assert_true(context_init(&context));
    context.threads = 1;
    for (int index = 0; index < 2 * COUNT_OF(PATHS); index++) {
        SCOPED_ARENA(arena, &context);
        const Trial trial = run_trial(&arena, PATHS[index / 2], index % 2);
        const double there = dot(trial.weights, trial.out, trial.out_count),
                     back = dot(trial.on_in, trial.in, trial.in_count);
        const double size = sqrt(dot(trial.out, trial.out, trial.out_count));
        REQUIRE(size > 0.1 && fabs(there - back) < 1e-5 * size,
                "path %d: %.9g there, and %.9g back", index / 2, there, back);
    }
}

static void check_phases(int index, Trial *trial, double size) {
    const double step = 0x1p-7;
    const size_t area = trial->network->mask_area;
    for (size_t first = 0; first < trial->network->base.parameter_count; first += area) {
        float *phases = trial->network->base.state + first;
        double derivative = 0, losses[2];
        for (int side = 0; side < 3; side++) {
            for (size_t i = 0; i < area; i++) {
                const double direction = random_bits(first, i) & 1 ? 1 : -1;
                phases[i] += (float)((side == 1 ? 2 : -1) * step * direction);
                derivative += side == 0 ? direction * trial->on_phases[first + i] : 0;
            }
            if (side < 2)
                losses[side] = loss_of(trial);
        }
        const double estimate = (losses[1] - losses[0]) / (2 * step);
        REQUIRE(derivative != 0 && fabs(estimate - derivative) < 1e-3 * size,
                "path %d, phases from %zu: %g, but finite differences give %g", index, first,
                derivative, estimate);
    }
}

static void check_pose(int index, Trial *trial, int element, PoseField field, double size) {
    const double scale =
                     pose_scale(trial->network, &trial->network->bench.elements[element], field),
                 step = 0.01 * scale;
    double *value = &trial->poses[element].of[field], losses[2];
    const double start = *value, derivative = trial->on_poses[element].of[field];
    for (int side = 0; side < 2; side++) {
        *value = start + (side ? step : -step);
        losses[side] = loss_of(trial);
    }
    *value = start;
    const double estimate = (losses[1] - losses[0]) / (2 * step);
    REQUIRE(fabs(estimate - derivative) <= 0.02 * fabs(estimate) + 2e-3 * size / scale,
            "path %d, element %d, pose %d: %g, but finite differences give %g", index, element,
            field, derivative, estimate);
}

// Each pose is set on the one simulator, which is never built again.
TEST(the_gradients_match_finite_differences) {
    Context context;
    assert_true(context_init(&context));
    context.threads = 1;
    for (int index = 0; index < COUNT_OF(PATHS); index++) {
        SCOPED_ARENA(arena, &context);
        Trial trial = run_trial(&arena, PATHS[index], true);
        const Bench *bench = &trial.network->bench;
        const double size = sqrt(dot(trial.out, trial.out, trial.out_count));
        check_phases(index, &trial, size);
        for (int i = 0; i < bench->element_count; i++)
            for (PoseField field = 0; field < POSE_SIZE; field++)
                if (has_pose(&bench->elements[i], field))
                    check_pose(index, &trial, i, field, size);
    }
}

TEST(the_paths_take_every_element_and_form) {
    Context context;
    assert_true(context_init(&context));
    SCOPED_ARENA(arena, &context);
    unsigned kinds = 0, passages = 0, kernels = 0;
    bool mirrored = false, curved = false, filtered = false;
    int kind_count = 0;
    for (int index = 0; index < COUNT_OF(PATHS); index++) {
        const Plan *plan = &run_trial(&arena, PATHS[index], false).simulator->plan;
        for (kind_count = 0; ELEMENT_KINDS[kind_count]; kind_count++)
            for (int i = 0; i < plan->bench->element_count; i++)
                kinds |= (plan->bench->elements[i].kind == ELEMENT_KINDS[kind_count]) << kind_count;
        for (const Leg *leg = plan->legs; leg < plan->legs + plan->leg_count; leg++) {
            passages |= 1U << leg->passage.form;
            kernels |= 1U << leg->passage.shape.form;
            mirrored |= leg->passage.shape.mirrored;
            curved |= leg->passage.curvatures[1] != 0;
            filtered |= leg->passage.finer > 1;
        }
    }
    assert_int_equal(kinds, (1U << kind_count) - 1);
    assert_int_equal(passages, (2U << PASSAGE_INTERPOLATION) - 1);
    assert_int_equal(kernels, (2U << KERNEL_PLANE) - 1);
    assert_true(mirrored && curved && filtered);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_match_the_reference),
        cmocka_unit_test(the_gpu_engine_matches_the_reference),
        cmocka_unit_test(the_adjoint_holds_for_every_element),
        cmocka_unit_test(the_gradients_match_finite_differences),
        cmocka_unit_test(the_paths_take_every_element_and_form),
    };
    cmocka_set_skip_filter(getenv("OPTONN_SKIP_TESTS"));
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
