#include "simulation/guards.h"

#include "base/numeric.h"
#include "formats/quantity.h"
#include "plan/limits.h"
#include "plan/passage.h"
#include "plan/trace.h"

// Of the output's power.
constexpr double MOST_STEEP_LIGHT = 1e-3;
// RMS radians. A real lens is corrected for less than this, and its maker's tolerance hides it.
constexpr double MOST_ABERRATION = 1;
enum { SHOTS_AT_ONCE = 8 };

typedef void FieldVisitor(void *user, const Plan *plan, int shot, const float complex *field);

// The same inputs and conditions, under another request.
static bool visit_fields(const Simulator *like, PlanRequest request, const Batch *batch,
                         FieldVisitor *visit, void *user) {
    SCOPED_ARENA(scratch, like->context);
    request.differentiable = false;
    request.batch = MIN(batch->count, SHOTS_AT_ONCE);
    Simulator *simulator = simulator_create(&scratch, like->plan.bench, &request, like->cache);
    TRY(simulator);
    TRY(simulator_set(simulator, &like->conditions));
    const size_t area = circuit_output_area(&simulator->plan.circuit);
    float complex *fields = NEW(&scratch, float complex, request.batch *area);
    TRY(fields);
    for (int first = 0; first < batch->count; first += request.batch) {
        const Batch part = {.count = MIN(request.batch, batch->count - first),
                            .shots = batch->shots + first};
        TRY(simulator_find_fields(simulator, part, fields));
        for (int i = 0; i < part.count; i++)
            visit(user, &simulator->plan, first + i, fields + i * area);
    }
    return true;
}

static double power_of(float complex value) {
    return square(crealf(value)) + square(cimagf(value));
}

typedef struct {
    const float complex *fields;
    double worst;
} Comparison;

static void compare(void *user, const Plan *plan, int shot, const float complex *field) {
    Comparison *comparison = user;
    const size_t area = circuit_output_area(&plan->circuit);
    double difference = 0, power = 0;
    for (size_t i = 0; i < area; i++) {
        difference += power_of(field[i] - comparison->fields[shot * area + i]);
        power += power_of(field[i]);
    }
    comparison->worst = fmax(comparison->worst, power > 0 ? difference / power : 0);
}

// Light that is too steep for a plane's samples has been left out. If there was any, letting it
// alias gives another result.
static bool guard_steep_light(const Simulator *simulator, const Batch *batch,
                              const float complex *fields) {
    const Plan *plan = &simulator->plan;
    if (plan->resolution.steepness <= 1.01 * plan->sampling.oversampling)
        return true;
    PlanRequest request = plan->request;
    request.lets_light_alias = true;
    Comparison comparison = {.fields = fields};
    TRY(visit_fields(simulator, request, batch, compare, &comparison));
    return comparison.worst <= MOST_STEEP_LIGHT ||
           plan_refuse_steep_light(simulator->context, plan);
}

typedef struct {
    double power, eighth_moments[2];
} Moments;

static void add_moments(void *user, const Plan *plan, int, const float complex *field) {
    Moments *moments = user;
    const int *size = plan->output.size;
    for (int row = 0; row < size[0]; row++)
        for (int column = 0; column < size[1]; column++) {
            const double power = power_of(*field++);
            moments->power += power;
            moments->eighth_moments[0] +=
                power * square(square(square((row - (size[0] - 1) / 2.0) * plan->output.pitch)));
            moments->eighth_moments[1] +=
                power * square(square(square((column - (size[1] - 1) / 2.0) * plan->output.pitch)));
        }
}

static bool guard_aberration(const Simulator *simulator, const Batch *batch, const Leg *leg) {
    const Plan *plan = &simulator->plan;
    const RayBox *light = plan->planes[leg->from].light;
    double heights[2] = {light[0].height, light[1].height};
    if (!passage_has_lens(plan, &leg->passage) ||
        plan_aberration(plan, leg, heights) <= MOST_ABERRATION)
        return true;
    PlanRequest request = plan->request;
    request.stop = plan_member(plan, &leg->passage.members, 0);
    Moments moments = {};
    TRY(visit_fields(simulator, request, batch, add_moments, &moments));
    for (int axis = 0; axis < 2; axis++) // of the uniform beam that would be as aberrated
        heights[axis] = fmin(
            heights[axis],
            moments.power > 0 ? pow(9 * moments.eighth_moments[axis] / moments.power, 0.125) : 0);
    const double aberration = plan_aberration(plan, leg, heights);
    char text[2][32];
    const double width = 2 * fmax(heights[0], heights[1]);
    const Element *lens =
        plan_lens_before(plan, leg->passage.members.at[leg->passage.members.count - 1]);
    return aberration <= MOST_ABERRATION || !lens ||
           REFUSE(
               simulator->context,
               "the beam is so wide at the lens that the paraxial form is %.2g radians off; use a "
               "lens of at least %s, or narrow the beam to %s",
               aberration,
               rough_length_text(fabs(lens->lengths[0]) * 1.1 * cbrt(aberration / MOST_ABERRATION),
                                 text[0]),
               rough_length_text(0.9 * width * pow(MOST_ABERRATION / aberration, 0.25), text[1]));
}

bool guard_fields(const Simulator *simulator, const Batch *batch, const float complex *fields) {
    const Plan *plan = &simulator->plan;
    if (plan->resolution.paraxial_error > FRESNEL_WRONG)
        return plan_refuse_paraxial(simulator->context, plan);
    for (int i = 0; i < plan->leg_count; i++)
        TRY(guard_aberration(simulator, batch, &plan->legs[i]));
    return guard_steep_light(simulator, batch, fields);
}
