// One gap of free space, applied to users' own fields.
#ifndef ONN_STUDY_PROPAGATE_H
#define ONN_STUDY_PROPAGATE_H

#include "optics/kernel.h"
#include "optics/transfer.h"

// Settles `gap->exact` from `*method`, and leaves the method taken there. The fields are
// [count][rows][columns], and `out` may be `in`.
bool propagate(Context *context, Gap gap, Method *method, double *fresnel_difference, int count,
               const float complex *in, float complex *out);

#endif
