// Where a path is linear in the field, each reading is a quadratic form of the input's values.
// Finding the forms takes one pass for each value, however many inputs are then scored.
#ifndef ONN_SIMULATION_OPERATOR_H
#define ONN_SIMULATION_OPERATOR_H

#include "simulation/inputs.h"
#include "simulation/simulator.h"

// Rough costs on one core, which only have to rank the ways to a result.
constexpr double SECONDS_A_FLOP = 1.5e-11;
double seconds_a_pass(const Circuit *circuit);

// Whether two tasks' inputs have the same responses.
bool operator_is_shared(const Setup *setup, int task, const Images *images, int other_task,
                        const Images *others);
// Whether the forms are right, and cheaper than one pass for each of `samples` inputs like these.
bool operator_pays(const Simulator *simulator, const Inputs *like, double samples);
// The queries must all have inputs like these, and the same route. Leaves each input's power in
// `efficiency`.
[[nodiscard]] bool operator_respond(const Setup *setup, const Simulator *simulator,
                                    const Inputs *like, const Query *const *queries, int count,
                                    const char *activity);

#endif
