#include "diffractive/operator.h"

#include "base/numeric.h"

#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <string.h>

enum { SAMPLES_AT_ONCE = 256, PASSES_BETWEEN_REPORTS = 8 };

// Rough costs on one core, which only have to rank the two routes.
static const double SECONDS_A_SAMPLE_AND_GAP = 1.5e-9, SECONDS_A_FLOP = 1.5e-11;

typedef struct {
    const Simulator *simulator;
    const char *activity;
    int task;
    int pixels;       // distinct input pixels
    int dimension;    // real numbers in an input: twice that under phase encoding
    float *triangles; // for each detector, an upper triangle U with reading = x^T U x
} Forms;

static Forms forms_outline(const Simulator *simulator, const Images *images) {
    const Spec *spec = &simulator->network->base.spec;
    const double pixels =
        (double)MIN(images->size[0], spec->input.size) * MIN(images->size[1], spec->input.size);
    const int capped = (int)fmin(pixels, 1e8);
    return (Forms){simulator, .pixels = capped,
                   .dimension = capped * (spec->input.encoding == ENCODING_PHASE ? 2 : 1)};
}

static size_t window_area(const Simulator *simulator, int detector) {
    const Window *window = &simulator->path.windows[detector];
    return (size_t)window->size[0] * (size_t)window->size[1];
}

// For the basis fields that are held at once. Beyond it, detectors are done in several rounds.
static double response_budget(const Simulator *simulator) {
    return fmin(memory_limit() / 4, 7e8 * fmax(1, square(simulator->path.oversampling / 4.0)));
}

static double response_bytes(const Forms *forms, int detector) {
    return (double)sizeof(float complex) * forms->dimension *
           (double)window_area(forms->simulator, detector);
}

bool operator_pays(const Simulator *simulator, const Images *images, double samples) {
    const Forms forms = forms_outline(simulator, images);
    const Path *path = &simulator->path;
    const double budget = response_budget(simulator), form_size = square(forms.dimension);
    const double pass = SECONDS_A_SAMPLE_AND_GAP * path->pixels[0] * path->pixels[1] *
                        square(path->oversampling) * (path->mask_count + 1);
    double bytes = 0, flops = samples * form_size * path->window_count;
    for (int detector = 0; detector < path->window_count; detector++) {
        if (response_bytes(&forms, detector) > budget)
            return false;
        bytes += response_bytes(&forms, detector);
        flops += 2 * form_size * (double)window_area(simulator, detector);
    }
    return simulator->network->base.context->device != DEVICE_REFERENCE &&
           sizeof(float) * form_size * path->window_count < budget &&
           ceil(bytes / budget) * forms.pixels * pass + flops * SECONDS_A_FLOP < samples * pass;
}

static void respond_to_pixel(const Forms *forms, int worker, int pixel, int first, int end,
                             float complex *const *responses) {
    const Simulator *simulator = forms->simulator;
    float complex *values = simulator->workspaces[worker].input.values;
    memset(values, 0, forms->pixels * sizeof *values);
    values[pixel] = 1;
    simulator_forward(simulator, worker, forms->task);
    for (int detector = first; detector < end; detector++) {
        const size_t area = window_area(simulator, detector);
        float complex *field = responses[detector] + pixel * area;
        simulator->engine->ops->read_window(simulator->engine, worker, detector, field);
        if (forms->dimension > forms->pixels) // the response to an input of i
            for (size_t i = 0; i < area; i++)
                field[forms->pixels * area + i] = complex_of(-cimagf(field[i]), crealf(field[i]));
    }
}

static void form_from_responses(const Forms *forms, int detector, const float complex *responses) {
    const int size = forms->dimension, length = 2 * (int)window_area(forms->simulator, detector);
    float *form = forms->triangles + (size_t)detector * size * size;
    cblas_ssyrk(CblasRowMajor, CblasUpper, CblasNoTrans, size, length,
                (float)(2 / square(forms->simulator->path.oversampling)), (const float *)responses,
                length, 0, form, size);
    for (size_t i = 0; i < (size_t)size; i++)
        form[i * size + i] /= 2;
}

