#include "methods/coarse_to_fine.h"

#include "base/numeric.h"

#include <stdio.h>

int coarse_to_fine_stages(const CoarseToFine *recipe, int64_t steps_an_epoch,
                          TrainingStage *stages) {
    const double total = ceil(recipe->epochs * (double)steps_an_epoch - 1e-9);
    const double rate_a_step = recipe->rate / fmax(total, 1);
    const double finest = floor(recipe->finest_share * total + 1e-9);
    const double corrected = fmin(total - finest, ceil(recipe->corrected_share * total - 1e-9));
    const int rounds = (int)fmin(ceil(corrected / recipe->steps_a_round), recipe->most_rounds);
    const int count = recipe->fine.oversampling > recipe->coarse.oversampling ? rounds + 2 : 1;
    double done = 0;
    for (int i = 0; i < count; i++) {
        const double end = i == count - 1
                               ? total
                               : total - finest - corrected + floor(corrected * i / MAX(rounds, 1));
        stages[i] =
            (TrainingStage){.steps = (int64_t)(end - done),
                            .first_rate = rate_a_step * (total - done),
                            .last_rate = rate_a_step * (total - end),
                            .parameter_count = recipe->parameter_count,
                            .fresh_optimiser = done == 0,
                            .continues = i > 0 && i < count - 2,
                            .fidelity = i == 0 && count > 1 ? recipe->coarse : recipe->fine};
        if (i > 0 && i < count - 1)
            snprintf(stages[i].fidelity.name, sizeof stages[i].fidelity.name, "corrected to %dx",
                     recipe->fine.oversampling);
        done = end;
    }
    return count;
}
