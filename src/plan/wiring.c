#include "plan/wiring.h"

#include "base/numeric.h"
#include "plan/passage.h"

#include <string.h>

static bool make_room(Arena *arena, Plan *plan, int planes, int legs) {
    Plane *more_planes = NEW(arena, Plane, plan->plane_count + planes);
    Leg *more_legs = NEW(arena, Leg, plan->leg_count + legs);
    TRY(more_planes && more_legs);
    plan->planes = memcpy(more_planes, plan->planes, plan->plane_count * sizeof(Plane));
    plan->legs = memcpy(more_legs, plan->legs, plan->leg_count * sizeof(Leg));
    return true;
}

static int stage_of(const Plan *plan, int plane) {
    return plane == OUTPUT_PLANE ? plan->circuit.stage_count : plan->planes[plane].stage;
}

static int layer_of(const Plan *plan, const Leg *leg) {
    return stage_of(plan, leg->to);
}

static void number_stages(Plan *plan) {
    plan->planes[INPUT_PLANE].stage = -1;
    for (const Leg *leg = plan->legs; leg < plan->legs + plan->leg_count; leg++) {
        int *stage =
            leg->to == OUTPUT_PLANE ? &plan->circuit.stage_count : &plan->planes[leg->to].stage;
        *stage = MAX(*stage, plan->planes[leg->from].stage + 1);
    }
}

// The light of a shorter arm waits at clear planes, before it sets out.
static bool pad_arms(Arena *arena, Plan *plan) {
    int waits = 0;
    const int count = plan->leg_count;
    for (const Leg *leg = plan->legs; leg < plan->legs + count; leg++)
        waits += layer_of(plan, leg) - stage_of(plan, leg->from) - 1;
    TRY(make_room(arena, plan, waits, waits));
    for (Leg *leg = plan->legs; leg < plan->legs + count; leg++)
        while (stage_of(plan, leg->from) + 1 < layer_of(plan, leg)) {
            Leg *wait = &plan->legs[plan->leg_count++];
            *wait = (Leg){.from = leg->from,
                          .to = plan->plane_count,
                          .task = leg->task,
                          .passage.derivative.element = NO_ELEMENT};
            passage_choose_form(plan, &wait->passage);
            plan->planes[plan->plane_count] =
                (Plane){.stage = stage_of(plan, leg->from) + 1, .probes = NO_PLANE};
            leg->from = plan->plane_count++;
        }
    return true;
}

static void add_probe(Plan *plan, int real_legs, const Leg *leg, Derivative derivative) {
    const int probe = plan->plane_count++;
    plan->planes[probe] =
        (Plane){.stage = stage_of(plan, leg->from), .probes = leg->from, .derivative = derivative};
    for (int i = 0; i < real_legs; i++)
        if (plan->legs[i].to == leg->from) {
            plan->legs[plan->leg_count] = plan->legs[i];
            plan->legs[plan->leg_count++].to = probe;
        }
    Leg *onward = &plan->legs[plan->leg_count++];
    *onward = *leg;
    onward->from = probe;
    onward->passage.derivative = derivative;
}

static bool add_probes(Arena *arena, Plan *plan) {
    const int count = plan->leg_count;
    int most = 0;
    for (int i = 0; i < count; i++)
        most += 2 * POSE_SIZE * plan->legs[i].passage.members.count;
    TRY(make_room(arena, plan, most, most * (bench_arm_count(plan->bench) + 2)));
    for (const Leg *leg = plan->legs; leg < plan->legs + count; leg++) {
        const Members *members = &leg->passage.members;
        for (int i = 0; i < members->count; i++)
            for (PoseField field = 0; field < POSE_SIZE; field++)
                for (int term = 0; term < kernel_derivative_terms(&leg->passage.shape); term++) {
                    const bool varies =
                        field > POSE_SHIFT_COLUMNS || (int)field == term; // a shift has one axis
                    if (plan_member(plan, members, i)->kind->poses & 1U << field && varies)
                        add_probe(
                            plan, count, leg,
                            (Derivative){.element = members->at[i], .field = field, .term = term});
                }
    }
    return true;
}

// Legs with one kernel share a link if they all leave one plane, or else all reach one.
static bool can_share(const Plan *plan, const Leg *leg, int link) {
    bool same_start = true, same_end = true;
    for (const Leg *other = plan->legs; other < leg; other++) {
        if (layer_of(plan, other) != layer_of(plan, leg) || other->link != link)
            continue;
        if (!passages_alike(plan, &other->passage, &leg->passage) || other->inputs != leg->inputs ||
            (other->from == leg->from && other->to == leg->to))
            return false;
        same_start &= other->from == leg->from;
        same_end &= other->to == leg->to;
    }
    return same_start || same_end;
}

