// Refusing a plan that cannot carry its light, with the number to change.
#ifndef ONN_PLAN_LIMITS_H
#define ONN_PLAN_LIMITS_H

#include "plan/plan.h"

enum { MOST_AUTOMATIC_OVERSAMPLING = 8, MOST_OVERSAMPLING = 10 };

static inline bool plan_is_paraxial_enough(const Plan *plan) {
    return plan->resolution.paraxial_error <= FRESNEL_WRONG;
}

static inline bool plan_carries_light(const Plan *plan) {
    return plan->resolution.oversampling <= 1.01 * plan->sampling.oversampling;
}

// The last lens up to an element; null if there is none.
const Element *plan_lens_before(const Plan *plan, int element);
// Both return false.
bool plan_refuse_steep_light(Context *context, const Plan *plan);
bool plan_refuse_paraxial(Context *context, const Plan *plan);

#endif
