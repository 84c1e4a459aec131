// Sending fields and images through a network, and gradients back.
#include "api/arguments.h"
#include "api/network.h"
#include "base/memory.h"
#include "base/numeric.h"
#include "formats/npy.h"
#include "simulation/respond.h"
#include "study/score.h"

enum { FIELDS_BETWEEN_REPORTS = 64, MOST_IN_A_BATCH = 256 };

static bool passes_a_split(const Bench *bench, const Element *stop) {
    for (int i = 0; i < bench->element_count && &bench->elements[i] != stop; i++)
        if (bench->elements[i].arm_count > 1)
            return true;
    return false;
}

// Gated arms matter only once the light has been through a whole split.
static bool choose_task(const Network *network, const char *name, Pass *pass) {
    const Element *stop = pass->stop;
    if (name)
        return spec_find_task(network->base.context, &network->base.spec, name, &pass->task);
    if (stop && stop->split != NO_ELEMENT) {
        pass->task = MAX(stop->task, 0);
        return true;
    }
    return pass->setup.gates == 0 || !passes_a_split(&network->bench, stop) ||
           REFUSE(network->base.context,
                  "this network's arms are gated; name the task whose arms are open");
}

static bool find_stop(const Network *network, const char *at, Pass *pass) {
    int stop;
    if (!at)
        return true;
    TRY(bench_find_mask(network->base.context, &network->bench, at, &stop));
    return (pass->stop = &network->bench.elements[stop]);
}

static bool take_pass(onn_network *network, const onn_pass *asked, Pass *pass) {
    static const onn_pass USUAL = {};
    asked = asked ? asked : &USUAL;
    TRY(asked->phases || network_take_edits(network));
    *pass = network_pass(network->inner);
    pass->differentiable = asked->differentiable;
    if (asked->phases) {
        for (int mask = 0; mask < network->inner->bench.mask_count; mask++)
            TRY(network_check_mask(network, mask,
                                   asked->phases + mask * network->inner->mask_area));
        pass->setup.phases = asked->phases;
        pass->setup.amplitudes = nullptr;
    }
    TRY(find_stop(network->inner, asked->at, pass));
    return choose_task(network->inner, asked->task, pass);
}

static bool take_fields(onn_network *network, const onn_pass *asked, int count, const float *in,
                        Pass *pass) {
    const int *grid = network->inner->bench.pixels;
    TRY((count >= 1 && in) || REFUSE(&network->context->inner, "give at least one field"));
    TRY(take_pass(network, asked, pass));
    pass->inputs =
        (Images){.count = count, .size = {grid[0], grid[1]}, .fields = (const float complex *)in};
    return true;
}

static bool check_fields(Context *context, int count, const int size[2], const void *values) {
    return array_check_finite(context, &(Array){.type = TYPE_C64,
                                                .rank = 3,
                                                .shape = {count, size[0], size[1]},
                                                .data = (void *)values});
}

// A bad input spoils the output, so the inputs need a look only then.
static bool check_output(Context *context, const Images *inputs, const void *values,
                         size_t floats) {
    float zero = 0;
#pragma omp parallel for simd simdlen(16) reduction(+ : zero)                                      \
    num_threads(context->threads) if (parallel : floats > 1 << 18)
    for (size_t i = 0; i < floats; i++)
        zero += 0 * ((const float *)values)[i];
    if (zero == 0)
        return true;
    TRY(!inputs->fields || check_fields(context, inputs->count, inputs->size, inputs->fields));
    return REFUSE(context, "the light overflows single precision; scale it down");
}

// In parts, so that a long job reports its progress and can be stopped.
static bool send_in_parts(Network *network, Pass pass, size_t area, float complex *out) {
    Context *context = network->base.context;
    const Images all = pass.inputs;
    TRY(check_fields(context, all.count, all.size, all.fields));
    for (int first = 0; first < all.count; first += pass.inputs.count) {
        TRY(context_progress(context, "sending fields", first, all.count));
        pass.inputs = images_part(
            &all, first, MIN(all.count - first, MAX(FIELDS_BETWEEN_REPORTS, context->threads)));
        TRY(passes_forward(network->passes, &pass, out + first * area, nullptr));
    }
    return true;
}

