// A sweep's statistics follow the figure, whether or not it is an accuracy.
#include "check.h"
#include "sweep/statistics.h"

static const Figure SHARE = {.key = "accuracy", .heading = "accuracy", .is_share = true};
static const Figure ERROR = {.key = "error", .heading = "error", .lower_is_better = true};
constexpr double TOLERANCE = 1e-4;

TEST(only_the_interval_of_a_share_is_clipped) {
    Spread spread = {};
    spread_add(&spread, 0.7);
    spread_add(&spread, 0.9);
    const Summary share = spread_summarise(&spread, &SHARE, true);
    assert_float_equal(share.interval.low, 0, 0);
    assert_float_equal(share.interval.high, 1, 0);
    // The mean's standard error is 0.1, and Student's quantile for one degree of freedom 12.7062.
    const Summary error = spread_summarise(&spread, &ERROR, true);
    assert_float_equal(error.interval.low, 0.8 - 1.27062, TOLERANCE);
    assert_float_equal(error.interval.high, 0.8 + 1.27062, TOLERANCE);
}

TEST(a_device_passes_on_the_better_side_of_the_threshold) {
    assert_true(yield_passes(&SHARE, 0.95, 0.9));
    assert_false(yield_passes(&SHARE, 0.85, 0.9));
    assert_true(yield_passes(&ERROR, 4, 5));
    assert_true(yield_passes(&ERROR, 5, 5));
    assert_false(yield_passes(&ERROR, 6, 5));
}

TEST(the_usual_threshold_is_a_little_worse_than_without_noise) {
    assert_float_equal(yield_usual_threshold(&SHARE, 0.5), 0.49, TOLERANCE);
    assert_float_equal(yield_usual_threshold(&SHARE, 0.004), 0, 0);
    assert_float_equal(yield_usual_threshold(&ERROR, 200), 202, TOLERANCE);
}

TEST(only_a_share_is_shown_in_percent) {
    char text[FIGURE_TEXT_SIZE];
    assert_string_equal(figure_text(&SHARE, 0.125, text), "12.50%");
    assert_string_equal(figure_change_text(&SHARE, 0.125, text), "12.50 points");
    assert_string_equal(figure_text(&ERROR, 0.125, text), "0.125");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_interval_of_a_share_is_clipped),
        cmocka_unit_test(a_device_passes_on_the_better_side_of_the_threshold),
        cmocka_unit_test(the_usual_threshold_is_a_little_worse_than_without_noise),
        cmocka_unit_test(only_a_share_is_shown_in_percent),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
