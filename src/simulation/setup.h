// A bench with its masks, its inputs and its detectors: all that simulating it takes.
#ifndef ONN_SIMULATION_SETUP_H
#define ONN_SIMULATION_SETUP_H

#include "backend/inputs.h"
#include "plan/plan.h"
#include "simulation/query.h"

typedef struct CachedKernel CachedKernel;

// An exact kernel is slow to build, so those that many draws or pictures share are cached.
typedef struct {
    Arena *arena;
    CachedKernel *newest;
} KernelCache;

typedef struct {
    Context *context;
    const Bench *bench;
    Encoding encoding;
    int image_size;   // pixels a side that an image is shown on
    double lit_width; // of the input plane, by any of the tasks' inputs
    const Regions *detectors;
    int gates; // as in a PlanRequest
    Noise noise;
    uint64_t seed;
    const float *phases, *amplitudes; // as in Conditions
    KernelCache *cache;
} Setup;

// `oversampling` counts only under faithful physics.
Fidelity fidelity_of(Physics physics, int oversampling);
// For reading the detectors of a perfect bench, lit by images.
PlanRequest setup_request(const Setup *setup, const Fidelity *fidelity, int batch);
// Of a perfect bench.
Conditions setup_conditions(const Setup *setup);

#endif
