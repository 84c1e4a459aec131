#include "simulation/operator.h"

#include "backend/forms.h"
#include "base/memory.h"
#include "base/numeric.h"
#include "base/ranks.h"

#include <omp.h>

enum { TILES_BETWEEN_REPORTS = 16 };
constexpr double SECONDS_A_SAMPLE_AND_LINK = 1.5e-9;

static QuadraticForms forms_outline(const Simulator *simulator, const Inputs *like) {
    const int values =
        (int)fmin((double)input_distinct(&like->host, 0) * input_distinct(&like->host, 1), 1e8);
    return (QuadraticForms){.circuit = &simulator->plan.circuit,
                            .values = values,
                            .dimension = values * (inputs_are_complex(like) ? 2 : 1)};
}

// For the responses that are in memory at once. Beyond it, detectors are done in several rounds.
static double response_budget(const Simulator *simulator) {
    // Ranks must agree on the rounds, whatever each machine holds.
    return fmin(simulator->context->ranks ? INFINITY : memory_limit() / 4,
                7e8 * fmax(1, square(simulator->plan.sampling.oversampling / 4.0)));
}

static double response_bytes(const QuadraticForms *forms, int detector) {
    return (double)sizeof(float complex) * forms->dimension *
           (double)window_area(&forms->circuit->windows[detector]);
}

double seconds_a_pass(const Circuit *circuit) {
    double seconds =
        SECONDS_A_SAMPLE_AND_LINK * (double)circuit_area(circuit) * (circuit->screen_count + 1);
    for (const KernelShape *shape = circuit->kernels;
         shape < circuit->kernels + circuit->kernel_count; shape++)
        if (shape->form == KERNEL_MATRIX)
            seconds += 8 * SECONDS_A_FLOP * shape->outputs[0] * shape->inputs[1] *
                       (shape->inputs[0] + shape->outputs[1]);
    return seconds;
}

bool operator_is_shared(const Setup *setup, int task, const Images *images, int other_task,
                        const Images *others) {
    return (task == other_task || setup->gates == 0) && images->size[0] == others->size[0] &&
           images->size[1] == others->size[1] && !images->fields == !others->fields;
}

bool operator_pays(const Simulator *simulator, const Inputs *like, double samples) {
    const QuadraticForms forms = forms_outline(simulator, like);
    const Circuit *circuit = forms.circuit;
    const double budget = response_budget(simulator), form_size = square(forms.dimension);
    const double pass = seconds_a_pass(circuit);
    double bytes = 0, flops = samples * form_size * MAX(circuit->window_count, 10) / 2;
    for (int detector = 0; detector < circuit->window_count; detector++) {
        if (response_bytes(&forms, detector) > budget)
            return false;
        bytes += response_bytes(&forms, detector);
        flops += 2 * form_size * (double)window_area(&circuit->windows[detector]);
    }
    return simulator->plan.linear && simulator->context->device != DEVICE_REFERENCE &&
           sizeof(float) * form_size * (circuit->window_count + 5) < budget &&
           ceil(bytes / budget) * forms.values * pass + flops * SECONDS_A_FLOP < samples * pass;
}

// `basis` is the shot of its first value.
static bool find_forms(const Simulator *simulator, QuadraticForms *forms, Shot basis, int first,
                       int end, const char *activity) {
    Context *context = simulator->context;
    SCOPED_ARENA(scratch, context);
    const int ranks = forms->sums_ranks ? rank_count(context) : 1,
              rank = ranks > 1 ? own_rank(context) : 0;
    const int chunk = simulator->engine->concurrency * TILES_BETWEEN_REPORTS;
    float complex **responses = NEW(&scratch, float complex *, forms->circuit->window_count);
    Shot *shots = NEW(&scratch, Shot, chunk);
    TRY(responses && shots);
    for (int w = first; w < end; w++)
        TRY(responses[w] = forms_allocate_responses(
                &scratch, forms->dimension * window_area(&forms->circuit->windows[w])));
    for (basis.index = rank; basis.index < forms->values;) {
        TRY(context_progress(context, activity, basis.index, forms->values));
        Batch batch = {.shots = shots, .window_fields = responses};
        for (; batch.count < chunk && basis.index < forms->values; basis.index += ranks)
            shots[batch.count++] = basis;
        TRY(simulator_run(simulator, &batch));
    }
    TRY(forms->ops->find(forms, first, end, responses));
    return engine_check(simulator->engine);
}

