#include "backend/circuit.h"

LinkSet circuit_links(const Circuit *circuit, int route, int layer) {
    if (circuit->stage_count == 0)
        return 1;
    const Stage *stage = circuit_stage(circuit, route, layer > 0 ? layer - 1 : 0);
    LinkSet links = 0;
    for (int i = 0; i < stage->branch_count; i++)
        links |= (LinkSet)1 << (layer > 0 ? stage->branches[i].to : stage->branches[i].from);
    return links;
}

int circuit_first_adjoint_stage(const Circuit *circuit) {
    int first = circuit->stage_count;
    for (const ScreenShape *screen = circuit->screens;
         screen < circuit->screens + circuit->screen_count; screen++)
        if (screen->gradient != GRADIENT_NONE && screen->stage < first)
            first = screen->stage;
    return first;
}

const int *circuit_inputs(const Circuit *circuit, int route) {
    const int link = __builtin_ctzll(circuit_links(circuit, route, 0));
    return circuit->kernels[circuit_kernel(circuit, 0, link)].inputs;
}
