// The paper's adjusted L2 term, on the masks that lie in arms.
#include "base/numeric.h"
#include "methods/method.h"

static bool add_gradient(void *state, const Step *step, float *gradient, Tally *, double *loss) {
    const Training *training = state;
    const Bench *bench = training->setup.bench;
    const size_t area = bench_pixels(bench);
    if (training->l2 == 0 || !step_leads(step))
        return true;
    for (const Element *mask = bench->elements; mask < bench->elements + bench->element_count;
         mask++)
        for (size_t i = mask->index * area;
             element_is_trained(mask) && mask->split != NO_ELEMENT && i < (mask->index + 1) * area;
             i++) {
            const float offset = training->phases[i] - (float)training->l2_rest;
            *loss += training->l2 * square(offset);
            gradient[i] += (float)(2 * training->l2) * offset;
        }
    return true;
}

const TrainingMethod PHASE_PENALTY = {.gradient = add_gradient};