// Kept, since planning takes longer than sending one field.
static bool find_shape(onn_network *network, const Element *stop, FieldShape *shape) {
    const Bench *bench = &network->inner->bench;
    FieldShape *kept = &network->shapes[stop ? stop - bench->elements : bench->element_count];
    Pass pass = network_pass(network->inner);
    pass.stop = stop;
    TRY(kept->size[0] > 0 || pass_field_shape(&pass, kept));
    *shape = *kept;
    return true;
}

static bool send_checked(onn_network *network, const Pass *pass, float complex *out,
                         int64_t *ticket) {
    FieldShape shape;
    TRY(find_shape(network, pass->stop, &shape));
    const size_t area = (size_t)shape.size[0] * shape.size[1];
    TRY(pass->differentiable ? passes_forward(network->inner->passes, pass, out, ticket)
                             : send_in_parts(network->inner, *pass, area, out));
    return check_output(&network->context->inner, &pass->inputs, out,
                        2 * area * pass->inputs.count);
}

static bool find_plane(onn_network *network, const char *at, onn_plane *plane) {
    Pass pass = network_pass(network->inner);
    FieldShape shape;
    TRY(find_stop(network->inner, at, &pass));
    TRY(find_shape(network, pass.stop, &shape));
    *plane = (onn_plane){.rows = shape.size[0], .columns = shape.size[1], .pitch = shape.pitch};
    return true;
}

onn_status onn_network_plane(onn_network *network, const char *at, onn_plane *plane) {
    Call call = call_begin(network->context);
    return call_end(&call, find_plane(network, at, plane));
}

static bool send_fields(onn_network *network, onn_pass *asked, int count, const float *in,
                        float *out) {
    Pass pass;
    TRY(take_fields(network, asked, count, in, &pass));
    TRY(out || REFUSE(&network->context->inner, "give room for the output"));
    return send_checked(network, &pass, (float complex *)out, asked ? &asked->ticket : nullptr);
}

onn_status onn_network_field(onn_network *network, onn_pass *pass, int count, const float *in,
                             float *out) {
    Call call = call_begin(network->context);
    return call_end(&call, send_fields(network, pass, count, in, out));
}

static bool send_back(onn_network *network, const onn_pass *asked, Pass pass,
                      const float *on_output, float *on_phases, float *on_inputs) {
    const int *grid = network->inner->bench.pixels;
    TRY(on_output || REFUSE(&network->context->inner, "give the gradient on the output"));
    TRY(!on_inputs ||
        (pass.inputs.fields && pass.inputs.size[0] == grid[0] && pass.inputs.size[1] == grid[1]) ||
        REFUSE(&network->context->inner,
               "only complex fields of the grid's size, %dx%d, have a gradient", grid[0], grid[1]));
    const int64_t ticket = asked && asked->differentiable ? asked->ticket : 0;
    pass.differentiable = true;
    return passes_backward(network->inner->passes, &pass, ticket, on_output, on_phases,
                           (float complex *)on_inputs);
}

onn_status onn_network_field_gradient(onn_network *network, const onn_pass *pass, int count,
                                      const float *in, const float *out_gradient,
                                      float *phase_gradient, float *in_gradient) {
    Call call = call_begin(network->context);
    Pass own;
    const bool taken = take_fields(network, pass, count, in, &own);
    return call_end(
        &call, taken && send_back(network, pass, own, out_gradient, phase_gradient, in_gradient));
}

static bool read_fields(Arena *arena, const char *path, const int grid[2], Array *array,
                        Images *fields) {
    Context *context = arena->context;
    TRY(npy_read(arena, path, array));
    TRY(fields_from_array(arena, array, fields) || BLAME(context, "%s", path));
    return (fields->size[0] == grid[0] && fields->size[1] == grid[1]) ||
           REFUSE(context,
                  "%s: the fields are %dx%d; they need a value for each pixel of the grid, %dx%d",
                  path, fields->size[0], fields->size[1], grid[0], grid[1]);
}

