// A diffractive network: its masks, its detectors, and the choices that follow from its spec.
#ifndef ONN_DIFFRACTIVE_NETWORK_H
#define ONN_DIFFRACTIVE_NETWORK_H

#include "model/model.h"

// View.kind is a Physics, or this: one sample a pixel, and only the angles on which all agree.
enum { VIEW_SMOOTHED = PHYSICS_COUNT };

typedef struct Learner Learner;
typedef struct KeptKernel KeptKernel;

// The state is the phases: the shared masks, then each task's own, each [rows][columns]. Faithful
// training keeps a second copy after them: the phases at its last correction.
typedef struct {
    Model base;
    int mask_count;
    size_t mask_area;
    Regions detectors;
    double detector_area; // of all together, in pixels
    Method method;
    double fresnel_error;
    int oversampling; // of faithful physics
    Modulator modulator;
    double transmission; // the share of the power that the masks in a row pass, on average
    float *amplitudes;   // like the phases; nullptr unless the masks are lossy
    bool settled;        // training is over, so the amplitudes no longer follow from the phases
    Arena *arena;        // holds the network
    KeptKernel *kept_kernels; // those that draws of the noise share
    Learner *learner;         // during a training stage
} Network;

static inline int network_depth(const Network *network) {
    return network->base.spec.layers.shared + network->base.spec.layers.per_task;
}

static inline int network_arm_count(const Network *network) {
    return network->base.spec.layers.per_task > 0 ? network->base.spec.task_count : 1;
}

static inline int network_mask(const Network *network, int arm, int plane) {
    return plane + (plane < network->base.spec.layers.shared
                        ? 0
                        : arm * network->base.spec.layers.per_task);
}

static inline double network_distance(const Network *network, int gap) {
    const Lengths *distance = &network->base.spec.optics.distance;
    return distance->metres[distance->count == 1 ? 0 : gap];
}

View network_view(int kind, int oversampling);
// Such as "shared.0" or "digits.1".
[[nodiscard]] char *network_mask_name(Arena *arena, const Network *network, int mask);
// `training` says whether to check that training, and not only scoring, fits in memory.
[[nodiscard]] Model *diffractive_create(Arena *arena, const Spec *spec, const TaskShape *shapes,
                                        bool training);

#endif