// One worker's, for a tile.
typedef struct {
    Pair *values;
    float *inputs, *readings;
} Workspace;

static void apply_forms(QuadraticForms *forms, const Inputs *inputs, const Query *query,
                        const int *order, int count, const Workspace *workspaces) {
    const int worker = omp_get_thread_num();
    const Workspace *own = &workspaces[worker];
    const size_t detectors = (size_t)forms->circuit->window_count;
    for (int i = 0; i < count; i++) {
        float *input = own->inputs + (size_t)i * forms->dimension;
        query->efficiency[order[i]] =
            (float)inputs_power(inputs, sample_image(&query->samples, order[i]), own->values);
        for (int k = 0; k < forms->values; k++)
            input[k] = own->values[k].re;
        for (int k = forms->values; k < forms->dimension; k++)
            input[k] = own->values[k - forms->values].im;
    }
    forms->ops->apply(forms, worker, own->inputs, count, own->readings);
    for (size_t i = 0; i < count * detectors; i++)
        query->readings[order[i / detectors] * detectors + i % detectors] =
            own->readings[i] < 0 ? 0 : own->readings[i];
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

static bool answer(const Setup *setup, QuadraticForms *forms, const Query *query,
                   const char *activity) {
    Context *context = setup->context;
    SCOPED_ARENA(scratch, context);
    const int count = query->samples.count, workers = forms->workers, tile = forms->tile;
    const int *order = order_by_class(&scratch, &query->samples);
    Workspace *workspaces = NEW(&scratch, Workspace, workers);
    Inputs inputs;
    TRY(order && workspaces);
    TRY(inputs_create(&scratch, setup, &query->samples.images, false, &inputs));
    for (Workspace *own = workspaces; own < workspaces + workers; own++) {
        TRY(own->values = NEW(&scratch, Pair, forms->values));
        TRY(own->inputs = NEW(&scratch, float, (size_t)tile * forms->dimension));
        TRY(own->readings = NEW(&scratch, float, (size_t)tile * setup->detectors->count));
    }
    const int chunk = tile * workers * TILES_BETWEEN_REPORTS;
    for (int first = 0; first < count; first += chunk) {
        TRY(context_progress(context, activity, forms->values, forms->values));
#pragma omp parallel for num_threads(workers) schedule(dynamic)
        for (int start = first; start < MIN(first + chunk, count); start += tile)
            if (rank_takes(context, start / tile))
                apply_forms(forms, &inputs, query, order + start, MIN(tile, count - start),
                            workspaces);
    }
    return true;
}

bool operator_respond(const Setup *setup, const Simulator *simulator, const Inputs *like,
                      const Query *const *queries, int count, const char *activity) {
    SCOPED_ARENA(scratch, setup->context);
    const int detectors = setup->detectors->count;
    QuadraticForms *forms = forms_create(&scratch, forms_outline(simulator, like));
    TRY(forms);
    InputSet basis = like->host;
    basis.type = INPUT_BASIS;
    const Shot shot = {.set = &basis,
                       .route = plan_route(&simulator->plan, queries[0]->task, basis.smooth)};
    const double budget = response_budget(simulator);
    for (int first = 0, end; first < detectors; first = end) {
        double bytes = response_bytes(forms, first);
        for (end = first + 1; end < detectors && (bytes += response_bytes(forms, end)) <= budget;)
            end++;
        TRY(find_forms(simulator, forms, shot, first, end, activity));
    }
    for (int i = 0; i < count; i++)
        TRY(answer(setup, forms, queries[i], activity));
    return true;
}
