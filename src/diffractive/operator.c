#include "diffractive/operator.h"

#include "backend/forms.h"
#include "base/memory.h"
#include "base/numeric.h"
#include "base/team.h"

#include <omp.h>

#include <string.h>

enum { TILES_BETWEEN_REPORTS = 16 };
// Rough costs on one core, which only have to rank the two routes.
constexpr double SECONDS_A_SAMPLE_AND_GAP = 1.5e-9;
constexpr double SECONDS_A_FLOP = 1.5e-11;

static Forms forms_outline(const Simulator *simulator, const Images *images) {
    const Spec *spec = &simulator->network->base.spec;
    const int pixels = (int)fmin((double)MIN(images->size[0], spec->input.size) *
                                     MIN(images->size[1], spec->input.size),
                                 1e8);
    return (Forms){.engine = simulator->engine,
                   .path = &simulator->path,
                   .pixels = pixels,
                   .dimension = pixels * (spec->input.encoding == ENCODING_PHASE ? 2 : 1),
                   .scale = (float)(1 / square(simulator->masks.fineness))};
}

// For the basis fields that are held at once. Beyond it, detectors are done in several rounds.
static double response_budget(const Simulator *simulator) {
    // A team must agree on the rounds, whatever each machine holds.
    return fmin(simulator->network->base.context->team ? INFINITY : memory_limit() / 4,
                7e8 * fmax(1, square(simulator->masks.fineness / 4.0)));
}

static double response_bytes(const Forms *forms, int detector) {
    return (double)sizeof(float complex) * forms->dimension *
           (double)window_area(&forms->path->windows[detector]);
}

bool operator_pays(const Simulator *simulator, const Images *images, double samples) {
    const Forms forms = forms_outline(simulator, images);
    const Path *path = &simulator->path;
    const double budget = response_budget(simulator), form_size = square(forms.dimension);
    const double pass = SECONDS_A_SAMPLE_AND_GAP * path->pixels[0] * path->pixels[1] *
                        square(path->oversampling) * (path->mask_count + 1);
    double bytes = 0, flops = samples * form_size * MAX(path->window_count, 10) / 2;
    for (int detector = 0; detector < path->window_count; detector++) {
        if (response_bytes(&forms, detector) > budget)
            return false;
        bytes += response_bytes(&forms, detector);
        flops += 2 * form_size * (double)window_area(&path->windows[detector]);
    }
    return simulator->network->base.context->device != DEVICE_REFERENCE &&
           sizeof(float) * form_size * (path->window_count + 5) < budget &&
           ceil(bytes / budget) * forms.pixels * pass + flops * SECONDS_A_FLOP < samples * pass;
}

static void respond_to_pixels(const Simulator *simulator, Forms *forms, int task, int worker,
                              int first) {
    const int count = MIN(simulator->engine->tile, forms->pixels - first);
    for (int i = 0; i < count; i++) {
        float complex *values = simulator->workspaces[worker].inputs[i].values;
        memset(values, 0, forms->pixels * sizeof *values);
        values[first + i] = 1;
    }
    simulator_forward(simulator, worker, task, count);
    forms->ops->keep(forms, worker, first, count);
}

static bool find_forms(const Simulator *simulator, Forms *forms, int task, int first, int end,
                       const char *activity) {
    Context *context = simulator->network->base.context;
    SCOPED_ARENA(scratch, context);
    TRY(forms->ops->begin(forms, &scratch, first, end));
    const int workers = simulator->engine->workers, tile = simulator->engine->tile,
              chunk = workers * tile * TILES_BETWEEN_REPORTS;
    for (int start = 0; start < forms->pixels; start += chunk) {
        TRY(context_progress(context, activity, start, forms->pixels));
#pragma omp parallel for num_threads(workers) schedule(dynamic) if (workers > 1)
        for (int pixel = start; pixel < MIN(start + chunk, forms->pixels); pixel += tile)
            if (!forms->shares_pixels || team_takes(context, pixel / tile))
                respond_to_pixels(simulator, forms, task, omp_get_thread_num(), pixel);
    }
    return forms->ops->end(forms);
}