static bool assign_links(Arena *arena, Plan *plan) {
    Circuit *circuit = &plan->circuit;
    for (Leg *leg = plan->legs; leg < plan->legs + plan->leg_count; leg++) {
        for (leg->link = 0; !can_share(plan, leg, leg->link);)
            leg->link++;
        circuit->width = MAX(circuit->width, leg->link + 1);
    }
    TRY(circuit->width <= MAX_LINKS ||
        REFUSE(arena->context, "the path needs %d fields side by side; the limit is %d",
               circuit->width, MAX_LINKS));
    const int slots = (circuit->stage_count + 1) * circuit->width;
    int *link_kernels = NEW(arena, int, slots);
    KernelShape *shapes = NEW(arena, KernelShape, plan->leg_count);
    TRY(circuit->link_kernels = link_kernels);
    TRY(circuit->kernels = shapes);
    TRY(plan->passages = NEW(arena, const Passage *, plan->leg_count));
    for (int i = 0; i < slots; i++)
        link_kernels[i] = NO_LINK;
    for (const Leg *leg = plan->legs; leg < plan->legs + plan->leg_count; leg++) {
        const Passage *passage = &leg->passage;
        int kernel = 0;
        while (kernel < circuit->kernel_count &&
               !passages_alike(plan, plan->passages[kernel], passage))
            kernel++;
        link_kernels[layer_of(plan, leg) * circuit->width + leg->link] = kernel;
        if (kernel < circuit->kernel_count)
            continue;
        plan->passages[circuit->kernel_count++] = passage;
        shapes[kernel] = passage->derivative.element == NO_ELEMENT
                             ? passage->shape
                             : kernel_derivative_shape(&passage->shape);
    }
    return true;
}

static ScreenShape screen_shape(const Plan *plan, const Plane *plane) {
    const Members *members =
        &(plane->probes == NO_PLANE ? plane : &plan->planes[plane->probes])->members;
    ScreenShape shape = {.stage = plane->stage};
    for (int i = 0; i < members->count; i++) {
        const Element *element = plan_member(plan, members, i);
        const ElementKind *kind = element->kind;
        shape.per_sample |=
            kind->varies_within_pixels && kind->varies_within_pixels(element, &plan->sampling);
        if (plan->request.differentiable && element_is_trained(element))
            shape.gradient = kind->needs_coefficient_gradient(element, &plan->sampling)
                                 ? GRADIENT_OF_COEFFICIENT
                                 : GRADIENT_OF_PHASE;
    }
    if (plane->probes != NO_PLANE || (plan->request.pose_gradients && members->count > 0))
        shape.gradient = GRADIENT_OF_COEFFICIENT;
    return shape;
}

static bool is_on_route(const Leg *leg, int route) {
    return (leg->task == ANY_TASK || leg->task == route / 2) &&
           leg->inputs != (route % 2 ? INPUTS_FLAT : INPUTS_SMOOTH);
}

static LinkSet links_at(const Plan *plan, int plane, int route, bool arriving) {
    LinkSet links = 0;
    for (const Leg *leg = plan->legs; leg < plan->legs + plan->leg_count; leg++)
        if ((arriving ? leg->to : leg->from) == plane && is_on_route(leg, route))
            links |= (LinkSet)1 << leg->link;
    return links;
}

// With null `branches`, only counts them.
static int list_branches(const Plan *plan, int route, int stage, Branch *branches) {
    int count = 0;
    for (int plane = INPUT_PLANE + 1; plane < plan->plane_count; plane++) {
        if (plan->planes[plane].stage != stage)
            continue;
        const LinkSet arriving = links_at(plan, plane, route, true),
                      leaving = links_at(plan, plane, route, false);
        for (int from = 0; from < plan->circuit.width; from++)
            for (int to = 0; link_in(arriving, from) && to < plan->circuit.width; to++) {
                if (branches && link_in(leaving, to))
                    branches[count] = (Branch){.from = from, .screen = plane - 1, .to = to};
                count += link_in(leaving, to);
            }
    }
    return count;
}

static bool list_routes(Arena *arena, Plan *plan) {
    Circuit *circuit = &plan->circuit;
    circuit->route_count = 2 * MAX(plan->request.gates, 1);
    Stage *stages = NEW(arena, Stage, (size_t)circuit->route_count * circuit->stage_count);
    TRY(circuit->routes = stages);
    for (int route = 0; route < circuit->route_count; route++)
        for (int stage = 0; stage < circuit->stage_count; stage++) {
            Branch *branches = NEW(arena, Branch, list_branches(plan, route, stage, nullptr));
            TRY(branches);
            *stages++ = (Stage){.branch_count = list_branches(plan, route, stage, branches),
                                .branches = branches};
        }
    return true;
}

bool plan_wire(Arena *arena, Plan *plan) {
    const PlanRequest *request = &plan->request;
    Circuit *circuit = &plan->circuit;
    *circuit = (Circuit){.pixels = {plan->sampling.pixels[0], plan->sampling.pixels[1]},
                         .oversampling = plan->sampling.oversampling,
                         .outputs = {plan->output.size[0], plan->output.size[1]},
                         .window_count = request->regions ? request->regions->count : 0,
                         .windows = plan->output.windows,
                         .differentiable = request->differentiable,
                         .batch = request->batch};
    number_stages(plan);
    TRY(pad_arms(arena, plan));
    if (request->pose_gradients)
        TRY(add_probes(arena, plan));
    TRY(assign_links(arena, plan));
    circuit->screen_count = plan->plane_count - 1;
    ScreenShape *screens = NEW(arena, ScreenShape, circuit->screen_count);
    TRY(circuit->screens = screens);
    for (int i = 0; i < circuit->screen_count; i++)
        screens[i] = screen_shape(plan, &plan->planes[i + 1]);
    return list_routes(arena, plan);
}
