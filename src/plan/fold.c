#include "plan/fold.h"

#include "base/numeric.h"

// Light that has left a plane, and has yet to reach the next. There are several where arms have
// just joined. A splitter is no aperture, so it makes no plane.
typedef struct {
    int from;
    Members members;
    int task;
    int arm_start;   // whose gain is still to be placed
    bool may_extend; // a thin element here can join the plane that it left
} Beam;

typedef struct {
    Context *context;
    Plan *plan;
    int beam_count, joined_count;
    Beam beams[MAX_LINKS], joined[MAX_LINKS], trunk;
} Folder;

// One place is left for the start of an arm.
static bool add_member(Context *context, Members *members, int element) {
    TRY(members->count < MAX_MEMBERS - 1 ||
        REFUSE(context, "the limit is %d gaps and lenses in a row", MAX_MEMBERS - 1));
    members->at[members->count++] = element;
    return true;
}

static int take_last(Members *members) {
    const int element = members->at[--members->count];
    members->at[members->count] = 0;
    return element;
}

static Beam beam_from(int plane, int task) {
    return (Beam){
        .from = plane, .task = task, .arm_start = NO_ELEMENT, .may_extend = plane != INPUT_PLANE};
}

static Leg *add_leg(Plan *plan, const Beam *beam, int to) {
    Leg *leg = &plan->legs[plan->leg_count++];
    *leg = (Leg){.from = beam->from,
                 .to = to,
                 .task = beam->task,
                 .passage = {.members = beam->members,
                             .to_output = to == OUTPUT_PLANE,
                             .derivative.element = NO_ELEMENT}};
    return leg;
}

// A lens commutes with thin elements. Those that end every beam are taken after the plane instead,
// where they join the next gap, and need not be sampled.
static Members take_trailing_lenses(Folder *folder) {
    Members reversed = {}, lenses = {};
    for (;;) {
        const Members *first = &folder->beams[0].members;
        const int element = first->count > 0 ? first->at[first->count - 1] : NO_ELEMENT;
        bool shared =
            element != NO_ELEMENT && element_is_lens(&folder->plan->bench->elements[element]);
        for (const Beam *beam = folder->beams; shared && beam < folder->beams + folder->beam_count;
             beam++)
            shared =
                beam->members.count > 0 && beam->members.at[beam->members.count - 1] == element;
        if (!shared)
            break;
        for (int i = 0; i < folder->beam_count; i++)
            take_last(&folder->beams[i].members);
        reversed.at[reversed.count++] = element;
    }
    while (reversed.count > 0)
        lenses.at[lenses.count++] = take_last(&reversed);
    return lenses;
}

static bool has_room(const Plan *plan, const Plane *plane, int element) {
    for (int i = 0; element != NO_ELEMENT && i < plane->members.count; i++)
        if (element_is_trained(plan_member(plan, &plane->members, i)) &&
            element_is_trained(&plan->bench->elements[element]))
            return false;
    return plane->members.count < MAX_MEMBERS;
}

// Brings all beams to one plane, and puts a thin element there, or none.
static void reach_plane(Folder *folder, int element) {
    Plan *plan = folder->plan;
    const Members lenses = take_trailing_lenses(folder);
    const Beam first = folder->beams[0];
    int index = first.from;
    if (folder->beam_count > 1 || first.members.count > 0 || !first.may_extend ||
        !has_room(plan, &plan->planes[index], element)) {
        index = plan->plane_count++;
        plan->planes[index] = (Plane){.probes = NO_PLANE};
        for (int i = 0; i < folder->beam_count; i++)
            add_leg(plan, &folder->beams[i], index);
    }
    Members *members = &plan->planes[index].members;
    if (first.arm_start != NO_ELEMENT)
        members->at[members->count++] = first.arm_start;
    if (element != NO_ELEMENT)
        members->at[members->count++] = element;
    folder->beams[0] = beam_from(index, folder->beam_count == 1 ? first.task : ANY_TASK);
    folder->beams[0].members = lenses;
    folder->beam_count = 1;
}

static void end_arm(Folder *folder) {
    Beam *beam = &folder->joined[folder->joined_count++];
    *beam = folder->beams[0];
    if (beam->arm_start != NO_ELEMENT)
        beam->members.at[beam->members.count++] = beam->arm_start;
    beam->arm_start = NO_ELEMENT;
    beam->may_extend = false;
}

