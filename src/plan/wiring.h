// From planes and legs to the stages and links of a back end's circuit.
#ifndef ONN_PLAN_WIRING_H
#define ONN_PLAN_WIRING_H

#include "plan/plan.h"

// Adds the probes, and the clear planes that make arms equally deep. Fills in `circuit` and
// `passages`.
[[nodiscard]] bool plan_wire(Arena *arena, Plan *plan);

#endif
