#include "methods/responses.h"

#include "base/numeric.h"
#include "base/ranks.h"

#include <cblas.h>
#include <string.h>

// Each detector's fields are [coefficient][sample]. The row of an imaginary part is i times the one
// before it, so only those of real parts are passes.
struct Responses {
    const Simulator *simulator;
    const Principal *principal;
    InputSet set;
    int route;
    int count;   // patterns in the last passes
    Shot *shots; // this rank's
    int shot_count;
    Buffer *fields, *gradients;
    float complex **device_fields, **device_gradients;
};

double responses_bytes(const Circuit *circuit, int order) {
    double bytes = 0;
    for (int i = 0; i < circuit->window_count; i++)
        bytes += (double)sizeof(float complex) * order * (double)window_area(&circuit->windows[i]);
    return bytes;
}

static bool create_buffers(Arena *arena, const Responses *responses, Buffer **buffers,
                           float complex ***on_device) {
    const Circuit *circuit = &responses->simulator->plan.circuit;
    TRY(*buffers = NEW(arena, Buffer, circuit->window_count));
    TRY(*on_device = NEW(arena, float complex *, circuit->window_count));
    for (int i = 0; i < circuit->window_count; i++) {
        TRY(buffer_create(arena,
                          form_order(responses->principal) * window_area(&circuit->windows[i]),
                          sizeof(float complex), &(*buffers)[i]));
        (*on_device)[i] = (*buffers)[i].device;
    }
    return true;
}

static bool share_patterns(Arena *arena, Responses *responses, const Inputs *like) {
    const Principal *principal = responses->principal;
    const size_t size = (size_t)principal->size, count = size * form_order(principal);
    Buffer values;
    TRY(buffer_create(arena, count, sizeof(float), &values));
    for (size_t i = 0; i < (size_t)principal->count; i++)
        memcpy((float *)values.host + i * principal->parts * size, principal->patterns + i * size,
               size * sizeof(float));
    buffer_upload(arena->context, &values, count * sizeof(float));
    responses->set =
        (InputSet){.type = INPUT_REALS,
                   .encoding = ENCODING_AMPLITUDE,
                   .size = {input_distinct(&like->host, 0), input_distinct(&like->host, 1)},
                   .shown = {like->host.shown[0], like->host.shown[1]},
                   .smooth = like->host.smooth,
                   .values = values.device};
    return true;
}

Responses *responses_create(Arena *arena, const Simulator *simulator, const Principal *principal,
                            const Inputs *like, int task) {
    Responses *responses = NEW(arena, Responses, 1);
    TRY(responses);
    *responses = (Responses){.simulator = simulator,
                             .principal = principal,
                             .route = plan_route(&simulator->plan, task, like->host.smooth)};
    TRY(responses->shots = NEW(arena, Shot, principal->count));
    TRY(share_patterns(arena, responses, like));
    TRY(create_buffers(arena, responses, &responses->fields, &responses->device_fields));
    if (simulator->plan.request.differentiable)
        TRY(create_buffers(arena, responses, &responses->gradients, &responses->device_gradients));
    return responses;
}

// Floats in each of a detector's rows.
static int row_length(const Responses *responses, int detector) {
    return 2 * (int)window_area(&responses->simulator->plan.circuit.windows[detector]);
}

static size_t used_floats(const Responses *responses, int detector) {
    return (size_t)responses->count * responses->principal->parts * row_length(responses, detector);
}

static void gather_fields(const Responses *responses, int detector) {
    const Context *context = responses->simulator->context;
    const size_t length = (size_t)row_length(responses, detector) * responses->principal->parts;
    float *fields = responses->fields[detector].host;
    buffer_download(context, &responses->fields[detector],
                    used_floats(responses, detector) * sizeof(float));
    for (int i = 0; i < responses->count; i++)
        if (!rank_takes(context, i))
            memset(fields + i * length, 0, length * sizeof(float));
    ranks_sum(context, fields, used_floats(responses, detector));
}

static void add_form(const Responses *responses, int detector, float weight, float *form) {
    const int length = row_length(responses, detector), parts = responses->principal->parts;
    float *fields = responses->fields[detector].host;
    for (float *row = fields; parts > 1 && row < fields + used_floats(responses, detector);
         row += 2 * (size_t)length)
        for (int i = 0; i < length; i += 2) {
            row[length + i] = -row[i + 1];
            row[length + i + 1] = row[i];
        }
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, responses->count * parts, length, weight,
                fields, length, 1, form, form_order(responses->principal));
}

bool responses_add_forms(Responses *responses, int count, float weight, float *forms) {
    const Simulator *simulator = responses->simulator;
    const Circuit *circuit = &simulator->plan.circuit;
    responses->count = count;
    responses->shot_count = 0;
    for (int i = 0; i < count; i++)
        if (rank_takes(simulator->context, i))
            responses->shots[responses->shot_count++] =
                (Shot){.set = &responses->set,
                       .index = i * responses->principal->parts,
                       .route = responses->route};
    TRY(simulator_run(simulator,
                      &(Batch){.count = responses->shot_count,
                               .shots = responses->shots,
                               .window_fields = responses->device_fields,
                               .tape = responses->gradients ? TAPE_RECORD : TAPE_UNUSED}));
    for (int i = 0; i < circuit->window_count; i++)
        gather_fields(responses, i);
#pragma omp parallel for num_threads(simulator->context->threads) schedule(dynamic)
    for (int i = 0; i < circuit->window_count; i++)
        add_form(responses, i, weight / (float)square(circuit->oversampling),
                 forms + i * form_area(responses->principal));
    return engine_check(simulator->engine);
}

static void find_field_gradients(const Responses *responses, int detector, const float *on_form,
                                 const float *gains) {
    const int length = row_length(responses, detector), parts = responses->principal->parts;
    const float scale = 2 / (float)square(responses->simulator->plan.circuit.oversampling);
    float *row = responses->gradients[detector].host;
    cblas_ssymm(CblasRowMajor, CblasLeft, CblasLower, responses->count * parts, length, scale,
                on_form, form_order(responses->principal), responses->fields[detector].host, length,
                0, row, length);
    for (int pattern = 0; pattern < responses->count; pattern++, row += (size_t)parts * length) {
        for (int i = 0; parts > 1 && i < length; i += 2) {
            row[i] += row[length + i + 1];
            row[i + 1] -= row[length + i];
        }
        cblas_sscal(length, gains[pattern], row, 1);
    }
}

bool responses_backpropagate(Responses *responses, const float *on_forms, const float *gains) {
    const Simulator *simulator = responses->simulator;
    const int detectors = simulator->plan.circuit.window_count;
#pragma omp parallel for num_threads(simulator->context->threads) schedule(dynamic)
    for (int i = 0; i < detectors; i++)
        find_field_gradients(responses, i, on_forms + i * form_area(responses->principal), gains);
    for (int i = 0; i < detectors; i++)
        buffer_upload(simulator->context, &responses->gradients[i],
                      used_floats(responses, i) * sizeof(float));
    return simulator_run(simulator, &(Batch){.count = responses->shot_count,
                                             .shots = responses->shots,
                                             .window_gradients = responses->device_gradients,
                                             .tape = TAPE_REPLAY});
}
