// Every line length up to a few hundred takes some FFT plan; each must equal the direct sum.
#include "check.h"

#include "base/numeric.h"
#include "base/random.h"
#include "study/propagate.h"

#include <math.h>

static void check_shape(Context *context, int rows, int columns, bool periodic, Method method) {
    SCOPED_ARENA(arena, context);
    const size_t area = (size_t)rows * columns;
    float complex *in = NEW(&arena, float complex, 3 * area), *wanted = in + area,
                  *found = wanted + area;
    for (size_t i = 0; i < area; i++)
        in[i] = (float)random_between(area, 2 * i, -1, 1) +
                I * (float)random_between(area, 2 * i + 1, -1, 1);
    const Gap gap = {532e-9, 36e-6, 0.05, {rows, columns}, .periodic = periodic};
    Propagator propagator;
    context->device = DEVICE_REFERENCE;
    assert_true(propagator_create(&arena, gap, method, &propagator) &&
                propagator_apply(&propagator, false, 1, in, wanted));
    context->device = DEVICE_CPU;
    for (Isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!isa_is_supported(isa))
            continue;
        context->isa = isa;
        assert_true(propagator_create(&arena, gap, method, &propagator) &&
                    propagator_apply(&propagator, false, 1, in, found));
        for (size_t i = 0; i < area; i++)
            REQUIRE(cabsf(found[i] - wanted[i]) < 5e-6, "%dx%d, periodic %d, %s, %s", rows, columns,
                    periodic, METHOD_NAMES[method], ISA_NAMES[isa]);
    }
}

TEST(all_lengths_match_the_reference) {
    Context context;
    assert_true(context_init(&context));
    context.threads = 1;
    for (int length = 1; length <= 260; length++)
        for (int periodic = 0; periodic < 2; periodic++) {
            const int other = 1 + length % 5;
            check_shape(&context, length % 2 ? length : other, length % 2 ? other : length,
                        periodic, METHOD_FRESNEL);
            if (length % 7 == 0)
                check_shape(&context, other, length, periodic, METHOD_EXACT);
        }
}

TEST(threads_can_share_one_field) {
    Context context;
    assert_true(context_init(&context));
    context.threads = 3;
    check_shape(&context, 2000, 1, false, METHOD_FRESNEL);
    check_shape(&context, 300, 290, false, METHOD_FRESNEL);
    check_shape(&context, 50, 70, false, METHOD_EXACT);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_lengths_match_the_reference),
        cmocka_unit_test(threads_can_share_one_field),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
