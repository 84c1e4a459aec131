// Training by the operator. A path that is linear in the field gives every input's readings from
// those of a few principal ones. So a step judges thousands of samples for some hundred passes.
#include "base/numeric.h"
#include "base/ranks.h"
#include "methods/form_products.h"
#include "methods/judging.h"
#include "methods/operators.h"
#include "simulation/respond.h"

#include <string.h>

enum { STEPS_AN_EXACT_BENCH = 4 };
// Of a sample's brightest. A corrected form can give less than nothing.
constexpr double LEAST_READING = 1e-6;
// The weak patterns matter only once the strong ones are in place. So the share that is used
// starts at this, and is whole by this share of the steps.
constexpr double FIRST_PATTERNS = 0.4;
constexpr double ALL_PATTERNS_AT = 0.6;

// For the tasks of one operator.
typedef struct {
    const Operator *operator;
    Responses *responses;
    FormProducts products;
    float *forms, *on_forms;
    float *correction; // to add to the forms; zero if there is none
} Group;

typedef struct {
    Judging judging;
    Group groups[MAX_TASKS];
    // For each of this rank's samples in a batch.
    const float **inputs;
    double *readings, *gradients;
} ByOperator;

static bool applies(const Training *training) {
    return training->operators;
}

static size_t floats_in_forms(const Group *group) {
    return group->products.detectors * form_area(&group->operator->principal);
}

static Responses *responses_of(Arena *arena, const ByOperator *state, const Simulator *simulator,
                               const Group *group) {
    const int task = group->operator->task;
    return responses_create(arena, simulator, &group->operator->principal,
                            &state->judging.inputs[task], task);
}

// While the masks move little, so does the difference between fine and coarse forms.
static bool add_to_corrections(ByOperator *state, const Fidelity *fidelity, float weight) {
    const Training *training = state->judging.training;
    const Setup *setup = &training->setup;
    SCOPED_ARENA(scratch, setup->context);
    PlanRequest request =
        setup_request(setup, fidelity, state->judging.simulator->plan.request.batch);
    request.takes_flat = state->judging.simulator->plan.request.takes_flat;
    request.takes_smooth = state->judging.simulator->plan.request.takes_smooth;
    Simulator *simulator = simulator_create(&scratch, setup->bench, &request, setup->cache);
    TRY(simulator);
    Conditions conditions = setup_conditions(setup);
    conditions.phases = training->anchor;
    TRY(simulator_set(simulator, &conditions));
    for (Group *group = state->groups; group < state->groups + training->operators->count;
         group++) {
        SCOPED_ARENA(own, setup->context);
        Responses *responses = responses_of(&own, state, simulator, group);
        TRY(responses);
        TRY(responses_add_forms(responses, group->operator->principal.count, weight,
                                group->correction));
    }
    return true;
}

static bool create_group(Arena *arena, const ByOperator *state, const Operator *operator,
                         Group *group) {
    const int detectors = state->judging.training->setup.detectors->count;
    group->operator = operator;
    TRY(form_products_create(arena, detectors, form_order(&operator->principal), &group->products));
    TRY(group->responses = responses_of(arena, state, state->judging.simulator, group));
    TRY(group->forms = NEW(arena, float, floats_in_forms(group)));
    TRY(group->on_forms = NEW(arena, float, floats_in_forms(group)));
    return (group->correction = NEW(arena, float, floats_in_forms(group)));
}

static void *begin(Arena *arena, const Training *training) {
    const Operators *operators = training->operators;
    const size_t readings = (size_t)training->batch * training->setup.detectors->count;
    ByOperator *state = NEW(arena, ByOperator, 1);
    TRY(state);
    TRY(judging_create(arena, training, false, operators->most_patterns, &state->judging));
    for (int i = 0; i < operators->count; i++)
        TRY(create_group(arena, state, &operators->each[i], &state->groups[i]));
    TRY(state->inputs = NEW(arena, const float *, training->batch));
    TRY(state->readings = NEW(arena, double, readings));
    TRY(state->gradients = NEW(arena, double, readings));
    if (training->corrected_to) {
        TRY(add_to_corrections(state, training->corrected_to, 1));
        TRY(add_to_corrections(state, &training->fidelity, -1));
    }
    return state;
}

static bool find_readings(Group *group, int patterns, const float *const *inputs, int count,
                          double *readings) {
    memcpy(group->forms, group->correction, floats_in_forms(group) * sizeof(float));
    TRY(responses_add_forms(group->responses, patterns, 1, group->forms));
    group->products.used = patterns * group->operator->principal.parts;
    form_products_read(&group->products, group->forms, inputs, count, readings);
    return true;
}