typedef struct {
    Input input;
    float *inputs, *powers; // for a tile
} Buffers;

static void apply_forms(Forms *forms, const Query *query, const int *order, int count,
                        Buffers *buffers) {
    const int worker = omp_get_thread_num();
    Buffers *own = &buffers[worker];
    const size_t detectors = (size_t)forms->path->window_count;
    for (int i = 0; i < count; i++) {
        float *input = own->inputs + (size_t)i * forms->dimension;
        query->efficiency[order[i]] = (float)input_encode(&own->input, &query->samples.images,
                                                          sample_image(&query->samples, order[i]));
        for (int pixel = 0; pixel < forms->pixels; pixel++)
            input[pixel] = crealf(own->input.values[pixel]);
        for (int pixel = forms->pixels; pixel < forms->dimension; pixel++)
            input[pixel] = cimagf(own->input.values[pixel - forms->pixels]);
    }
    forms->ops->apply(forms, worker, own->inputs, count, own->powers);
    for (size_t i = 0; i < count * detectors; i++)
        query->readings[order[i / detectors] * detectors + i % detectors] =
            own->powers[i] < 0 ? 0 : own->powers[i];
}

// Images of one class tend to be dark in the same places. The order changes no reading.
static const int *order_by_class(Arena *arena, const Samples *samples) {
    int *order = NEW(arena, int, samples->count), starts[MAX_CLASSES + 1] = {};
    TRY(order);
    for (int i = 0; samples->labels && i < samples->count; i++)
        starts[sample_label(samples, i) + 1]++;
    for (int label = 0; label < MAX_CLASSES; label++)
        starts[label + 1] += starts[label];
    for (int i = 0; i < samples->count; i++)
        order[starts[samples->labels ? sample_label(samples, i) : 0]++] = i;
    return order;
}

static bool answer(const Model *model, Forms *forms, const Query *query, const char *activity) {
    SCOPED_ARENA(scratch, model->context);
    const int count = query->samples.count, workers = forms->workers, tile = forms->tile;
    const int *order = order_by_class(&scratch, &query->samples);
    Buffers *buffers = NEW(&scratch, Buffers, workers);
    TRY(order && buffers);
    for (Buffers *own = buffers; own < buffers + workers; own++) {
        TRY(input_create(&scratch, &model->spec, 1, &own->input));
        TRY(own->inputs = NEW(&scratch, float, (size_t)tile * forms->dimension));
        TRY(own->powers = NEW(&scratch, float, (size_t)tile * model->output_count));
        input_place(&own->input, &query->samples.images, (int[2]){});
    }
    const int chunk = tile * workers * TILES_BETWEEN_REPORTS;
    for (int first = 0; first < count; first += chunk) {
        TRY(context_progress(model->context, activity, forms->pixels, forms->pixels));
#pragma omp parallel for num_threads(workers) schedule(dynamic)
        for (int start = first; start < MIN(first + chunk, count); start += tile)
            if (team_takes(model->context, start / tile))
                apply_forms(forms, query, order + start, MIN(tile, count - start), buffers);
    }
    return true;
}

bool operator_respond(const Simulator *simulator, const Query *const *queries, int count,
                      const char *activity) {
    const Model *model = &simulator->network->base;
    SCOPED_ARENA(scratch, model->context);
    const Images *images = &queries[0]->samples.images;
    const int detectors = simulator->path.window_count;
    Forms *forms = forms_create(&scratch, forms_outline(simulator, images));
    TRY(forms);
    simulator_place(simulator, images);
    const double budget = response_budget(simulator);
    for (int first = 0, end; first < detectors; first = end) {
        double bytes = response_bytes(forms, first);
        for (end = first + 1; end < detectors && (bytes += response_bytes(forms, end)) <= budget;)
            end++;
        TRY(find_forms(simulator, forms, queries[0]->task, first, end, activity));
    }
    for (int i = 0; i < count; i++)
        TRY(answer(model, forms, queries[i], activity));
    return true;
}
