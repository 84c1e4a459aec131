#include "methods/whitening.h"

#include "base/numeric.h"
#include "methods/principal.h"

enum { LEAST_SAMPLES_A_DIRECTION = 8 };

bool whitening_fit(Arena *arena, const Inputs *inputs, const Samples *samples, int count, int batch,
                   Whitening *whitening) {
    const int size = inputs_distinct(inputs);
    count = MIN(count, MIN(samples->count, size) / LEAST_SAMPLES_A_DIRECTION);
    *whitening = (Whitening){.inputs = inputs, .size = size, .set = inputs->device};
    TRY(whitening->removed = NEW(arena, float, count));
    TRY(buffer_create(arena, (size_t)batch * size, sizeof(Pair), &whitening->copies));
    whitening->set.type = INPUT_FIELDS;
    whitening->set.values = whitening->copies.device;
    for (int axis = 0; axis < 2; axis++)
        whitening->set.size[axis] = input_distinct(&inputs->host, axis);
    Principal principal;
    TRY(principal_find(arena, &(InputSource){.inputs = inputs, .samples = samples}, 1, count + 1,
                       &principal));
    whitening->directions = principal.patterns;
    for (; whitening->count < count; whitening->count++)
        whitening->removed[whitening->count] =
            1 - principal_gain(&principal, whitening->count, count, 0.25);
    return true;
}

void whitening_apply(const Whitening *whitening, int place, Shot *shot) {
    const int size = whitening->size;
    Pair *values = (Pair *)whitening->copies.host + (size_t)place * size;
    input_values(&whitening->inputs->host, shot->index, values);
    shot->set = &whitening->set;
    shot->index = place;
    for (int i = 0; i < whitening->count; i++) {
        const float *direction = whitening->directions + (size_t)i * size;
        Pair along = {};
        for (int k = 0; k < size; k++)
            along = pair_of(along.re + direction[k] * values[k].re,
                            along.im + direction[k] * values[k].im);
        along = pair_of(along.re * whitening->removed[i], along.im * whitening->removed[i]);
        for (int k = 0; k < size; k++)
            values[k] = pair_of(values[k].re - direction[k] * along.re,
                                values[k].im - direction[k] * along.im);
    }
}

void whitening_upload(const Context *context, const Whitening *whitening, int count) {
    buffer_upload(context, &whitening->copies, (size_t)count * whitening->size * sizeof(Pair));
}
