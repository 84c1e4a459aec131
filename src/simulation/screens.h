// From the thin elements of each plane to the coefficients of the engine's screen, and back for the
// gradients. The engine knows nothing of devices, errors or poses.
#ifndef ONN_SIMULATION_SCREENS_H
#define ONN_SIMULATION_SCREENS_H

#include "backend/engine.h"
#include "plan/plan.h"

typedef struct Screens Screens;

double screens_bytes(const Context *context, const Plan *plan);
[[nodiscard]] Screens *screens_create(Arena *arena, const Plan *plan, Engine *engine);
// `moved` tells, for each element, whether it may differ from when they were last loaded. Trained
// elements always may.
void screens_load(Screens *screens, const Conditions *conditions, const bool *moved);
// Under the conditions that are loaded. Writes each mask's part of `on_phases`, which may be null,
// and adds to `on_poses` if the plan has pose gradients.
void screens_collect(const Screens *screens, const Conditions *conditions, float *on_phases,
                     Pose *on_poses);

#endif
