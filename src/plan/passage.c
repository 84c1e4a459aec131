#include "plan/passage.h"

#include "base/numeric.h"
#include "optics/collins.h"

#include <string.h>

// Of smoothed physics, in cycles a pixel.
constexpr Fade SMOOTHING = {.start = 0.2, .end = 0.4};
// How much longer a faded kernel's taps are made where its gap may change.
constexpr double SPARE_REACH = 1.25;
// Of a pose, as a share of its scale, for the derivative of a kernel's values.
constexpr double DERIVATIVE_STEP = 1e-6;
enum { MOST_FINER = 32 };

RaySystem passage_system(const Plan *plan, const Passage *passage, const Conditions *conditions,
                         int axis) {
    RaySystem system = system_then_lens(EMPTY_SYSTEM, -passage->curvatures[0], 0);
    for (int i = 0; i < passage->members.count; i++) {
        const Element *element = plan_member(plan, &passage->members, i);
        const Pose pose =
            conditions ? conditions_pose(conditions, passage->members.at[i]) : (Pose){};
        if (element->kind->bend_rays)
            system = element->kind->bend_rays(element, &pose, axis, system);
    }
    return system_then_lens(system, passage->curvatures[1], 0);
}

bool passage_has_lens(const Plan *plan, const Passage *passage) {
    for (int i = 0; i < passage->members.count; i++)
        if (element_is_lens(plan_member(plan, &passage->members, i)))
            return true;
    return passage->curvatures[0] != 0 || passage->curvatures[1] != 0;
}

static Fade fade_of(const Plan *plan) {
    return plan->sampling.physics == PHYSICS_SMOOTHED ? SMOOTHING : (Fade){};
}

RayBox passage_band(const Plan *plan, int axis) {
    const double share = fade_of(plan).end > 0 ? 2 * fade_of(plan).end : 1;
    const double height = plan_half_width(plan, axis);
    return (RayBox){
        .height = height,
        .slope = height > 0 ? share * plan->sampling.oversampling * plan_pixel_slope(plan) : 0};
}

static double designed_length(const Plan *plan, const Passage *passage) {
    double length = 0;
    for (int i = 0; i < passage->members.count; i++) {
        const Element *element = plan_member(plan, &passage->members, i);
        length += element->kind->has_length ? element->lengths[0] : 0;
    }
    return length;
}

static Gap gap_of(const Plan *plan, double wavelength, double distance) {
    const Sampling *sampling = &plan->sampling;
    Gap gap = {.wavelength = wavelength,
               .spacing = plan_spacing(plan),
               .distance = distance,
               .periodic = sampling->physics == PHYSICS_PERIODIC,
               .exact = plan->method == METHOD_EXACT && distance != 0,
               .fade = distance != 0 ? fade_of(plan) : (Fade){}};
    for (int axis = 0; axis < 2; axis++) {
        gap.size[axis] = sampling->pixels[axis] * sampling->oversampling;
        gap.uniform[axis] = sampling->pixels[axis] == 1;
    }
    return gap;
}

// The output's points are only looked at, so they may lie too far apart for its phase.
static int finer_needed(const Plan *plan, const Passage *passage, const RaySystem *system) {
    if (passage->to_output || plan->request.lets_light_alias)
        return 1;
    double steepest = 0;
    for (int axis = 0; axis < 2; axis++) {
        const RayBundle bundle =
            bundle_that_lands(passage_band(plan, axis), system, plan_half_width(plan, axis));
        steepest = fmax(steepest, bundle_extent(&bundle, system).slope);
    }
    // Oversampled, what is this little past the band is a weak high order, and folds onto another.
    const double spare = plan->sampling.oversampling > 1 ? 0.25 : 0.01;
    return (int)fmax(
        1, fmin(MOST_FINER,
                ceil(steepest / (plan->sampling.oversampling * plan_pixel_slope(plan)) - spare)));
}

// Turns a system that inverts into a mirror, and one that doesn't.
static RaySystem upright(RaySystem system, bool mirrored) {
    const double sign = mirrored ? -1 : 1;
    return (RaySystem){
        .a = sign * system.a, .b = sign * system.b, .c = sign * system.c, .d = sign * system.d};
}

static bool relays(const Plan *plan, const RaySystem *system) {
    return fabs(system->b) * plan->bench->wavelength < 1e-9 * square(plan_spacing(plan)) &&
           fabs(system->a - 1) < 1e-12;
}

