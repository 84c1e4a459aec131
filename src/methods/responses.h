// The fields that the principal inputs bring to each detector.With A those fields as real rows,
// an input with coefficients c has the reading c' Q c, where Q = A A' is the detector's form.
#ifndef ONN_METHODS_RESPONSES_H
#define ONN_METHODS_RESPONSES_H

#include "methods/principal.h"
#include "simulation/simulator.h"

// Forms are [detector][order][order], and only their lower triangles are used. They have a row
// for each coefficient, so those of fewer patterns are their leading corners.
static inline int form_order(const Principal *principal) {
    return principal->count * principal->parts;
}

static inline size_t form_area(const Principal *principal) {
    return (size_t)form_order(principal) * (size_t)form_order(principal);
}

typedef struct Responses Responses;

double responses_bytes(const Circuit *circuit, int order);
// The patterns are shown as `like`'s inputs are, and go through this task's arms.
[[nodiscard]] Responses *responses_create(Arena *arena, const Simulator *simulator,
                                          const Principal *principal, const Inputs *like, int task);
// Sends the first `count` patterns through, shared among the ranks. Adds `weight` times their forms
// to `forms`.
[[nodiscard]] bool responses_add_forms(Responses *responses, int count, float weight, float *forms);
// Sends the gradient on those forms back, with each pattern's part in it scaled by its gain.
[[nodiscard]] bool responses_backpropagate(Responses *responses, const float *on_forms,
                                           const float *gains);

#endif
