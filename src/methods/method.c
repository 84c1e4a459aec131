#include "methods/method.h"

#include "base/numeric.h"

static const TrainingMethod *const TRAINING_METHODS[] = {&BY_SAMPLES, &PHASE_PENALTY, &FREEZING};

struct Methods {
    Training training;
    void *states[COUNT_OF(TRAINING_METHODS)];
};

Methods *methods_begin(Arena *arena, const Training *training) {
    Methods *methods = NEW(arena, Methods, 1);
    TRY(methods);
    methods->training = *training;
    for (int i = 0; i < COUNT_OF(TRAINING_METHODS); i++)
        TRY(methods->states[i] = TRAINING_METHODS[i]->begin
                                     ? TRAINING_METHODS[i]->begin(arena, &methods->training)
                                     : &methods->training);
    return methods;
}

bool methods_gradient(const Methods *methods, const Step *step, float *gradient, Tally *tallies,
                      double *loss) {
    *loss = 0;
    for (int i = 0; i < COUNT_OF(TRAINING_METHODS); i++)
        if (TRAINING_METHODS[i]->gradient)
            TRY(TRAINING_METHODS[i]->gradient(methods->states[i], step, gradient, tallies, loss));
    return true;
}

void methods_after_update(const Methods *methods, const Step *step) {
    for (int i = 0; i < COUNT_OF(TRAINING_METHODS); i++)
        if (TRAINING_METHODS[i]->after_update)
            TRAINING_METHODS[i]->after_update(methods->states[i], step);
}
