// Exact kernels against a plain sum over the band, which shares none of their short cuts.
#include "check.h"

#include "base/numeric.h"
#include "optics/gap.h"

#include <math.h>

// Simpson's rule, or the grid's own frequencies.
static double plain_weight(const Gap *gap, int node, int steps) {
    if (gap->periodic)
        return (node == 0 || node == steps ? 0.5 : 1) / steps;
    return (node == 0 || node == steps ? 1 : node % 2 ? 4 : 2) / (3.0 * steps);
}

static void check_taps(Gap gap, int steps, double tolerance) {
    enum { TAPS = 4 };
    Context context;
    assert_true(context_init(&context));
    SCOPED_ARENA(arena, &context);
    Kernel kernel;
    gap.exact = true;
    assert_true(gap_kernel(&arena, &gap, &kernel));
    const int offsets[TAPS][2] = {
        {0, 0}, {3, 41}, {gap.size[0] / 4, gap.size[1] / 3}, {gap.size[0] - 1, 7}};
    double (*cosines)[TAPS][2] = arena_allocate(&arena, (size_t)steps + 1, sizeof *cosines);
    for (int i = 0; i <= steps; i++)
        for (int t = 0; t < TAPS; t++)
            for (int axis = 0; axis < 2; axis++)
                cosines[i][t][axis] =
                    plain_weight(&gap, i, steps) * cos(PI * i * offsets[t][axis] / steps);
    const double sine_a_step = gap.wavelength / gap.spacing / (2 * steps);
    double complex wanted[TAPS] = {};
    for (int i = 0; i <= steps; i++)
        for (int j = 0; j <= steps; j++) {
            const double complex cosine = csqrt(1 - square(sine_a_step) * (square(i) + square(j)));
            const double complex transfer =
                cexp(2 * PI * I * gap.distance / gap.wavelength * cosine);
            for (int t = 0; t < TAPS; t++)
                wanted[t] += transfer * cosines[i][t][0] * cosines[j][t][1];
        }
    for (int t = 0; t < TAPS; t++) {
        const double error =
            cabs(kernel_tap(&kernel, offsets[t][0], offsets[t][1]) - wanted[t]) / cabs(wanted[0]);
        REQUIRE(error < tolerance, "pitch %g, tap %d: off by %g of the peak", gap.spacing, t,
                error);
    }
}

TEST(narrow_and_wide_angles_match_a_plain_sum) {
    check_taps((Gap){532e-9, 36e-6, 0.3, {200, 230}, .periodic = false}, 1000, 1e-4);
    check_taps((Gap){1e-6, 1e-6, 100e-6, {330, 300}, .periodic = false}, 1500, 1e-4);
    check_taps((Gap){0.75e-3, 0.4e-3, 3e-3, {60, 60}, .periodic = false}, 1000, 1e-3);
}

TEST(a_periodic_grid_keeps_its_own_frequencies) {
    check_taps((Gap){532e-9, 9e-6, 0.3, {400, 400}, .periodic = true}, 200, 1e-7);
    check_taps((Gap){1e-6, 1e-6, 150e-6, {800, 800}, .periodic = true}, 400, 1e-8);
    check_taps((Gap){0.75e-3, 0.4e-3, 30e-3, {302, 302}, .periodic = true}, 151, 1e-10);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_and_wide_angles_match_a_plain_sum),
        cmocka_unit_test(a_periodic_grid_keeps_its_own_frequencies),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
