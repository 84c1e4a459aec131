// A bench's readings for many inputs, by whichever route is cheaper.
#ifndef ONN_SIMULATION_RESPOND_H
#define ONN_SIMULATION_RESPOND_H

#include "simulation/setup.h"

[[nodiscard]] bool setup_respond(const Setup *setup, const Fidelity *fidelity, const Query *queries,
                                 int count);

// From the readings, and the input powers that `efficiency` holds so far.
void query_find_efficiencies(const Setup *setup, const Query *query);

#endif
