// Making a plan, by the steps that plan.h lists.
#ifndef ONN_PLAN_PLANNER_H
#define ONN_PLAN_PLANNER_H

#include "plan/plan.h"

// As far as `resolution` and `method`. It refuses nothing that finer samples might mend.
[[nodiscard]] bool plan_outline(Arena *arena, const Bench *bench, const PlanRequest *request,
                                Plan *plan);
// All of it. No kernel is built yet.
[[nodiscard]] bool plan_create(Arena *arena, const Bench *bench, const PlanRequest *request,
                               Plan *plan);

#endif