static void judge(const ByOperator *state, int slot, double *readings, double *gradient) {
    const Training *training = state->judging.training;
    const Pick pick = state->judging.step->picks[slot];
    const int count = training->setup.detectors->count;
    const double power = training->operators->projections[pick.task].powers[pick.sample];
    double least = 0;
    for (int i = 0; i < count; i++)
        least = fmax(least, LEAST_READING * readings[i]);
    bool floored[MAX_DETECTORS];
    for (int i = 0; i < count; i++) {
        floored[i] = readings[i] < least;
        readings[i] = fmax(readings[i], least);
    }
    judging_judge(&state->judging, slot, power, nullptr, readings, gradient);
    for (int i = 0; i < count; i++)
        gradient[i] = floored[i] ? fmin(gradient[i], 0) : gradient[i];
}

static int patterns_in_step(const Training *training, const Step *step,
                            const Principal *principal) {
    const double grown = (double)step->index / (ALL_PATTERNS_AT * (double)training->total_steps);
    const int wanted =
        (int)ceil(principal->count * (FIRST_PATTERNS + (1 - FIRST_PATTERNS) * grown));
    return MIN(principal->count, PATTERNS_AT_ONCE * divide_up(wanted, PATTERNS_AT_ONCE));
}

static bool take_group(ByOperator *state, int index) {
    const Training *training = state->judging.training;
    const Operators *operators = training->operators;
    const Step *step = state->judging.step;
    Group *group = &state->groups[index];
    const Principal *principal = &group->operator->principal;
    const int count = step->end - step->first;
    const size_t detectors = (size_t)group->products.detectors;
    for (int i = 0; i < count; i++) {
        const Pick pick = step->picks[step->first + i];
        const float *all = operators->projections[pick.task].coefficients;
        state->inputs[i] = operators->of_task[pick.task] == index
                               ? all + (size_t)pick.sample * form_order(principal)
                               : nullptr;
    }
    TRY(find_readings(group, patterns_in_step(training, step, principal), state->inputs, count,
                      state->readings));
#pragma omp parallel for num_threads(training->setup.context->threads)
    for (int i = 0; i < count; i++)
        if (state->inputs[i])
            judge(state, step->first + i, state->readings + i * detectors,
                  state->gradients + i * detectors);
    form_products_gradient(&group->products, state->inputs, count, state->gradients,
                           group->on_forms);
    ranks_sum(training->setup.context, group->on_forms, floats_in_forms(group));
    return responses_backpropagate(group->responses, group->on_forms, group->operator->gains);
}

static bool find_gradient(void *user, const Step *step, float *gradient, Tally *tallies,
                          double *loss) {
    ByOperator *state = user;
    Judging *judging = &state->judging;
    const bool exact = judging->simulator->plan.method == METHOD_EXACT;
    TRY(judging_begin_step(judging, step, exact ? STEPS_AN_EXACT_BENCH : 1));
    for (int i = 0; i < judging->training->operators->count; i++)
        TRY(take_group(state, i));
    return judging_end_step(judging, gradient, tallies, loss);
}

static bool estimate_query(ByOperator *state, const Query *query) {
    const Training *training = state->judging.training;
    SCOPED_ARENA(scratch, training->setup.context);
    Group *group = &state->groups[training->operators->of_task[query->task]];
    const Principal *principal = &group->operator->principal;
    const size_t count = (size_t)query->samples.count,
                 detectors = (size_t)group->products.detectors;
    const float **inputs = NEW(&scratch, const float *, count);
    double *readings = NEW(&scratch, double, count *detectors);
    Inputs own;
    Projection projection;
    TRY(inputs && readings);
    TRY(inputs_create(&scratch, &training->setup, &query->samples.images, false, &own));
    TRY(principal_project(&scratch, principal,
                          (InputSource){.inputs = &own, .samples = &query->samples}, &projection));
    for (size_t i = 0; i < count; i++)
        inputs[i] = projection.coefficients + i * form_order(principal);
    TRY(find_readings(group, principal->count, inputs, query->samples.count, readings));
    for (size_t i = 0; i < count * detectors; i++)
        query->readings[i] = (float)fmax(readings[i], 0);
    memcpy(query->efficiency, projection.powers, count * sizeof(float));
    query_find_efficiencies(&training->setup, query);
    return true;
}

static bool estimate(void *user, const Query *queries, int count) {
    ByOperator *state = user;
    const Conditions perfect = setup_conditions(&state->judging.training->setup);
    TRY(simulator_set(state->judging.simulator, &perfect));
    for (const Query *query = queries; query < queries + count; query++)
        TRY(query->samples.count == 0 || estimate_query(state, query));
    return true;
}

const TrainingMethod BY_OPERATOR = {
    .applies = applies, .begin = begin, .gradient = find_gradient, .estimate = estimate};
