// A bench's readings for many inputs, by whichever route is cheaper.
#ifndef ONN_SIMULATION_RESPOND_H
#define ONN_SIMULATION_RESPOND_H

#include "simulation/setup.h"

[[nodiscard]] bool setup_respond(const Setup *setup, const Fidelity *fidelity, const Query *queries,
                                 int count);

#endif
