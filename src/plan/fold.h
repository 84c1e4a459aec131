// From a bench's elements to planes, and the legs between them.
#ifndef ONN_PLAN_FOLD_H
#define ONN_PLAN_FOLD_H

#include "plan/plan.h"

// Follows the plan's `on_grid` and `lands_on_grid`. Planes come in the light's order.
[[nodiscard]] bool plan_fold(Arena *arena, Plan *plan);

#endif
