// The vector kernels against double precision, LAPACK and finite differences.
#include "check.h"

#include "mesh/blocks.h"
#include "run/run.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

enum { SAMPLES = 5, SIDE = 6, LARGEST = 20 };

static const char SPEC[] =
    "{model: mesh, input: {size: 6}, tasks: [{name: a, data: mnist}],"
    " train: {batch: 5}, layers: [{outputs: 11, block: 1}, {outputs: 3, block: 2}]}";

// Runs the body for each kernel set, topology and block size, on a new chip of random weights.
static void for_each_chip(const Override *keys, void (*body)(Arena *arena, Chip *chip)) {
    static const char *const BLOCKS[] = {"1", "2", "3", "9", "20"};
    for (int index = 0; index < ISA_COUNT * TOPOLOGY_COUNT * COUNT_OF(BLOCKS); index++) {
        Context context;
        assert_true(context_init(&context));
        context.isa = index % ISA_COUNT;
        context.threads = 1;
        if (!isa_is_supported(context.isa))
            continue;
        SCOPED_ARENA(arena, &context);
        Spec *spec = NEW(&arena, Spec, 1);
        bool ready = spec &&
                     spec_parse(&context, (Bytes){(const unsigned char *)SPEC, strlen(SPEC)},
                                "case", ".", spec) &&
                     spec_set(&context, spec, "mesh.topology",
                              TOPOLOGY_NAMES[index / ISA_COUNT % TOPOLOGY_COUNT], false) &&
                     spec_set(&context, spec, "layers.0.block",
                              BLOCKS[index / ISA_COUNT / TOPOLOGY_COUNT], false);
        for (const Override *key = keys; ready && key && key->key; key++)
            ready = spec_set(&context, spec, key->key, key->value, false);
        Model *model =
            ready ? model_create(&arena, spec, &(TaskShape){.classes = 3}, true) : nullptr;
        REQUIRE(model, "%s", context.message);
        body(&arena, (Chip *)model);
    }
}

static float *built_weights(Arena *arena, const Chip *chip, const Blocks *blocks) {
    float *weights = NEW(arena, float, chip_weight_count(chip));
    for (int job = 0; job < blocks->count; job++)
        blocks_build(blocks, job, FROM_PHASES, true, weights);
    return weights;
}

static void require_close(const float *found, const float *wanted, size_t count, double tolerance) {
    for (size_t i = 0; i < count; i++)
        REQUIRE(fabsf(found[i] - wanted[i]) < tolerance, "entry %zu is %g, not %g", i, found[i],
                wanted[i]);
}

static void check_round_trips(Arena *arena, Chip *chip) {
    Blocks blocks;
    float *weights = chip->base.state;
    for (int row = 0; row < 9; row++) // blocks that are all zero, or of rank one
        for (int column = 0; column < 18; column++)
            weights[row * chip->layers[0].stride + column] =
                column < 9 ? 0 : 0.01F * (float)((row + 1) * column);
    assert_true(blocks_create(arena, chip, &blocks) && chip_factorise(chip, true));
    for (size_t i = chip->section_start[SECTION_PHASES]; i < chip->section_start[SECTION_SIGNS];
         i++)
        assert_true(chip->base.state[i] >= 0 && chip->base.state[i] <= (float)PI);
    require_close(built_weights(arena, chip, &blocks), weights, chip_weight_count(chip), 2e-5);
    for (int job = 0; job < blocks.count; job++)
        blocks.kernels->decompose(&blocks.jobs[job].group, &blocks.jobs[job].values, nullptr);
    require_close(built_weights(arena, chip, &blocks), weights, chip_weight_count(chip), 1e-4);
}

TEST(both_decompositions_rebuild_the_weights) {
    for_each_chip(nullptr, check_round_trips);
}

static void check_voltage_grid(Arena *arena, Chip *chip) {
    Blocks blocks;
    assert_true(blocks_create(arena, chip, &blocks) && chip_factorise(chip, false));
    const size_t count = chip->layers[0].size[SECTION_PHASES];
    const float *phases = chip_section(chip, 0, SECTION_PHASES);
    float *exact = NEW(arena, float, count);
    for (int pass = 0; pass < 2; pass++) {
        memcpy(exact, phases, count * sizeof *exact);
        for (int job = 0; job < blocks.count; job++)
            blocks.kernels->decompose(&blocks.jobs[job].group, &blocks.jobs[job].values,
                                      pass ? &chip->heater : nullptr);
    }
    for (size_t i = 0; i < count; i++) {
        const double volts = round(4.36 * sqrt(exact[i] / PI) / 0.72) * 0.72,
                     phase = PI * square(volts / 4.36);
        assert_true(fabs(phases[i] - (phase >= 2 * PI ? 0 : phase)) < 1e-5);
    }
}

