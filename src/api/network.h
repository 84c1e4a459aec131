// What the calls on a network share.
#ifndef ONN_API_NETWORK_H
#define ONN_API_NETWORK_H

#include "api/call.h"
#include "diffractive/network.h"

struct onn_network {
    onn_context *context;
    Arena arena;
    Network *inner;
    const char **mask_names;
    float *settled_phases; // as they were after the last call
    FieldShape *shapes;    // before each element and then at the camera; zero until first needed
};

// Refuses NaN and infinity in one mask's phases.
[[nodiscard]] bool network_check_mask(const onn_network *network, int mask, const float *phases);
// Rounds the masks that the caller has written to since then.
[[nodiscard]] bool network_take_edits(onn_network *network);

#endif
