// Refusing a field that would be wrong. A plan can only tell what the worst light would do, and
// most beams are narrower than that. So where it has doubts, the light itself is looked at.
#ifndef ONN_SIMULATION_GUARDS_H
#define ONN_SIMULATION_GUARDS_H

#include "simulation/simulator.h"

// `fields` are what the simulator has just found for the batch.
[[nodiscard]] bool guard_fields(const Simulator *simulator, const Batch *batch,
                                const float complex *fields);

#endif