static bool find_forms(const Forms *forms, int first, int end) {
    const Simulator *simulator = forms->simulator;
    Context *context = simulator->network->base.context;
    SCOPED_ARENA(scratch, context);
    float complex **responses = NEW(&scratch, float complex *, end);
    TRY(responses);
    for (int detector = first; detector < end; detector++)
        TRY(responses[detector] =
                NEW(&scratch, float complex, forms->dimension *window_area(simulator, detector)));
    const int workers = simulator->engine->workers, chunk = workers * PASSES_BETWEEN_REPORTS;
    for (int start = 0; start < forms->pixels; start += chunk) {
        TRY(context_progress(context, forms->activity, start, forms->pixels));
#pragma omp parallel for num_threads(workers) if (workers > 1)
        for (int pixel = start; pixel < MIN(start + chunk, forms->pixels); pixel++)
            respond_to_pixel(forms, omp_get_thread_num(), pixel, first, end, responses);
    }
#pragma omp parallel for num_threads(context->threads) schedule(dynamic)
    for (int detector = first; detector < end; detector++)
        form_from_responses(forms, detector, responses[detector]);
    return true;
}

typedef struct {
    Input input;
    float *inputs, *products; // [SAMPLES_AT_ONCE][dimension]
} Buffers;

static void apply_forms(const Forms *forms, const Query *query, int start, Buffers *own) {
    const int size = forms->dimension, count = MIN(SAMPLES_AT_ONCE, query->samples.count - start);
    const int detectors = forms->simulator->path.window_count;
    for (int i = 0; i < count; i++) {
        float *input = own->inputs + (size_t)i * size;
        query->efficiency[start + i] = (float)input_encode(
            &own->input, &query->samples.images, sample_image(&query->samples, start + i));
        for (int pixel = 0; pixel < forms->pixels; pixel++)
            input[pixel] = crealf(own->input.values[pixel]);
        for (int pixel = forms->pixels; pixel < size; pixel++)
            input[pixel] = cimagf(own->input.values[pixel - forms->pixels]);
    }
    for (int detector = 0; detector < detectors; detector++) {
        memcpy(own->products, own->inputs, (size_t)count * size * sizeof(float));
        cblas_strmm(CblasRowMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, count, size,
                    1, forms->triangles + (size_t)detector * size * size, size, own->products,
                    size);
        for (size_t i = 0; i < (size_t)count; i++)
            query->readings[(start + i) * detectors + detector] =
                fmaxf(0, cblas_sdot(size, own->inputs + i * size, 1, own->products + i * size, 1));
    }
}

static bool answer(const Forms *forms, const Query *query) {
    const Model *model = &forms->simulator->network->base;
    SCOPED_ARENA(scratch, model->context);
    const int count = query->samples.count, threads = model->context->threads;
    Buffers *buffers = NEW(&scratch, Buffers, threads);
    TRY(buffers);
    for (Buffers *own = buffers; own < buffers + threads; own++) {
        TRY(input_create(&scratch, &model->spec, 1, &own->input));
        TRY(own->inputs = NEW(&scratch, float, (size_t)SAMPLES_AT_ONCE * forms->dimension));
        TRY(own->products = NEW(&scratch, float, (size_t)SAMPLES_AT_ONCE * forms->dimension));
        input_place(&own->input, &query->samples.images, (int[2]){0});
    }
    const int chunk = SAMPLES_AT_ONCE * threads * PASSES_BETWEEN_REPORTS;
    for (int first = 0; first < count; first += chunk) {
        TRY(context_progress(model->context, forms->activity, forms->pixels, forms->pixels));
#pragma omp parallel for num_threads(threads) schedule(dynamic)
        for (int start = first; start < MIN(first + chunk, count); start += SAMPLES_AT_ONCE)
            apply_forms(forms, query, start, &buffers[omp_get_thread_num()]);
    }
    return true;
}

bool operator_respond(const Simulator *simulator, const Query *const *queries, int count,
                      const char *activity) {
    SCOPED_ARENA(scratch, simulator->network->base.context);
    const Images *images = &queries[0]->samples.images;
    const int detectors = simulator->path.window_count;
    Forms forms = forms_outline(simulator, images);
    forms.task = queries[0]->task;
    forms.activity = activity;
    TRY(forms.triangles = NEW(&scratch, float, (size_t)square(forms.dimension) * detectors));
    for (int worker = 0; worker < simulator->engine->workers; worker++)
        input_place(&simulator->workspaces[worker].input, images, (int[2]){0});
    const double budget = response_budget(simulator);
    for (int first = 0, end; first < detectors; first = end) {
        double bytes = response_bytes(&forms, first);
        for (end = first + 1; end < detectors && (bytes += response_bytes(&forms, end)) <= budget;)
            end++;
        TRY(find_forms(&forms, first, end));
    }
    for (int i = 0; i < count; i++)
        TRY(answer(&forms, queries[i]));
    return true;
}
