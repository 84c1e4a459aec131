// Choosing how finely a network is simulated: for its score, for most of its training, and for an
// audit.
#ifndef ONN_DIFFRACTIVE_SAMPLING_H
#define ONN_DIFFRACTIVE_SAMPLING_H

#include "diffractive/network.h"

// Refuses a path whose light no allowed sampling can carry, or that does not fit in memory.
[[nodiscard]] bool network_choose_sampling(Network *network, bool training);
int network_list_fidelities(const Model *model, Fidelity *fidelities);

#endif
