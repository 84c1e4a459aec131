// Freezing phases onto a device's levels. One that is near a level is put on it after every update,
// and so stays there. The others make up for it. The last have the fewest to do that, so they go
// slowest.
#include "base/numeric.h"
#include "methods/method.h"

// Between these shares of the steps, more and more phases are frozen.
constexpr double FREEZING_STARTS = 0.3;
constexpr double FREEZING_ENDS = 0.97;
// Rounding to closer levels costs next to nothing, and freezing there would only stop the learning.
constexpr float LEAST_FROZEN_GAP = 0.25F;

static void after_update(void *state, const Step *step) {
    const Training *training = state;
    const Bench *bench = training->setup.bench;
    const double done = (double)(step->index + 1) / (double)training->total_steps;
    const double part = fmin(1, (done - FREEZING_STARTS) / (FREEZING_ENDS - FREEZING_STARTS));
    if (training->modulator->count == 0 || part <= 0)
        return;
#pragma omp parallel for num_threads(training->setup.context->threads)
    for (int mask = 0; mask < bench->mask_count; mask++)
        modulator_attract(training->modulator, (float)(1 - square(1 - part)), LEAST_FROZEN_GAP,
                          bench_pixels(bench), training->phases + mask * bench_pixels(bench));
}

const TrainingMethod FREEZING = {.after_update = after_update};
