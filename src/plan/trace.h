// Tracing rays through a folded plan, to find where its samples or its paraxial legs fall short.
#ifndef ONN_PLAN_TRACE_H
#define ONN_PLAN_TRACE_H

#include "plan/plan.h"

// Under the simpler physics, marks the lenses that the grid resolves as `on_grid`.
void plan_put_lenses_on_grid(Plan *plan);
// Fills in the curvatures and the resolution. Returns true if it has changed `on_grid` or
// `lands_on_grid` for the sake of steep rays, so that the plan must be folded again.
bool plan_trace(Plan *plan);
// The RMS phase that the paraxial form leaves out of a leg, for a collimated beam of these
// half-widths.
double plan_aberration(const Plan *plan, const Leg *leg, const double heights[2]);

#endif
