#include "study/propagate.h"

#include "backend/buffer.h"
#include "base/memory.h"
#include "base/numeric.h"
#include "formats/array.h"

#include <math.h>
#include <string.h>

enum { LONGEST_SIDE = 1 << 20 };
static const int ONLY_KERNEL = 0;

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
    *propagator =
        (Propagator){.arena = arena,
                     .gap = gap,
                     .fresnel_error = fresnel_error(gap.wavelength, gap.spacing, gap.distance)};
    TRY(method_choose(arena->context, method, propagator->fresnel_error, &propagator->method));
    propagator->gap.exact = propagator->method == METHOD_EXACT;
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
    Circuit *circuit = NEW(arena, Circuit, 1);
    KernelShape *shape = NEW(arena, KernelShape, 1);
    Kernel *kernel = NEW(arena, Kernel, 1);
    TRY(circuit && shape && kernel);
    *shape = gap_shape(&gap);
    *circuit = (Circuit){.pixels = {gap.size[0], gap.size[1]},
                         .oversampling = 1,
                         .width = 1,
                         .link_kernels = &ONLY_KERNEL,
                         .kernel_count = 1,
                         .kernels = shape,
                         .route_count = 1,
                         .outputs = {gap.size[0], gap.size[1]},
                         .batch = many ? count : 1};
    TRY(memory_check(arena->context, engine_bytes(arena->context, circuit) + kernel_bytes(shape),
                     "this field", "use fewer pixels"));
    if (!propagator->kernels[adjoint]) {
        TRY(gap_kernel(arena, &gap, kernel));
        propagator->kernels[adjoint] = kernel;
    }
    Engine *made = engine_create(arena, circuit);
    TRY(made);
    TRY(made->ops->set_kernel(made, 0, propagator->kernels[adjoint]));
    return *engine = made;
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
    Shot *shots = NEW(&scratch, Shot, count);
    Buffer inputs, outputs;
    TRY(engine && shots);
    TRY(buffer_share(&scratch, in, count * area * sizeof *in, &inputs));
    TRY(buffer_wrap(&scratch, out, count * area * sizeof *out, &outputs));
    const InputSet set = {.type = INPUT_FIELDS,
                          .size = {size[0], size[1]},
                          .shown = {size[0], size[1]},
                          .values = inputs.device};
    for (int i = 0; i < count; i++)
        shots[i] = (Shot){.set = &set, .index = i};
    TRY(engine->ops->run(engine,
                         &(Batch){.count = count, .shots = shots, .fields = outputs.device}));
    buffer_download(scratch.context, &outputs, count * area * sizeof *out);
    return engine_check(engine);
}

bool propagator_apply_checked(Propagator *propagator, int count, const float complex *in,
                              float complex *out) {
    Context *context = propagator->arena->context;
    const int *size = propagator->gap.size;
    Array fields = {
        .type = TYPE_C64, .rank = 3, .shape = {count, size[0], size[1]}, .data = (void *)in};
    TRY(count < 1 || array_check_finite(context, &fields));
    TRY(propagator_apply(propagator, false, count, in, out));
    fields.data = out;
    return array_check_finite(context, &fields) ||
           REFUSE(context, "the field overflows single precision; scale it down");
}
