#include "methods/method.h"

#include "base/numeric.h"

#include <string.h>

static const TrainingMethod *const TRAINING_METHODS[] = {&BY_SAMPLES, &BY_OPERATOR, &PHASE_PENALTY,
                                                         &FREEZING};

struct Methods {
    Training training;
    void *states[COUNT_OF(TRAINING_METHODS)]; // null for those that do not apply
};

Methods *methods_begin(Arena *arena, const Training *training) {
    Methods *methods = NEW(arena, Methods, 1);
    TRY(methods);
    methods->training = *training;
    if (training->corrected_to && !training->resumed)
        memcpy(training->anchor, training->phases,
               training->setup.bench->mask_count * bench_pixels(training->setup.bench) *
                   sizeof(float));
    for (int i = 0; i < COUNT_OF(TRAINING_METHODS); i++) {
        const TrainingMethod *method = TRAINING_METHODS[i];
        if (!method->applies || method->applies(training))
            TRY(methods->states[i] =
                    method->begin ? method->begin(arena, &methods->training) : &methods->training);
    }
    return methods;
}

bool methods_gradient(const Methods *methods, const Step *step, float *gradient, Tally *tallies,
                      double *loss) {
    *loss = 0;
    for (int i = 0; i < COUNT_OF(TRAINING_METHODS); i++)
        if (methods->states[i] && TRAINING_METHODS[i]->gradient)
            TRY(TRAINING_METHODS[i]->gradient(methods->states[i], step, gradient, tallies, loss));
    return true;
}

void methods_after_update(const Methods *methods, const Step *step) {
    for (int i = 0; i < COUNT_OF(TRAINING_METHODS); i++)
        if (methods->states[i] && TRAINING_METHODS[i]->after_update)
            TRAINING_METHODS[i]->after_update(methods->states[i], step);
}

bool methods_estimate(const Methods *methods, const Query *queries, int count) {
    for (int i = 0; i < COUNT_OF(TRAINING_METHODS); i++)
        if (methods->states[i] && TRAINING_METHODS[i]->estimate)
            TRY(TRAINING_METHODS[i]->estimate(methods->states[i], queries, count));
    return true;
}