TEST(voltages_are_rounded_and_wrap_clipped) {
    for_each_chip(nullptr, check_voltage_grid);
    for (int bits = 3, usable[] = {4, 9, 18, 36}; bits <= 6; bits++)
        assert_int_equal(heater_of(bits, 10.8, 4.36).top_code + 1, usable[bits - 3]);
}

static void check_projection(Arena *arena, Chip *chip) {
    Blocks blocks;
    assert_true(blocks_create(arena, chip, &blocks) && chip_factorise(chip, false));
    const ChipLayer *layer = chip->layers;
    const int n = layer->layout.size;
    const size_t count = layer->size[SECTION_FACTORS], step = (size_t)layer->block_count;
    float *factors = chip_section(chip, 0, SECTION_FACTORS), *wanted = NEW(arena, float, count);
    for (size_t i = 0; i < count; i++) // small steps, and some far too large
        factors[i] += (float)random_between(3, i, -1, 1) * (i % step == 1 ? 0.4F : 0.01F);
    for (size_t first = 0; first < 2 * step; first++) {
        double matrix[LARGEST * LARGEST], u[LARGEST * LARGEST], v[LARGEST * LARGEST],
            values[2 * LARGEST];
        const size_t start = first / step * n * n * step + first % step;
        for (int i = 0; i < n * n; i++)
            matrix[i] = factors[start + i * step];
        assert_int_equal(LAPACKE_dgesvd(LAPACK_ROW_MAJOR, 'A', 'A', n, n, matrix, n, values, u, n,
                                        v, n, values + LARGEST),
                         0);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, u, n, v, n, 0, matrix,
                    n);
        for (int i = 0; i < n * n; i++)
            wanted[start + i * step] = (float)matrix[i];
    }
    for (int job = 0; job < blocks.count; job++)
        blocks.kernels->project(&blocks.jobs[job].group, &blocks.jobs[job].values);
    require_close(factors, wanted, count, 3e-5);
}

TEST(projection_is_the_polar_factor) {
    for_each_chip(nullptr, check_projection);
}

static double loss_of(Model *model, const Step *step, float *gradient) {
    double loss;
    assert_true(model->ops->gradient(model, step, gradient, (Tally[MAX_TASKS]){}, &loss));
    return loss;
}

static void check_gradient(Arena *arena, Chip *chip) {
    static const int LABELS[SAMPLES] = {0, 1, 2, 1, 0};
    Model *model = &chip->base;
    float pixels[SAMPLES * SIDE * SIDE];
    Pick picks[SAMPLES];
    for (int i = 0; i < COUNT_OF(pixels); i++)
        pixels[i] = (float)random_uniform(2, i);
    for (int i = 0; i < SAMPLES; i++)
        picks[i] = (Pick){.sample = i};
    const Splits data = {
        .train =
            samples_of((Images){.count = SAMPLES, .size = {SIDE, SIDE}, .values = pixels}, LABELS)};
    const Step step = {.index = 7, .count = SAMPLES, .picks = picks, .end = SAMPLES};
    const int stage = model->spec.train.method != RECIPE_FLOAT;
    TrainingStage stages[MAX_TRAINING_STAGES];

    float *gradient = NEW(arena, float, 2 * model->parameter_count);
    model->ops->plan(model, 1, stages);
    assert_true(model->ops->begin_stage(model, arena, stage, &data, false));
    const double loss = loss_of(model, &step, gradient);
    for (int trial = 0; trial < 20; trial++) {
        const size_t i =
            stages[stage].first_parameter + random_bits(5, trial) % stages[stage].parameter_count;
        const float start = model->state[i];
        double errors[2];
        for (int side = 0; side < 2; side++) {
            const float change = side ? 0x1p-10F : -0x1p-10F;
            model->state[i] = start + change;
            errors[side] =
                (loss_of(model, &step, gradient + model->parameter_count) - loss) / change -
                gradient[i];
        }
        model->state[i] = start;
        // Where a ReLU's kink lies on one side, the other side is the true gradient.
        REQUIRE(
            fmin(fabs(errors[0] + errors[1]) / 2, fmin(fabs(errors[0]), fabs(errors[1]))) < 5e-4,
            "parameter %zu: gradient %g is off by %g and %g", i, gradient[i], errors[0], errors[1]);
    }
}

