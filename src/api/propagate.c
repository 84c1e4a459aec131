#include "study/propagate.h"

#include "api/call.h"
#include "data/images.h"
#include "formats/npy.h"
#include "formats/quantity.h"
#include <stdlib.h>

struct onn_propagator {
    onn_context *context;
    Arena arena;
    Propagator inner;
};

static bool plan(Arena *arena, const onn_gap *asked, int rows, int columns,
                 Propagator *propagator) {
    Context *context = arena->context;
    int physics = 0, method = METHOD_AUTO;
    // A field has no pixels, so faithful physics does not apply.
    TRY(!asked->physics ||
        choice_parse(context, asked->physics, PHYSICS_NAMES + PHYSICS_SAMPLED, &physics) ||
        BLAME(context, "physics"));
    TRY(!asked->method || choice_parse(context, asked->method, METHOD_NAMES, &method) ||
        BLAME(context, "method"));
    const Gap gap = {asked->wavelength,
                     asked->pitch,
                     asked->distance,
                     {rows, columns},
                     .uniform = {rows == 1, columns == 1},
                     .periodic = PHYSICS_SAMPLED + physics == PHYSICS_PERIODIC};
    return propagator_create(arena, gap, method, propagator);
}

// `shape` is count, rows, columns.
static json_t *propagate_fields(Arena *arena, const onn_gap *asked, const int shape[3],
                                const float complex *in, float complex *out) {
    Propagator *propagator = NEW(arena, Propagator, 1);
    TRY(propagator && plan(arena, asked, shape[1], shape[2], propagator) &&
        propagator_apply_checked(propagator, shape[0], in, out));
    return json_hold(
        arena,
        json_pack("{s:s, s:s, s:f}", "physics",
                  PHYSICS_NAMES[propagator->gap.periodic ? PHYSICS_PERIODIC : PHYSICS_SAMPLED],
                  "method", METHOD_NAMES[propagator->method], "fresnel_error",
                  propagator->fresnel_error));
}

onn_status onn_propagator_create(onn_context *context, const onn_gap *gap, int rows, int columns,
                                 onn_propagator **propagator) {
    Call call = call_begin(context);
    onn_propagator *made = *propagator = malloc(sizeof *made);
    if (!made)
        return call_end(&call, FAIL(&context->inner, "out of memory"));
    *made = (onn_propagator){context, .arena = {&context->inner, nullptr}};
    if (!plan(&made->arena, gap, rows, columns, &made->inner)) {
        onn_propagator_destroy(made);
        *propagator = nullptr;
    }
    return call_end(&call, *propagator);
}

onn_status onn_propagator_apply(onn_propagator *propagator, int adjoint, int count, const float *in,
                                float *out) {
    Call call = call_begin(propagator->context);
    return call_end(&call, propagator_apply(&propagator->inner, adjoint, count,
                                            (const float complex *)in, (float complex *)out));
}

void onn_propagator_destroy(onn_propagator *propagator) {
    if (propagator)
        arena_release(&propagator->arena);
    free(propagator);
}

onn_status onn_propagate(onn_context *context, const onn_gap *gap, int count, int rows, int columns,
                         const float *in, float *out, const char **json) {
    Call call = call_begin(context);
    return call_end_with_json(&call,
                              propagate_fields(&call.scratch, gap, (int[]){count, rows, columns},
                                               (const float complex *)in, (float complex *)out),
                              json);
}

static json_t *propagate_file(Arena *arena, const onn_gap *gap, const char *in_path,
                              const char *out_path) {
    Context *context = arena->context;
    Array array;
    Images fields;
    TRY(npy_check_output(context, out_path, in_path));
    TRY(npy_read(arena, in_path, &array));
    TRY(fields_from_array(arena, &array, &fields) || BLAME(context, "%s", in_path));
    array.type = TYPE_C64;
    array.data = (void *)fields.fields;
    json_t *result =
        propagate_fields(arena, gap, (int[]){fields.count, fields.size[0], fields.size[1]},
                         fields.fields, array.data);
    return result && npy_write(context, out_path, &array) ? result : nullptr;
}

onn_status onn_propagate_file(onn_context *context, const onn_gap *gap, const char *in_path,
                              const char *out_path, const char **json) {
    Call call = call_begin(context);
    return call_end_with_json(&call, propagate_file(&call.scratch, gap, in_path, out_path), json);
}
