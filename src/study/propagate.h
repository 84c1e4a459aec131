// One gap of free space, applied to users' own fields.
#ifndef ONN_STUDY_PROPAGATE_H
#define ONN_STUDY_PROPAGATE_H

#include "backend/engine.h"
#include "optics/gap.h"
#include "optics/transfer.h"

typedef struct {
    Arena *arena;
    Gap gap;
    Method method; // the one taken
    double fresnel_error;
    // Built on first use: [forward, adjoint][one field at a time, many].
    Kernel *kernels[2];
    Engine *engines[2][2];
} Propagator;

// Settles `gap.exact` from the method.
[[nodiscard]] bool propagator_create(Arena *arena, Gap gap, Method method, Propagator *propagator);

// The fields are [count][rows][columns], and `out` may be `in`.
[[nodiscard]] bool propagator_apply(Propagator *propagator, bool adjoint, int count,
                                    const float complex *in, float complex *out);

// The same forward, refusing fields that are not finite.
[[nodiscard]] bool propagator_apply_checked(Propagator *propagator, int count,
                                            const float complex *in, float complex *out);

#endif
