// A diffractive network. This folder reads its spec, and hands the layers below only what each
// needs.
#ifndef ONN_DIFFRACTIVE_NETWORK_H
#define ONN_DIFFRACTIVE_NETWORK_H

#include "methods/method.h"
#include "model/model.h"
#include "simulation/passes.h"

// The state is the phases: each mask in the path's order, [rows][columns]. Faithful training keeps
// a second copy after them: the phases at its last correction.
typedef struct {
    Model base;
    Bench bench;
    MaskDevice device;
    size_t mask_area;
    float *amplitudes; // like the phases; null unless the masks are lossy
    bool settled;      // training is over, so the amplitudes no longer follow from the phases
    Regions detectors;
    bool detectors_are_lit; // they lie where the last mask can steer light

    Method method;
    double fresnel_error;
    Fidelity coarse; // for most of training

    KernelCache cache;
    Passes *passes;
    Pace pace;
    const Operators *operators; // null unless it is trained by them
    Methods *methods;           // during a training stage
} Network;

Setup network_setup(Network *network);
// At the spec's fidelity, to the camera, with no inputs yet.
Pass network_pass(Network *network);
// Leaves each pixel of a mask one of the device's pairs of phase and amplitude.
void network_settle_mask(Network *network, int mask);

static inline const char *network_mask_name(const Network *network, int mask) {
    return bench_mask(&network->bench, mask)->text;
}

#endif
