#include "methods/operators.h"

#include "base/numeric.h"
#include "methods/responses.h"
#include "plan/planner.h"
#include "simulation/operator.h"

// What learns about as much as n samples do in small batches: STEPS sqrt(n) steps, on PATTERNS
// n^(1/4) patterns.
constexpr double STEPS = 0.6;
constexpr double PATTERNS = 7.5;
constexpr double SAMPLES_A_PATTERN = 48;
// However sure each step is, masks need this many to settle, unless next to no training is asked
// for.
enum { LEAST_STEPS = 150, LEAST_SAMPLES_A_STEP = 16 };
enum { MOST_AUTOMATIC_PATTERNS = 512 };
// Patterns past this share of the variance are not worth their passes. With less than the other,
// training would miss too much of each input.
constexpr double ENOUGH_VARIANCE = 0.998;
constexpr double LEAST_VARIANCE = 0.8;
// With fewer, the patterns would fit the training set's own noise.
enum { LEAST_SAMPLES_A_PATTERN = 16 };
constexpr double MOST_AUTOMATIC_BYTES = 2e9;

constexpr double DAMPING = 0.75;
enum { FIRST_UNDAMPED = 16 };

static double samples_an_epoch(const OperatorRequest *request) {
    return (double)batch_steps_an_epoch(request->data, request->task_count, 1);
}

static Pace pace_for(const OperatorRequest *request, int patterns) {
    const double each = samples_an_epoch(request), samples = request->epochs * each;
    const double steps =
        fmax(STEPS * sqrt(samples), fmin(LEAST_STEPS, samples / LEAST_SAMPLES_A_STEP));
    return (Pace){.batch = (int)fmin(each, (double)patterns * SAMPLES_A_PATTERN),
                  .steps_an_epoch =
                      request->epochs > 0 ? (int64_t)ceil(steps / request->epochs) : 1,
                  .decays = {.mean = 0.8, .square = 0.99}};
}

static int in_whole_shares(double patterns) {
    return PATTERNS_AT_ONCE * MAX(1, (int)ceil(patterns / PATTERNS_AT_ONCE));
}

static void group_tasks(const OperatorRequest *request, Operators *operators) {
    for (int task = 0; task < request->task_count; task++) {
        Operator *own = operators->each;
        while (own < operators->each + operators->count &&
               !operator_is_shared(&request->setup, task, &request->data[task].train.images,
                                   own->task, &request->data[own->task].train.images))
            own++;
        if (own == operators->each + operators->count)
            operators->each[operators->count++].task = task;
        operators->of_task[task] = (int)(own - operators->each);
    }
}

static bool plan_at(Arena *arena, const OperatorRequest *request, const Fidelity *fidelity,
                    Plan *plan) {
    const PlanRequest asked = setup_request(&request->setup, fidelity, 1);
    return plan_create(arena, request->setup.bench, &asked, plan);
}

// A sample costs a pass each way, less those that are skipped. A pattern goes forward twice.
static bool is_faster(const OperatorRequest *request, const Operators *operators,
                      const Inputs *inputs, const Plan plans[2]) {
    const Circuit *circuit = &plans[0].circuit;
    const double pass = seconds_a_pass(circuit), each = samples_an_epoch(request);
    double step = 0, bytes = 0;
    int patterns = 0;
    for (const Operator *own = operators->each; own < operators->each + operators->count; own++) {
        const int count = MIN(operators->most_patterns, inputs_distinct(&inputs[own->task]));
        const int order = count * (inputs_are_complex(&inputs[own->task]) ? 2 : 1);
        const double inputs_a_step = (double)pace_for(request, count).batch / operators->count;
        const double flops = 1.5 * inputs_a_step * circuit->window_count * square(order) +
                             0.75 * order * responses_bytes(circuit, order);
        step += 2.5 * count * pass + flops * SECONDS_A_FLOP;
        bytes += responses_bytes(&plans[1].circuit, order) +
                 3.0 * sizeof(float) * circuit->window_count * square(order);
        patterns += count;
    }
    const double steps = request->epochs * (double)pace_for(request, patterns).steps_an_epoch;
    return each >= (double)LEAST_SAMPLES_A_PATTERN * patterns && bytes < MOST_AUTOMATIC_BYTES &&
           steps * step < 1.6 * request->epochs * each * pass;
}

static bool find_patterns(Arena *arena, const OperatorRequest *request, const Inputs *inputs,
                          int index, Operators *operators) {
    Principal *principal = &operators->each[index].principal;
    InputSource sources[MAX_TASKS];
    int count = 0;
    for (int task = 0; task < request->task_count; task++)
        if (operators->of_task[task] == index)
            sources[count++] =
                (InputSource){.inputs = &inputs[task], .samples = &request->data[task].train};
    TRY(principal_find(arena, sources, count, operators->most_patterns, principal));
    int enough = PATTERNS_AT_ONCE;
    while (enough < principal->count && principal_variance(principal, enough) < ENOUGH_VARIANCE)
        enough += PATTERNS_AT_ONCE;
    if (request->patterns == 0)
        principal->count = MIN(principal->count, enough);
    float *gains = operators->each[index].gains = NEW(arena, float, principal->count);
    TRY(gains);
    for (int i = 0; i < principal->count; i++)
        gains[i] = principal_gain(principal, i, FIRST_UNDAMPED, DAMPING);
    return true;
}

bool operators_choose(Arena *arena, const OperatorRequest *request, const Operators **chosen) {
    SCOPED_ARENA(scratch, arena->context);
    Operators *operators = NEW(arena, Operators, 1);
    Inputs inputs[MAX_TASKS];
    Plan plans[2];
    *chosen = nullptr;
    TRY(operators);
    TRY(plan_at(&scratch, request, &request->coarse, &plans[0]));
    TRY(plan_at(&scratch, request, &request->fine, &plans[1]));
    if (!plans[0].linear)
        return !request->insists ||
               REFUSE(arena->context, "the path is not linear in the field, so it has no operator");
    for (int task = 0; task < request->task_count; task++)
        TRY(inputs_create(&scratch, &request->setup, &request->data[task].train.images, false,
                          &inputs[task]));
    group_tasks(request, operators);
    const double wanted = PATTERNS * pow(request->epochs * samples_an_epoch(request), 0.25);
    operators->most_patterns = request->patterns > 0
                                   ? request->patterns
                                   : in_whole_shares(fmin(wanted, MOST_AUTOMATIC_PATTERNS));
    if (!request->insists && !is_faster(request, operators, inputs, plans))
        return true;
    int patterns = 0;
    for (int i = 0; i < operators->count; i++) {
        TRY(find_patterns(arena, request, inputs, i, operators));
        const Principal *principal = &operators->each[i].principal;
        if (!request->insists && principal_variance(principal, principal->count) < LEAST_VARIANCE)
            return true;
        patterns += principal->count;
    }
    operators->pace = pace_for(request, patterns);
    for (int task = 0; task < request->task_count; task++) {
        const InputSource source = {.inputs = &inputs[task], .samples = &request->data[task].train};
        TRY(principal_project(arena, &operators->each[operators->of_task[task]].principal, source,
                              &operators->projections[task]));
    }
    *chosen = operators;
    return true;
}
