// Each kind of noise has the size that its definition gives.
#include "check.h"

#include "base/numeric.h"
#include "run/run.h"

#include <math.h>
#include <string.h>

enum { DRAWS = 1000, DETECTORS = 2 };

// With one flat mask to an arm and no gaps, the detectors see the uniform input itself.
static const char SPEC[] =
    "{model: diffractive, optics: {grid: 8, distance: 0, physics: periodic}, input: {size: 8},"
    " layers: {shared: 0, per_task: 1}, readout: {regions: [[0, 0, 2, 2], [4, 0, 4, 4]]},"
    " tasks: [{name: a, data: mnist}, {name: b, data: mnist}], train: {roughness: 0}}";

typedef struct {
    double mean[DETECTORS], spread[DETECTORS];
} Moments;

static Moments moments_under(const char *noise, const char *arms) {
    Context context;
    assert_true(context_init(&context));
    context.threads = 1;
    SCOPED_ARENA(arena, &context);
    Spec *spec = NEW(&arena, Spec, 1);
    const bool ready = spec &&
                       spec_parse(&context, (Bytes){(const unsigned char *)SPEC, strlen(SPEC)},
                                  "case", ".", spec) &&
                       spec_set(&context, spec, "noise", noise, false) &&
                       spec_set(&context, spec, "readout.arms", arms, false);
    Model *model =
        ready ? model_create(&arena, spec, (TaskShape[]){{.classes = 2}, {.classes = 2}}, true)
              : nullptr;
    REQUIRE(model, "%s", context.message);
    float readings[DETECTORS], efficiency;
    const Query query = {0, samples_of((Images){1, {1, 1}, .values = &(float){1}}, nullptr),
                         readings, &efficiency};
    Moments moments = {};
    Fidelity fidelity = model->fidelity;
    for (fidelity.draw = 1; fidelity.draw <= DRAWS; fidelity.draw++) {
        assert_true(model->ops->respond(model, &fidelity, &query, 1));
        model->ops->read_out(model, &model->spec.noise, fidelity.draw, &query, readings);
        for (int i = 0; i < DETECTORS; i++) {
            moments.mean[i] += (double)readings[i] / DRAWS;
            moments.spread[i] += square(readings[i]) / DRAWS;
        }
    }
    for (int i = 0; i < DETECTORS; i++)
        moments.spread[i] = sqrt(fmax(0, moments.spread[i] - square(moments.mean[i])));
    return moments;
}

#define REQUIRE_NEAR(found, wanted, tolerance)                                                     \
    REQUIRE(fabs((found) / (wanted) - 1) < (tolerance), "%g is not %g", found, wanted)

TEST(detector_noise_grows_with_the_root_of_the_area) {
    const Moments found = moments_under("{detector: 0.1}", "combined");
    REQUIRE_NEAR(found.mean[1], 16.0, 0.01);
    REQUIRE_NEAR(found.spread[0], 0.1 * 2, 0.08);
    REQUIRE_NEAR(found.spread[1], 0.1 * 4, 0.08);
}

TEST(reading_noise_is_relative_to_the_mean_reading) {
    const Moments found = moments_under("{reading: 0.05}", "combined");
    REQUIRE_NEAR(found.spread[0], 0.05 * 10, 0.08);
    REQUIRE_NEAR(found.spread[1], 0.05 * 10, 0.08);
}

TEST(shot_noise_is_poisson_at_few_photons_and_at_many) {
    for (int many = 0; many < 2; many++) {
        const Moments found =
            moments_under(many ? "{photons: 64000}" : "{photons: 64}", "combined");
        REQUIRE_NEAR(found.mean[0], 4.0, 0.05);
        REQUIRE_NEAR(found.spread[1], 4 / sqrt(many ? 1000 : 1), 0.08);
    }
}

TEST(the_mean_of_detector_noise_adds_to_every_pixel) {
    REQUIRE_NEAR(moments_under("{detector_mean: 0.25}", "combined").mean[1], 20.0, 1e-5);
}

TEST(phase_noise_is_independent_between_arms) {
    REQUIRE_NEAR(moments_under("{phase: 0.8}", "combined").mean[1], 16 * (1 + exp(-0.64)) / 2,
                 0.01);
}

TEST(the_splitter_moves_power_between_arms) {
    REQUIRE_NEAR(moments_under("{splitter: 0.1}", "gated").mean[1], 16 * 0.6 / 2, 1e-5);
    REQUIRE_NEAR(moments_under("{splitter: 0.1}", "combined").mean[1],
                 16 * square(sqrt(0.3) + sqrt(0.2)), 1e-5);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(detector_noise_grows_with_the_root_of_the_area),
        cmocka_unit_test(reading_noise_is_relative_to_the_mean_reading),
        cmocka_unit_test(shot_noise_is_poisson_at_few_photons_and_at_many),
        cmocka_unit_test(the_mean_of_detector_noise_adds_to_every_pixel),
        cmocka_unit_test(phase_noise_is_independent_between_arms),
        cmocka_unit_test(the_splitter_moves_power_between_arms),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
