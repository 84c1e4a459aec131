#include "sweep/statistics.h"

#include "base/numeric.h"

#include <math.h>

constexpr double NORMAL_QUANTILE = 1.959963985;

void spread_add(Spread *spread, double accuracy, int passed) {
    const double change = accuracy - spread->mean; // Welford's running variance
    spread->least = spread->count == 0 ? accuracy : fmin(spread->least, accuracy);
    spread->mean += change / ++spread->count;
    spread->squares += change * (accuracy - spread->mean);
    spread->passes += passed;
}

// Past the table, the Cornish-Fisher series is good to four digits.
static double student_quantile(int freedom) {
    static const double FEW[] = {12.7062, 4.30265, 3.18245, 2.77645,
                                 2.57058, 2.44691, 2.36462, 2.30600};
    if (freedom <= COUNT_OF(FEW))
        return FEW[freedom - 1];
    const double z = NORMAL_QUANTILE, s = z * z, n = freedom;
    return z * (1 + (s + 1) / (4 * n) + ((5 * s + 16) * s + 3) / (96 * n * n) +
                (((3 * s + 19) * s + 17) * s - 15) / (384 * n * n * n));
}

static json_t *interval(double centre, double half) {
    return json_pack("[ff]", fmax(0, centre - half), fmin(1, centre + half));
}

json_t *yield_describe(const Spread *spread, int random) {
    const double n = spread->count, share = spread->passes / n, z = random ? NORMAL_QUANTILE : 0,
                 widening = 1 + z * z / n;
    return json_pack("{s:f, s:o}", "yield", share, "yield_interval",
                     interval((share + z * z / (2 * n)) / widening,
                              z * sqrt(share * (1 - share) / n + square(z / (2 * n))) / widening));
}

json_t *spread_describe(const Spread *spread, int random) {
    const int freedom = MAX(1, spread->count - 1);
    const double deviation = sqrt(spread->squares / freedom);
    json_t *result =
        json_pack("{s:f, s:f, s:f}", "mean", spread->mean, "std", deviation, "min", spread->least);
    if (!random || spread->count > 1)
        json_object_set_new(
            result, "interval",
            interval(spread->mean, student_quantile(freedom) * deviation / sqrt(spread->count)));
    json_object_update_new(result, yield_describe(spread, random));
    return result;
}