// A system is a lens, a gap of B and a lens. That goes by FFT where its samples can be trusted: if
// the gap is so long that no ray from edge to edge is too steep, or if the first lens is weak.
static PassageForm lens_form(const Plan *plan, const Passage *passage, const RaySystem *system) {
    const Sampling *sampling = &plan->sampling;
    if (sampling->physics == PHYSICS_PERIODIC || sampling->physics == PHYSICS_SMOOTHED ||
        sampling->freedom & FREE_OTHERS || passage->finer > 1 ||
        MIN(sampling->pixels[0], sampling->pixels[1]) == 1)
        return PASSAGE_COLLINS;
    if (sampling->freedom & FREE_GAPS && fabs(system->b) < designed_length(plan, passage) / 4)
        return PASSAGE_COLLINS;
    const double half_width = fmax(plan_half_width(plan, 0), plan_half_width(plan, 1));
    const double walk_off = fabs(system->b) * plan_pixel_slope(plan);
    if (relays(plan, system))
        return PASSAGE_NEAR_CHIRPS;
    if ((system->a + 1) * half_width <= sampling->oversampling * walk_off)
        return PASSAGE_FAR_CHIRPS;
    return fabs(system->a - 1) * half_width <= (sampling->oversampling - 2) * walk_off
               ? PASSAGE_NEAR_CHIRPS
               : PASSAGE_COLLINS;
}

void passage_choose_form(const Plan *plan, Passage *passage) {
    const RaySystem system = passage_system(plan, passage, nullptr, 0);
    const bool stretches = plan->sampling.freedom & FREE_GAPS;
    const Gap gap = gap_of(plan, plan->bench->wavelength, system.b * (stretches ? SPARE_REACH : 1));
    KernelShape *shape = &passage->shape;
    *shape = gap_shape(&gap);
    passage->finer = 1;
    if (passage->form == PASSAGE_INTERPOLATION) {
        shape->form = KERNEL_MATRIX;
        memcpy(shape->inputs, plan->sampling.pixels, sizeof shape->inputs);
    } else if (passage->to_output && plan->output.resampled) {
        passage->form = PASSAGE_COLLINS;
        shape->form = KERNEL_MATRIX;
        memcpy(shape->outputs, plan->output.size, sizeof shape->outputs);
    } else if (passage_has_lens(plan, passage)) {
        const RaySystem own = upright(system, system.a < 0);
        passage->finer = finer_needed(plan, passage, &system);
        passage->form = lens_form(plan, passage, &own);
        shape->form = passage->form == PASSAGE_COLLINS ? KERNEL_MATRIX : KERNEL_CHIRPED;
        shape->mirrored = shape->form == KERNEL_CHIRPED && system.a < 0;
        for (int axis = 0; axis < 2; axis++)
            shape->reach[axis] = relays(plan, &own) ? 1 : gap.size[axis];
    } else if (passage->members.count == 0) {
        shape->form = KERNEL_IDENTITY;
    }
}

bool passage_is_bare_gap(const Plan *plan, const Passage *passage) {
    for (int i = 0; i < passage->members.count; i++)
        if (!plan_member(plan, &passage->members, i)->kind->has_length)
            return false;
    return passage->form == PASSAGE_GAP && passage->derivative.element == NO_ELEMENT;
}

bool passages_alike(const Plan *plan, const Passage *a, const Passage *b) {
    if (passage_is_bare_gap(plan, a) && passage_is_bare_gap(plan, b) &&
        !(plan->sampling.freedom & FREE_GAPS))
        return designed_length(plan, a) == designed_length(plan, b);
    return memcmp(&a->members, &b->members, sizeof a->members) == 0 && a->form == b->form &&
           a->curvatures[0] == b->curvatures[0] && a->curvatures[1] == b->curvatures[1] &&
           a->to_output == b->to_output && a->derivative.element == NO_ELEMENT &&
           b->derivative.element == NO_ELEMENT;
}

Gap passage_gap(const Plan *plan, const Passage *passage, const Conditions *conditions) {
    Gap gap = gap_of(plan, conditions->wavelength, passage_system(plan, passage, conditions, 0).b);
    gap.exact = passage->shape.form == KERNEL_PLANE;
    return gap;
}

