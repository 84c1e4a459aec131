#include "study/propagate.h"

#include "backend/engine.h"
#include "base/numeric.h"
#include "formats/array.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum { LONGEST_SIDE = 1 << 20 };

static bool check_gap(Context *context, const Gap *gap, int count) {
    if (!(gap->wavelength >= 1e-10 && gap->wavelength <= 10 && gap->spacing >= 1e-10 &&
          gap->spacing <= 10))
        return REFUSE(context, "the wavelength and the pitch must lie between 0.1nm and 10m");
    if (!(fabs(gap->distance) <= 1e6))
        return REFUSE(context, "the distance must lie within 1000km of zero");
    return (count >= 1 && MIN(gap->size[0], gap->size[1]) >= 1 &&
            MAX(gap->size[0], gap->size[1]) <= LONGEST_SIDE) ||
           REFUSE(context, "give at least one field, of 1 to %d pixels a side", LONGEST_SIDE);
}

bool propagate(Context *context, Gap gap, Method *method, double *fresnel_difference, int count,
               const float complex *in, float complex *out) {
    SCOPED_ARENA(scratch, context);
    TRY(check_gap(context, &gap, count));
    const int rows = gap.size[0], columns = gap.size[1], longest = MAX(rows, columns);
    const size_t area = (size_t)rows * columns;
    TRY(array_check_finite(context, &(Array){TYPE_C64, 3, {count, rows, columns}, (void *)in}));
    *fresnel_difference = fresnel_error(gap.wavelength, gap.spacing, gap.distance);
    TRY(method_choose(context, *method, *fresnel_difference, method));
    gap.exact = *method == METHOD_EXACT;
    if (gap.distance == 0) {
        memmove(out, in, count * area * sizeof *in);
        return true;
    }
    Kernel kernel;
    const Path path = {{rows, columns},
                       1,
                       1,
                       (const Kernel *[]){&kernel},
                       .arm_count = 1,
                       .window_count = 1,
                       .windows = &(Window){{0, 0}, {rows, columns}},
                       .samples_at_once = count};
    TRY(memory_check(context, engine_bytes(context, &path, !gap.exact), "this field",
                     "use fewer pixels"));
    int *identity = NEW(&scratch, int, longest);
    TRY(identity && kernel_build(&scratch, &gap, &kernel));
    Engine *engine = engine_create(&scratch, &path);
    TRY(engine);
    for (int i = 0; i < longest; i++)
        identity[i] = i;
#pragma omp parallel for num_threads(engine->workers) if (engine->workers > 1)
    for (int i = 0; i < count; i++) {
        const int worker = omp_get_thread_num();
        double power;
        engine->ops->enter(engine, worker,
                           &(Source){{rows, columns}, in + i * area, {identity, identity}}, 1);
        engine->ops->detect(engine, worker, &power);
        engine->ops->read_window(engine, worker, 0, out + i * area);
    }
    return array_check_finite(context, &(Array){TYPE_C64, 3, {count, rows, columns}, out}) ||
           REFUSE(context, "the field overflows single precision; scale it down");
}
