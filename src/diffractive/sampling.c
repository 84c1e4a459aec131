#include "diffractive/sampling.h"

#include "base/memory.h"
#include "base/numeric.h"
#include "formats/quantity.h"
#include "plan/limits.h"
#include "plan/planner.h"
#include "simulation/simulator.h"

// A coarse stage may leave out the light in this much more than its band.
constexpr double COARSE_STEEPNESS = 1.25;

static bool outline(Arena *arena, Network *network, Physics physics, int oversampling, Plan *plan) {
    const Setup setup = network_setup(network);
    const Fidelity fidelity = fidelity_of(physics, oversampling);
    const PlanRequest request = setup_request(&setup, &fidelity, 1);
    return plan_outline(arena, &network->bench, &request, plan) ||
           BLAME_KEY(arena->context, &network->base.spec, "optics.method");
}

// The least at which flat pixels have converged, and every lens's light is carried.
static bool outline_faithful(Arena *arena, Network *network, Plan *plan) {
    const Spec *spec = &network->base.spec;
    int factor = spec->optics.oversample;
    if (factor == AUTOMATIC) {
        TRY(outline(arena, network, PHYSICS_FAITHFUL, 4, plan));
        factor = plan->resolution.converged_oversampling;
    }
    for (;; factor++) {
        TRY(outline(arena, network, PHYSICS_FAITHFUL, factor, plan));
        if (plan_is_paraxial_enough(plan) && plan_carries_light(plan))
            return true;
        if (spec->optics.oversample != AUTOMATIC || factor >= MOST_AUTOMATIC_OVERSAMPLING)
            break;
    }
    (plan_is_paraxial_enough(plan) ? plan_refuse_steep_light : plan_refuse_paraxial)(arena->context,
                                                                                     plan);
    return BLAME_KEY(arena->context, spec, spec->path.count > 0 ? "path" : "camera.size");
}

// A beam or a hole that falls between the samples would pass any amount of light.
static bool check_widths(Arena *arena, const Network *network) {
    enum { LEAST_SAMPLES_ACROSS = 2 };
    const Bench *bench = &network->bench;
    const double least = LEAST_SAMPLES_ACROSS * bench->pitch / network->base.fidelity.oversampling;
    for (const Element *element = bench->elements; element < bench->elements + bench->element_count;
         element++)
        for (int axis = 0; axis < 2 && element->kind->half_width; axis++) {
            const double width = element->lengths[element->lengths[1] > 0 ? axis : 0];
            char text[32];
            if (width < least && bench->pixels[axis] > 1)
                return REFUSE_KEY(arena->context, &network->base.spec,
                                  element->kind == &SOURCE ? "source.waist" : "path",
                                  "'%s' is too small for its samples; make it at least %s, or use "
                                  "a higher optics.oversample or a smaller optics.pitch",
                                  element->kind->describe(arena, element),
                                  rough_length_text(1.05 * least, text));
        }
    return true;
}

static bool choose_coarse(Arena *arena, Network *network) {
    const Fidelity *fine = &network->base.fidelity;
    network->coarse = *fine;
    for (int factor = 1; factor < fine->oversampling; factor++) {
        const Physics physics = factor == 1 ? PHYSICS_SMOOTHED : PHYSICS_FAITHFUL;
        Plan plan;
        TRY(outline(arena, network, physics, factor, &plan));
        if (plan_is_paraxial_enough(&plan) &&
            plan.resolution.steepness <= COARSE_STEEPNESS * factor) {
            network->coarse = fidelity_of(physics, factor);
            break;
        }
    }
    return true;
}

static bool add_bytes(Arena *arena, const Network *network, PlanRequest request, double *bytes) {
    Plan plan;
    TRY(plan_create(arena, &network->bench, &request, &plan));
    *bytes += simulator_bytes(arena->context, &plan);
    return true;
}

static bool check_memory(Arena *arena, Network *network, bool training) {
    const Model *model = &network->base;
    const Setup setup = network_setup(network);
    double own = 0, faithful = 0;
    TRY(add_bytes(arena, network, setup_request(&setup, &model->fidelity, INT_MAX), &own));
    if (training) {
        const Fidelity *finest =
            model->spec.train.finest_share > 0 ? &model->fidelity : &network->coarse;
        TRY(add_bytes(arena, network, training_request(&setup, finest, model->spec.train.batch),
                      &own));
        TRY(add_bytes(arena, network, setup_request(&setup, &model->true_fidelity, INT_MAX),
                      &faithful));
    }
    const double copies =
        (training ? 4 : 2) +
        network->device.modulator.lossy; // with Adam's three, or with the file being read
    return memory_check(model->context,
                        fmax(own, faithful) + copies * sizeof(float) * (double)model->state_count,
                        "this network", "use a smaller grid, fewer layers or fewer threads") ||
           BLAME_KEY(model->context, &model->spec, "optics.grid");
}

bool network_choose_sampling(Network *network, bool training) {
    Model *model = &network->base;
    const Spec *spec = &model->spec;
    SCOPED_ARENA(scratch, model->context);
    Plan plan;
    TRY(outline_faithful(&scratch, network, &plan));
    model->true_fidelity = fidelity_of(PHYSICS_FAITHFUL, plan.sampling.oversampling);
    model->fidelity = fidelity_of(spec->optics.physics, plan.sampling.oversampling);
    TRY(outline(&scratch, network, spec->optics.physics, plan.sampling.oversampling, &plan));
    TRY(plan_is_paraxial_enough(&plan) || plan_refuse_paraxial(model->context, &plan) ||
        BLAME_KEY(model->context, spec, "optics.physics"));
    if (training && plan.resolution.steepness > COARSE_STEEPNESS * plan.sampling.oversampling)
        context_note(
            model->context,
            "%s physics leaves out light that is too steep for one sample a pixel, and this "
            "path has some; go by the faithful score",
            model->fidelity.name);
    network->method = plan.method;
    network->fresnel_error = fmax(plan.resolution.gap_error, plan.resolution.paraxial_error);
    TRY(spec->optics.physics != PHYSICS_FAITHFUL || check_widths(&scratch, network));
    TRY(choose_coarse(&scratch, network));
    model->state_count =
        model->parameter_count * (training && model->fidelity.oversampling > 1 ? 2 : 1);
    return check_memory(&scratch, network, training);
}

// Half and twice the oversampling show how far the faithful score has converged.
int network_list_fidelities(const Model *model, Fidelity *fidelities) {
    SCOPED_ARENA(scratch, model->context);
    const int factor = model->true_fidelity.oversampling;
    const Fidelity all[] = {fidelity_of(PHYSICS_PERIODIC, 1), fidelity_of(PHYSICS_SAMPLED, 1),
                            fidelity_of(PHYSICS_FAITHFUL, factor / 2), model->true_fidelity,
                            fidelity_of(PHYSICS_FAITHFUL, 2 * factor)};
    int count = 0;
    for (const Fidelity *own = all; own < all + COUNT_OF(all); own++) {
        Plan plan;
        if ((own->kind != PHYSICS_FAITHFUL || own->oversampling >= 2) &&
            outline(&scratch, (Network *)model, own->kind, own->oversampling, &plan) &&
            plan_is_paraxial_enough(&plan))
            fidelities[count++] = *own;
    }
    return count;
}