static bool fill_chirps(Context *context, const Plan *plan, const Passage *passage,
                        const Conditions *conditions, Kernel *kernel) {
    const RaySystem system =
        upright(passage_system(plan, passage, conditions, 0), kernel->shape.mirrored);
    const bool relay = relays(plan, &system);
    Gap gap = gap_of(plan, conditions->wavelength, relay ? 0 : system.b);
    gap.exact = false;
    const double before = relay ? 0 : (system.a - 1) / system.b,
                 after = relay ? system.c : (system.d - 1) / system.b;
    for (int axis = 0; axis < 2; axis++) {
        const AxisKernel *own = &kernel->axes[axis];
        for (int i = 0; i < gap.size[axis]; i++) {
            const double radians =
                PI * square((i - (gap.size[axis] - 1) / 2.0) * gap.spacing) / gap.wavelength;
            own->before[i] = cexp(I * radians * before);
            own->after[i] = cexp(I * radians * after);
        }
        if (passage->form == PASSAGE_FAR_CHIRPS)
            gap_point_taps(&gap, kernel->shape.reach[axis], own->taps);
        else
            TRY(gap_add_fresnel_taps(context, &gap, axis, kernel->shape.reach[axis], own->taps));
    }
    kernel_scale(kernel, kernel->shape.mirrored ? -1 : 1); // the Gouy phase of a focus
    return true;
}

static bool fill_matrix(Context *context, const Plan *plan, const Passage *passage,
                        const Conditions *conditions, int axis, const Kernel *kernel) {
    const int inputs = kernel->shape.inputs[axis], outputs = kernel->shape.outputs[axis];
    const bool resampled = passage->to_output && plan->output.resampled;
    const Collins collins = {.system = passage_system(plan, passage, conditions, axis),
                             .wavelength = conditions->wavelength,
                             .spacing = passage->form == PASSAGE_INTERPOLATION
                                            ? plan->sampling.pitch
                                            : plan_spacing(plan),
                             .inputs = inputs,
                             .fade = fade_of(plan)};
    double complex *matrix = kernel->axes[axis].matrix;
    if (plan->sampling.pixels[axis] == 1)
        for (int i = 0; i < inputs * outputs; i++)
            matrix[i] = 1.0 / inputs;
    else if (resampled)
        TRY(collins_matrix(context, &collins, outputs, plan->output.positions[axis], matrix));
    else
        TRY(collins_band_limited(context, &collins, outputs, plan_spacing(plan), passage->finer,
                                 matrix));
    for (size_t i = 0; resampled && i < (size_t)inputs * outputs; i++)
        matrix[i] *= plan->output.weights[axis][i / inputs];
    return true;
}

static bool build(Arena *arena, const Plan *plan, const Passage *passage,
                  const Conditions *conditions, Kernel *kernel) {
    Context *context = arena->context;
    TRY(kernel_allocate(arena, &passage->shape, kernel));
    if (passage->shape.form == KERNEL_MATRIX) {
        for (int axis = 0; axis < 2; axis++)
            TRY(fill_matrix(context, plan, passage, conditions, axis, kernel));
    } else if (passage->shape.form == KERNEL_CHIRPED) {
        TRY(fill_chirps(context, plan, passage, conditions, kernel));
    } else if (passage->shape.form != KERNEL_IDENTITY) {
        const Gap gap = passage_gap(plan, passage, conditions);
        TRY(gap_fill(context, &gap, kernel));
    }
    double complex gain = gap_carrier(conditions->wavelength, designed_length(plan, passage));
    for (int i = 0; i < passage->members.count; i++) {
        const Setting setting = {.element = plan_member(plan, &passage->members, i),
                                 .conditions = conditions,
                                 .pose = conditions_pose(conditions, passage->members.at[i])};
        gain *= setting.element->kind->gain ? setting.element->kind->gain(&setting) : 1;
    }
    kernel_scale(kernel, gain);
    return true;
}

bool passage_kernel(Arena *arena, const Plan *plan, const Passage *passage,
                    const Conditions *conditions, Kernel *kernel) {
    const Derivative *by = &passage->derivative;
    if (by->element == NO_ELEMENT)
        return build(arena, plan, passage, conditions, kernel);
    SCOPED_ARENA(scratch, arena->context);
    Pose *poses = NEW(&scratch, Pose, plan->bench->element_count);
    TRY(poses);
    for (int i = 0; i < plan->bench->element_count; i++)
        poses[i] = conditions_pose(conditions, i);
    Conditions moved = *conditions;
    moved.poses = poses;
    const double scale = by->field == POSE_LENGTH
                             ? fabs(plan->bench->elements[by->element].lengths[0])
                         : by->field == POSE_PHASE ? 1
                                                   : plan->sampling.pitch;
    const double step = DERIVATIVE_STEP * scale;
    Kernel sides[2];
    for (int side = 0; side < 2; side++) {
        poses[by->element].of[by->field] += side ? 2 * step : -step;
        TRY(build(&scratch, plan, passage, &moved, &sides[side]));
    }
    return kernel_derivative(arena, &sides[0], &sides[1], step, by->term, kernel);
}
