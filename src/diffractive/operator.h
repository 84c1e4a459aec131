// The network is linear in the field, so each reading is a quadratic form of the input pixels.
// Finding the forms takes one pass for each input pixel, however many images are then scored.
#ifndef ONN_DIFFRACTIVE_OPERATOR_H
#define ONN_DIFFRACTIVE_OPERATOR_H

#include "diffractive/simulator.h"

// Whether that is cheaper than one pass for each of `samples` images like these.
bool operator_pays(const Simulator *simulator, const Images *images, double samples);
// The queries must have one image size, and the same route. Leaves each input's power in
// `efficiency`.
[[nodiscard]] bool operator_respond(const Simulator *simulator, const Query *const *queries,
                                    int count, const char *activity);

#endif
