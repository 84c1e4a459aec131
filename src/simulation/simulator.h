// A plan on an engine. It is made once; new phases, poses and wavelengths only update coefficients.
#ifndef ONN_SIMULATION_SIMULATOR_H
#define ONN_SIMULATION_SIMULATOR_H

#include "backend/buffer.h"
#include "simulation/screens.h"
#include "simulation/setup.h"

typedef struct {
    Context *context;
    Plan plan;
    Engine *engine;
    Screens *screens;
    KernelCache *cache;    // may be null
    Conditions conditions; // as last set, with its own copy of the poses
    Pose *poses;
    bool *moved;
    bool is_set;
} Simulator;

// An upper estimate.
double simulator_bytes(const Context *context, const Plan *plan);
// Refuses a plan that does not fit in memory. Follow it with `simulator_set`.
[[nodiscard]] Simulator *simulator_create(Arena *arena, const Bench *bench,
                                          const PlanRequest *request, KernelCache *cache);
// Only poses that the request's `freedom` covers may differ from zero.
[[nodiscard]] bool simulator_set(Simulator *simulator, const Conditions *conditions);
// The gradient of all batches since the last call. Masks that the light does not reach are left
// alone.
[[nodiscard]] bool simulator_collect(const Simulator *simulator, float *on_phases, Pose *on_poses);

// Runs the batch for its whole fields, into the host's memory.
[[nodiscard]] bool simulator_find_fields(const Simulator *simulator, Batch batch,
                                         float complex *fields);

[[nodiscard]] static inline bool simulator_run(const Simulator *simulator, const Batch *batch) {
    return simulator->engine->ops->run(simulator->engine, batch);
}

#endif
