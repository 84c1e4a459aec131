// In a linear path, a reading is a quadratic form of the input's values. This part of the seam
// finds the forms from the responses to single values, a few windows at a time, and applies them to
// many inputs.
#ifndef ONN_BACKEND_FORMS_H
#define ONN_BACKEND_FORMS_H

#include "backend/engine.h"

typedef struct QuadraticForms QuadraticForms;

typedef struct {
    // For each of these windows, `responses` has room for [dimension][sample] in the back end's
    // memory, and holds a batch's `window_fields` for the basis.
    bool (*find)(QuadraticForms *forms, int first_window, int end_window,
                 float complex *const *responses);
    // From the host's [count][dimension] inputs to its [count][window] readings. Workers may be
    // concurrent, and neighbours that are dark in the same values may go faster.
    void (*apply)(QuadraticForms *forms, int worker, const float *inputs, int count,
                  float *readings);
} FormsOps;

struct QuadraticForms {
    const FormsOps *ops;
    const Circuit *circuit;
    int values;    // of an input
    int dimension; // `values`, or twice that for complex inputs: real parts, then imaginary ones
    int workers, tile; // of `apply`
    bool sums_ranks;   // `find` adds up the responses that each rank has found
};

// Takes the circuit, the values and the dimension from `outline`.
[[nodiscard]] QuadraticForms *forms_create(Arena *arena, QuadraticForms outline);

// Zeroed where the ranks' responses are summed.
[[nodiscard]] float complex *forms_allocate_responses(Arena *arena, size_t count);

#endif
