#include "study/propagate.h"

#include "base/memory.h"
#include "base/numeric.h"
#include "formats/array.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum { LONGEST_SIDE = 1 << 20 };

static bool check_gap(Context *context, const Gap *gap) {
    if (!(gap->wavelength >= 1e-10 && gap->wavelength <= 10 && gap->spacing >= 1e-10 &&
          gap->spacing <= 10))
        return REFUSE(context, "the wavelength and the pitch must lie between 0.1nm and 10m");
    if (!(fabs(gap->distance) <= 1e6))
        return REFUSE(context, "the distance must lie within 1000km of zero");
    return (MIN(gap->size[0], gap->size[1]) >= 1 &&
            MAX(gap->size[0], gap->size[1]) <= LONGEST_SIDE) ||
           REFUSE(context, "give fields of 1 to %d pixels a side", LONGEST_SIDE);
}

bool propagator_create(Arena *arena, Gap gap, Method method, Propagator *propagator) {
    TRY(check_gap(arena->context, &gap));
    const int longest = MAX(gap.size[0], gap.size[1]);
    *propagator =
        (Propagator){arena, gap, method, fresnel_error(gap.wavelength, gap.spacing, gap.distance),
                     .identity = NEW(arena, int, longest)};
    TRY(propagator->identity &&
        method_choose(arena->context, method, propagator->fresnel_error, &propagator->method));
    propagator->gap.exact = propagator->method == METHOD_EXACT;
    for (int i = 0; i < longest; i++)
        propagator->identity[i] = i;
    return true;
}

static Engine *engine_for(Propagator *propagator, bool adjoint, int count) {
    Arena *arena = propagator->arena;
    const bool many = count >= arena->context->threads;
    Engine **engine = &propagator->engines[adjoint][many];
    if (*engine)
        return *engine;
    Gap gap = propagator->gap;
    gap.distance *= adjoint ? -1 : 1; // going back has the conjugate kernel
    Path *path = NEW(arena, Path, 1);
    Window *window = NEW(arena, Window, 1);
    Kernel *kernel = NEW(arena, Kernel, 1);
    TRY(path && window && kernel);
    *window = (Window){{0, 0}, {gap.size[0], gap.size[1]}};
    *path = (Path){{gap.size[0], gap.size[1]},
                   1,
                   1,
                   (const Kernel *const *)&propagator->kernels[adjoint],
                   .arm_count = 1,
                   .window_count = 1,
                   .windows = window,
                   .samples_at_once = many ? count : 1};
    TRY(memory_check(arena->context, engine_bytes(arena->context, path, !gap.exact), "this field",
                     "use fewer pixels"));
    TRY(propagator->kernels[adjoint] ||
        (kernel_build(arena, &gap, kernel) && (propagator->kernels[adjoint] = kernel)));
    return *engine = engine_create(arena, path);
}

bool propagator_apply(Propagator *propagator, bool adjoint, int count, const float complex *in,
                      float complex *out) {
    SCOPED_ARENA(scratch, propagator->arena->context);
    const int *size = propagator->gap.size;
    const size_t area = (size_t)size[0] * size[1];
    TRY(count >= 1 || REFUSE(scratch.context, "give at least one field"));
    if (propagator->gap.distance == 0)
        return memmove(out, in, count * area * sizeof *in);
    Engine *engine = engine_for(propagator, adjoint, count);
    Source *sources = NEW(&scratch, Source, count);
    TRY(engine && sources);
    for (int i = 0; i < count; i++)
        sources[i] = (Source){
            {size[0], size[1]}, in + i * area, {propagator->identity, propagator->identity}};
#pragma omp parallel for num_threads(engine->workers) if (engine->workers > 1)
    for (int first = 0; first < count; first += engine->tile) {
        const int worker = omp_get_thread_num();
        engine->ops->enter(engine, worker, sources + first, MIN(engine->tile, count - first));
        engine->ops->deliver(engine, worker, out + first * area);
    }
    return engine_check(engine);
}

bool propagator_apply_checked(Propagator *propagator, int count, const float complex *in,
                              float complex *out) {
    Context *context = propagator->arena->context;
    const int *size = propagator->gap.size;
    TRY(count < 1 ||
        array_check_finite(context, &(Array){TYPE_C64, 3, {count, size[0], size[1]}, (void *)in}));
    return propagator_apply(propagator, false, count, in, out) &&
           (array_check_finite(context, &(Array){TYPE_C64, 3, {count, size[0], size[1]}, out}) ||
            REFUSE(context, "the field overflows single precision; scale it down"));
}