static json_t *send_file(Arena *arena, onn_network *network, const onn_pass *asked,
                         const char *in_path, const char *out_path) {
    Context *context = arena->context;
    const Model *model = &network->inner->base;
    Pass pass;
    Array array;
    FieldShape shape;
    TRY(take_pass(network, asked, &pass));
    pass.differentiable = false;
    TRY(npy_check_output(context, out_path, in_path));
    TRY(read_fields(arena, in_path, network->inner->bench.pixels, &array, &pass.inputs));
    TRY(find_shape(network, pass.stop, &shape));
    array.type = TYPE_C64;
    array.shape[array.rank - 2] = shape.size[0];
    array.shape[array.rank - 1] = shape.size[1];
    TRY(memory_check(context, array_declared_bytes(&array), "the output",
                     "send fewer fields at a time"));
    TRY(array.data = NEW(arena, float complex, array_count(&array)));
    TRY(send_checked(network, &pass, array.data, nullptr) || BLAME(context, "%s", in_path));
    TRY(npy_write(context, out_path, &array));
    json_t *result =
        json_hold(arena, json_pack("{s:f, s:[ii], s:i}", "pitch", shape.pitch, "size",
                                   shape.size[0], shape.size[1], "fields", pass.inputs.count));
    TRY(result);
    model->ops->describe(model, result);
    return result;
}

onn_status onn_network_field_file(onn_network *network, const onn_pass *pass, const char *in_path,
                                  const char *out_path, const char **json) {
    Call call = call_begin(network->context);
    return call_end_with_json(&call, send_file(&call.scratch, network, pass, in_path, out_path),
                              json);
}

static bool take_inputs(Arena *arena, onn_network *network, const onn_pass *asked,
                        const onn_tensor *inputs, Pass *pass) {
    TRY(take_pass(network, asked, pass));
    TRY(!pass->stop || REFUSE(arena->context, "readings are taken at the camera, not at a mask"));
    TRY(network->inner->detectors.count > 0 ||
        REFUSE(arena->context, "this network has no detectors; give it tasks, or readout.regions"));
    pass->reads_detectors = true;
    TRY(images_from_tensor(arena, &network->inner->base, asked ? asked->task : nullptr, inputs,
                           &pass->inputs));
    if (pass->inputs.fields) { // they may be wider than any that the tasks have
        const int pixels = MAX(pass->inputs.size[0], pass->inputs.size[1]);
        pass->setup.lit_width = fmax(pass->setup.lit_width, pixels * network->inner->bench.pitch);
    }
    return true;
}

static const float *read_detectors(Arena *scratch, onn_network *network, onn_pass *asked,
                                   const onn_tensor *inputs, int *count) {
    Pass pass;
    Query query;
    TRY(take_inputs(scratch, network, asked, inputs, &pass));
    TRY(query_create(&network->context->results, &network->inner->base, pass.task,
                     samples_of(pass.inputs, nullptr), &query));
    // A batch finds its simulator ready. Only a whole set of images is worth making one for.
    TRY(pass.differentiable || pass.inputs.fields || pass.inputs.count <= MOST_IN_A_BATCH
            ? passes_forward(network->inner->passes, &pass, query.readings,
                             asked ? &asked->ticket : nullptr)
            : setup_respond(&pass.setup, &pass.fidelity, &query, 1));
    TRY(check_output(scratch->context, &pass.inputs, query.readings,
                     (size_t)pass.inputs.count * network->inner->detectors.count));
    *count = pass.inputs.count;
    return query.readings;
}

onn_status onn_network_readings(onn_network *network, onn_pass *pass, const onn_tensor *inputs,
                                const float **readings, int *count) {
    Call call = call_begin(network->context);
    return call_end(&call,
                    (*readings = read_detectors(&call.scratch, network, pass, inputs, count)));
}

onn_status onn_network_readings_gradient(onn_network *network, const onn_pass *pass,
                                         const onn_tensor *inputs, const float *readings_gradient,
                                         float *phase_gradient, float *in_gradient) {
    Call call = call_begin(network->context);
    Pass own;
    const bool taken = take_inputs(&call.scratch, network, pass, inputs, &own);
    return call_end(&call, taken && send_back(network, pass, own, readings_gradient, phase_gradient,
                                              in_gradient));
}
