// The kernel of one leg: which form is right and fastest, and its values.
#ifndef ONN_PLAN_PASSAGE_H
#define ONN_PLAN_PASSAGE_H

#include "optics/gap.h"
#include "plan/plan.h"

// `conditions` is null for the design.
RaySystem passage_system(const Plan *plan, const Passage *passage, const Conditions *conditions,
                         int axis);
// Or a curvature to take off or put back.
bool passage_has_lens(const Plan *plan, const Passage *passage);
// All the rays that the samples of a plane can carry.
RayBox passage_band(const Plan *plan, int axis);

// Fills in the form and the shape.
void passage_choose_form(const Plan *plan, Passage *passage);
// Whether one kernel serves both under any conditions.
bool passages_alike(const Plan *plan, const Passage *a, const Passage *b);
// Whether its kernel is nothing but a gap's.
bool passage_is_bare_gap(const Plan *plan, const Passage *passage);
// That gap, as the conditions leave it.
Gap passage_gap(const Plan *plan, const Passage *passage, const Conditions *conditions);

[[nodiscard]] bool passage_kernel(Arena *arena, const Plan *plan, const Passage *passage,
                                  const Conditions *conditions, Kernel *kernel);

#endif