static void begin_arm(Folder *folder, int start) {
    const Element *element = &folder->plan->bench->elements[start];
    if (element->arm > 0) {
        end_arm(folder);
    } else {
        if (folder->beam_count > 1)
            reach_plane(folder, NO_ELEMENT);
        folder->trunk = folder->beams[0];
        folder->joined_count = 0;
    }
    folder->beams[0] = folder->trunk;
    folder->beams[0].task =
        folder->plan->request.gates > 0 && element->arm_count > 1 ? element->task : ANY_TASK;
    folder->beams[0].arm_start = start;
    folder->beams[0].may_extend = false;
}

static void join_arms(Folder *folder) {
    end_arm(folder);
    for (folder->beam_count = 0; folder->beam_count < folder->joined_count; folder->beam_count++)
        folder->beams[folder->beam_count] = folder->joined[folder->beam_count];
}

static bool add_element(Folder *folder, int index) {
    const Element *element = &folder->plan->bench->elements[index];
    if (element->kind->value == VALUE_ARMS) {
        begin_arm(folder, index);
        return true;
    }
    if (!element->kind->bend_rays || folder->plan->on_grid[index]) {
        reach_plane(folder, index);
        return true;
    }
    for (int i = 0; i < folder->beam_count && element->lengths[0] != 0; i++)
        TRY(add_member(folder->context, &folder->beams[i].members, index));
    return true;
}

static void begin_at_input(Folder *folder) {
    Plan *plan = folder->plan;
    const PlanRequest *request = &plan->request;
    plan->planes[plan->plane_count++] = (Plane){.probes = NO_PLANE};
    folder->beams[folder->beam_count++] = beam_from(INPUT_PLANE, ANY_TASK);
    const bool interpolates = request->takes_smooth && request->oversampling > 1;
    // A probe needs a plane to stand beside, and arms need one before they reach the output.
    bool needs_plane = interpolates || request->pose_gradients || bench_arm_count(plan->bench) > 1;
    for (const Element *element = plan->bench->elements;
         element <
         (request->stop ? request->stop : plan->bench->elements + plan->bench->element_count);
         element++)
        if (!interpolates && !request->pose_gradients && !element->kind->bend_rays &&
            element->kind->transmit)
            needs_plane = false;
    if (!needs_plane)
        return;
    reach_plane(folder, NO_ELEMENT);
    if (!interpolates)
        return;
    plan->legs[0].passage.form = PASSAGE_INTERPOLATION;
    if (request->takes_flat) {
        plan->legs[0].inputs = INPUTS_SMOOTH;
        add_leg(plan, &(Beam){.from = INPUT_PLANE, .task = ANY_TASK}, 1)->inputs = INPUTS_FLAT;
    }
}

// Light that stops within a split has gone by that arm alone, and has not lost the arm's share yet.
static bool is_passed(const Element *element, const Element *stop) {
    return !stop || stop->split == NO_ELEMENT || element->split != stop->split ||
           (element->arm == stop->arm && element->kind->value != VALUE_ARMS);
}

bool plan_fold(Arena *arena, Plan *plan) {
    const Bench *bench = plan->bench;
    const Element *stop = plan->request.stop;
    SCOPED_ARENA(scratch, arena->context);
    Folder *folder = NEW(&scratch, Folder, 1);
    TRY(folder);
    *folder = (Folder){.context = arena->context, .plan = plan};
    plan->plane_count = plan->leg_count = 0;
    TRY(plan->planes = NEW(arena, Plane, bench->element_count + 3));
    TRY(plan->legs = NEW(arena, Leg, 2 * bench->element_count + 4));
    begin_at_input(folder);
    int split = NO_ELEMENT;
    for (int i = 0; i < (stop ? stop - bench->elements : bench->element_count); i++) {
        const Element *element = &bench->elements[i];
        if (split != NO_ELEMENT && element->split != split)
            join_arms(folder);
        split = stop && element->split == stop->split ? NO_ELEMENT : element->split;
        if (is_passed(element, stop))
            TRY(add_element(folder, i));
    }
    if (split != NO_ELEMENT)
        join_arms(folder);
    if (plan->lands_on_grid)
        reach_plane(folder, NO_ELEMENT);
    for (int i = 0; i < folder->beam_count; i++)
        add_leg(plan, &folder->beams[i], OUTPUT_PLANE);
    return true;
}
