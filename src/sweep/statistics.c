#include "sweep/statistics.h"

#include "base/numeric.h"

#include <math.h>

constexpr double NORMAL_QUANTILE = 1.959963985;
constexpr double USUAL_LOSS = 0.01; // a point of a share, or a hundredth of any other figure

void spread_add(Spread *spread, double value) {
    const double change = value - spread->mean; // Welford's running variance
    spread->least = spread->count == 0 ? value : fmin(spread->least, value);
    spread->mean += change / ++spread->count;
    spread->squares += change * (value - spread->mean);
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

static Interval interval_about(double centre, double half, bool is_share) {
    if (is_share)
        return (Interval){.low = fmax(0, centre - half), .high = fmin(1, centre + half)};
    return (Interval){.low = centre - half, .high = centre + half};
}

Summary spread_summarise(const Spread *spread, const Figure *figure, bool random) {
    const int freedom = MAX(1, spread->count - 1);
    const double deviation = sqrt(spread->squares / freedom);
    const double half = student_quantile(freedom) * deviation / sqrt(spread->count);
    return (Summary){.mean = spread->mean,
                     .deviation = deviation,
                     .least = spread->least,
                     .has_interval = !random || spread->count > 1,
                     .interval = interval_about(spread->mean, half, figure->is_share)};
}

double yield_usual_threshold(const Figure *figure, double noise_free) {
    const double loss = figure->is_share ? USUAL_LOSS : USUAL_LOSS * fabs(noise_free);
    const Interval near = interval_about(noise_free, loss, figure->is_share);
    return figure->lower_is_better ? near.high : near.low;
}

bool yield_passes(const Figure *figure, double value, double threshold) {
    constexpr double ROUNDING = 1e-12;
    return figure->lower_is_better ? value <= threshold + ROUNDING : value >= threshold - ROUNDING;
}

Yield yield_estimate(int passes, int count, bool random) {
    const double n = count, share = passes / n, z = random ? NORMAL_QUANTILE : 0;
    const double widening = 1 + z * z / n;
    const double centre = (share + z * z / (2 * n)) / widening;
    const double half = z * sqrt(share * (1 - share) / n + square(z / (2 * n))) / widening;
    return (Yield){.share = share, .interval = interval_about(centre, half, true)};
}