TEST(gradients_match_finite_differences) {
    for_each_chip(
        (Override[]){{"noise", "{gamma: 0.005, crosstalk: 0.05, dead: 0.1, gain: 0.1}"}, {0}},
        check_gradient);
    for_each_chip((Override[]){{"train.method", "iterative"}, {0}}, check_gradient);
    for_each_chip((Override[]){{"train.method", "float"}, {0}}, check_gradient);
}

// With 2x2 blocks each factor is one rotation, so its actual phase can be read back.
static double *drawn_phases(Arena *arena, Chip *chip, Noise noise) {
    Blocks blocks;
    chip->noise = noise;
    assert_true(blocks_create(arena, chip, &blocks));
    const BlockArrays arrays = chip_arrays(chip, 0, chip->base.state);
    const size_t count = (size_t)chip->layers[0].block_count;
    for (size_t i = 0; i < 4 * count; i++)
        arrays.signs[i] = arrays.phases[i / 2] = 1;
    blocks_draw(&blocks, 11, 1);
    for (const BlockJob *job = blocks.jobs; job->layer == 0; job++)
        blocks.kernels->build(&job->group, &job->values, FROM_PHASES, blocks.draws, nullptr,
                              arrays.factors);
    double *phases = NEW(arena, double, 2 * count);
    for (size_t i = 0; i < 2 * count; i++) {
        const float *factor = arrays.factors + i / count * 4 * count + i % count;
        phases[i] = atan2f(factor[count], factor[0]);
    }
    return phases;
}

static void check_noise(Arena *arena, Chip *chip) {
    if (chip->layers[0].layout.size != 2)
        return;
    const int count = chip->layers[0].block_count;
    const double *phases = drawn_phases(arena, chip, (Noise){.gamma = 0.005}),
                 spread = 0.005 / chip->heater.gamma;
    double mean = 0, variance = 0, with_v = 0, with_next = 0, dead = 0;
    for (int i = 0; i < count; i++) {
        const double error = (phases[i] - 1) / spread;
        mean += error / count;
        variance += square(error) / count;
        with_v += error * (phases[count + i] - 1) / spread / count;
        with_next += error * (phases[i + 1] - 1) / spread / count;
    }
    assert_true(fabs(mean) < 0.05 && fabs(variance - 1) < 0.07 && fabs(with_v) < 0.05 &&
                fabs(with_next) < 0.05);
    phases = drawn_phases(arena, chip, (Noise){.dead = 0.2});
    for (int i = 0; i < 2 * count; i++)
        dead += (phases[i] == 0) / (2.0 * count);
    assert_true(fabs(dead - 0.2) < 0.02);
}

TEST(every_heater_gets_its_own_draw) {
    for_each_chip((Override[]){{"layers.0.outputs", "600"}, {0}}, check_noise);
}

TEST(neighbours_are_physical) {
    Context context;
    assert_true(context_init(&context));
    SCOPED_ARENA(arena, &context);
    for (Topology topology = 0; topology < TOPOLOGY_COUNT; topology++) {
        MeshLayout layout;
        assert_true(mesh_layout_create(&arena, topology, 8, &layout));
        assert_int_equal(layout.depth, ((int[]){13, 8, 28})[topology]);
        for (const Mzi *mzi = layout.mzis; mzi < layout.mzis + layout.count; mzi++) {
            int near = 0;
            for (const Mzi *other = layout.mzis; other < layout.mzis + layout.count; other++) {
                const int along = abs(other->column - mzi->column), across = abs(other->a - mzi->a);
                near += (along == 1 && across == 1) || (along == 0 && across == 2);
            }
            assert_true(mzi->neighbour_count > 0 &&
                        (topology == TOPOLOGY_FRANCIS || mzi->neighbour_count == near));
        }
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_decompositions_rebuild_the_weights),
        cmocka_unit_test(voltages_are_rounded_and_wrap_clipped),
        cmocka_unit_test(projection_is_the_polar_factor),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(every_heater_gets_its_own_draw),
        cmocka_unit_test(neighbours_are_physical),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
