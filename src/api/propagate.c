#include "study/propagate.h"

#include "api/call.h"
#include "formats/npy.h"
#include "spec/quantity.h"

// `shape` is count, rows, columns.
static json_t *propagate_fields(Arena *arena, const onn_gap *asked, const int shape[3],
                                const float complex *in, float complex *out) {
    Context *context = arena->context;
    int physics = 0, choice = METHOD_AUTO;
    const char *const *physics_names = PHYSICS_NAMES + PHYSICS_SAMPLED; // a field has no pixels
    TRY(!asked->physics || choice_parse(context, asked->physics, physics_names, &physics) ||
        BLAME(context, "physics"));
    TRY(!asked->method || choice_parse(context, asked->method, METHOD_NAMES, &choice) ||
        BLAME(context, "method"));
    const Gap gap = {asked->wavelength,
                     asked->pitch,
                     asked->distance,
                     {shape[1], shape[2]},
                     .periodic = PHYSICS_SAMPLED + physics == PHYSICS_PERIODIC};
    Method method = choice;
    double error;
    TRY(propagate(context, gap, &method, &error, shape[0], in, out));
    return json_hold(arena, json_pack("{s:s, s:s, s:f}", "physics", physics_names[physics],
                                      "method", METHOD_NAMES[method], "fresnel_error", error));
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
    char text[64];
    TRY(npy_read(arena, in_path, &array));
    TRY(((array.rank == 2 || array.rank == 3) && array_count(&array) > 0) ||
        REFUSE(context, "%s: the shape is %s; give [rows, columns] or [count, rows, columns]",
               in_path, array_shape_text(&array, text)));
    const size_t count = array_count(&array);
    float complex *field = array.type == TYPE_C64 ? array.data : NEW(arena, float complex, count);
    TRY(field);
    for (size_t i = 0; field != array.data && i < count; i++)
        field[i] = (float complex)array_value(&array, i);
    array.type = TYPE_C64;
    array.data = field;
    TRY(array_check_finite(context, &array) || BLAME(context, "%s (in single precision)", in_path));
    const int shape[3] = {array.rank == 3 ? array.shape[0] : 1, array.shape[array.rank - 2],
                          array.shape[array.rank - 1]};
    json_t *result = propagate_fields(arena, gap, shape, field, field);
    return result && npy_write(context, out_path, &array) ? result : NULL;
}

onn_status onn_propagate_file(onn_context *context, const onn_gap *gap, const char *in_path,
                              const char *out_path, const char **json) {
    Call call = call_begin(context);
    return call_end_with_json(&call, propagate_file(&call.scratch, gap, in_path, out_path), json);
}
