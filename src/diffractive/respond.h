// A network's readings for many images, by whichever route is cheaper.
#ifndef ONN_DIFFRACTIVE_RESPOND_H
#define ONN_DIFFRACTIVE_RESPOND_H

#include "diffractive/network.h"

[[nodiscard]] bool network_respond(Model *model, const View *view, const Query *queries, int count);

#endif
