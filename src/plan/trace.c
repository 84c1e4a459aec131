#include "plan/trace.h"

#include "base/numeric.h"
#include "plan/camera.h"
#include "plan/passage.h"

// The RMS of a quartic phase over a square of rays, against its value in the corner.
constexpr double RMS_OF_CORNER = 0.23;
// Past this many cycles a pixel from edge to edge, a leg images. Each order then lands where the
// pixel is, and more of them change little.
constexpr double IMAGING_CYCLES = 32;

// Slopes past which a lens is fast, so that the exact kernel is better; and past which it is
// needed.
constexpr double FAST_SLOPE = 0.1;
constexpr double STEEPEST_PARAXIAL_SLOPE = 0.25;

typedef struct {
    double error;   // of the paraxial form: its RMS phase
    double slope;   // the steepest
    bool overfills; // rays that land have passed a lens outside the grid
} Paraxial;

static double narrowed(double height, const Element *element, int axis) {
    return element->kind->half_width ? fmin(height, element->kind->half_width(element, axis))
                                     : height;
}

// The slope that a lens adds at the edge of the grid, or of an aperture that stands against it.
static double lens_slope(const Plan *plan, int lens) {
    const Element *elements = plan->bench->elements, *own = &elements[lens];
    double slope = 0;
    for (int axis = 0; axis < 2; axis++) {
        double height = plan_half_width(plan, axis);
        for (int step = -1; step <= 1; step += 2)
            for (int i = lens + step;
                 i >= 0 && i < plan->bench->element_count && elements[i].kind->transmit &&
                 elements[i].split == own->split && elements[i].arm == own->arm;
                 i += step)
                height = narrowed(height, &elements[i], axis);
        slope =
            fmax(slope, fabs(height * own->kind->bend_rays(own, &(Pose){}, axis, EMPTY_SYSTEM).c));
    }
    return slope;
}

static bool takes_samples_as_they_are(const Plan *plan) {
    return plan->sampling.physics == PHYSICS_SAMPLED || plan->sampling.physics == PHYSICS_PERIODIC;
}

static bool grid_resolves(const Plan *plan, int lens) {
    const double room =
        takes_samples_as_they_are(plan) ? 1 : fmax(plan->sampling.oversampling - 1, 0.25);
    return lens_slope(plan, lens) <= room * plan_pixel_slope(plan);
}

void plan_put_lenses_on_grid(Plan *plan) {
    for (int i = 0; i < plan->bench->element_count; i++)
        plan->on_grid[i] = takes_samples_as_they_are(plan) && !plan->bench->camera.has_own_pixels &&
                           element_is_lens(&plan->bench->elements[i]) && grid_resolves(plan, i);
}

static double landing_height(const Plan *plan, const Leg *leg, int axis) {
    if (leg->to == OUTPUT_PLANE)
        return camera_half_width(plan, axis);
    const Members *members = &plan->planes[leg->to].members;
    double height = plan_half_width(plan, axis);
    for (int i = 0; i < members->count; i++)
        height = narrowed(height, plan_member(plan, members, i), axis);
    return height;
}

static Paraxial judge_paraxial(const Plan *plan, const Passage *passage,
                               const RayBundle bundles[2]) {
    Paraxial found = {};
    RaySystem system = system_then_lens(EMPTY_SYSTEM, -passage->curvatures[0], 0);
    for (int i = 0; i < passage->members.count; i++) {
        const Element *element = plan_member(plan, &passage->members, i);
        double slope_squared = 0;
        for (int axis = 0; axis < 2; axis++) {
            const RayBox box = bundle_extent(&bundles[axis], &system);
            slope_squared += square(box.slope);
            found.slope = fmax(found.slope, element->kind->has_length ? box.slope : 0);
            found.overfills |=
                element_is_lens(element) && box.height > 1.01 * plan_half_width(plan, axis);
        }
        if (element->kind->has_length)
            found.error += RMS_OF_CORNER * PI / 4 * element->lengths[0] / plan->bench->wavelength *
                           square(slope_squared);
        if (element->kind->bend_rays)
            system = element->kind->bend_rays(element, &(Pose){}, 0, system);
    }
    return found;
}

static Paraxial judge_rays(const Plan *plan, const Leg *leg, const RayBox rays[2]) {
    const RaySystem system = passage_system(plan, &leg->passage, nullptr, 0);
    RayBundle bundles[2];
    for (int axis = 0; axis < 2; axis++)
        bundles[axis] = bundle_that_lands(rays[axis], &system, landing_height(plan, leg, axis));
    return judge_paraxial(plan, &leg->passage, bundles);
}

double plan_aberration(const Plan *plan, const Leg *leg, const double heights[2]) {
    return judge_rays(plan, leg, (RayBox[]){{.height = heights[0]}, {.height = heights[1]}}).error;
}

// The cone that a lens makes of a wide beam does not count, until it is fast: a real lens is
// corrected for it, and so comes nearer to the paraxial form than to an exact parabola.
static Paraxial judge_leg(const Plan *plan, const Leg *leg) {
    const RayBox *light = plan->planes[leg->from].light;
    Paraxial all = judge_rays(plan, leg, light);
    if (passage_has_lens(plan, &leg->passage) && all.slope <= STEEPEST_PARAXIAL_SLOPE) {
        const double scattered = plan_pixel_slope(plan);
        const RayBox from_pixel[] = {{.slope = fmin(light[0].slope, scattered)},
                                     {.slope = fmin(light[1].slope, scattered)}};
        const Paraxial from_axis = judge_rays(plan, leg, from_pixel);
        all.error =
            fmax(from_axis.error, all.slope > FAST_SLOPE ? fmin(all.error, FRESNEL_WRONG) : 0);
    }
    all.error = fmin(all.error, 2);
    return all;
}

// Hands the leg's gaps to the exact kernel, where the grid can stand in for its lenses or its
// camera.
static bool make_exact(Plan *plan, const Leg *leg, Paraxial paraxial) {
    const Method asked = plan->bench->method;
    if (asked == METHOD_FRESNEL || (asked == METHOD_AUTO && paraxial.error < FRESNEL_ACCURATE) ||
        (paraxial.overfills && paraxial.error <= FRESNEL_WRONG))
        return false;
    const Members *members = &leg->passage.members;
    bool changed = false;
    for (int i = 0; i < members->count; i++)
        if (element_is_lens(plan_member(plan, members, i)) && !grid_resolves(plan, members->at[i]))
            return false;
    for (int i = 0; i < members->count; i++)
        if (element_is_lens(plan_member(plan, members, i)))
            changed = plan->on_grid[members->at[i]] = true;
    if (changed || leg->to != OUTPUT_PLANE || !plan_ends_on_camera(plan) || plan->lands_on_grid)
        return changed;
    for (int axis = 0; axis < 2; axis++)
        if (camera_half_width(plan, axis) > plan_half_width(plan, axis) * (1 + 1e-9))
            return false;
    return plan->lands_on_grid = true;
}

static double steepest(const RayBundle bundles[2], RaySystem system, double curvature) {
    system = system_then_lens(system, curvature, 0);
    return fmax(bundle_extent(&bundles[0], &system).slope,
                bundle_extent(&bundles[1], &system).slope);
}

// The steepest slope is convex in the curvature that is taken off.
static double flattest_curvature(const RayBundle bundles[2], const RaySystem *system) {
    const double height =
        fmax(bundle_extent(&bundles[0], system).height, bundle_extent(&bundles[1], system).height);
    const double steep = steepest(bundles, *system, 0);
    double high = 2 * steep / height, low = -high;
    for (int i = 0; i < 80; i++) {
        const double lower = low + (high - low) / 3, higher = high - (high - low) / 3;
        if (steepest(bundles, *system, lower) < steepest(bundles, *system, higher))
            high = higher;
        else
            low = lower;
    }
    return height > 0 && steepest(bundles, *system, low) < 0.8 * steep ? low : 0;
}

static double oversampling_for(const Plan *plan, int plane, double slope) {
    const Members *members = &plan->planes[plane].members;
    const double steepness = slope / plan_pixel_slope(plan);
    for (int i = 0; steepness > 1.01 && i < members->count; i++)
        if (element_is_trained(plan_member(plan, members, i)))
            return steepness + 1;
    return steepness;
}

static void note_steepness(Plan *plan, int plane, double slope) {
    Resolution *resolution = &plan->resolution;
    const Members *members = &plan->planes[plane].members;
    resolution->steepness = fmax(resolution->steepness, slope / plan_pixel_slope(plan));
    if (oversampling_for(plan, plane, slope) <= resolution->oversampling)
        return;
    resolution->oversampling = oversampling_for(plan, plane, slope);
    resolution->steep_element = members->count > 0 ? members->at[members->count - 1] : NO_ELEMENT;
}

static int legs_into(const Plan *plan, int plane) {
    int count = 0;
    for (int i = 0; i < plan->leg_count; i++)
        count += plan->legs[i].to == plane;
    return count;
}

// Light steeper than the ray from one edge to the opposite edge misses the next plane.
static void note_orders(Plan *plan, const Leg *leg, const RaySystem *system, bool plain) {
    const double half_width = fmax(plan_half_width(plan, 0), plan_half_width(plan, 1));
    const double landing =
        plain ? half_width : fmax(landing_height(plan, leg, 0), landing_height(plan, leg, 1));
    const double across = fabs(system->a) * half_width + landing;
    const double cycles = across / (plain ? hypot(across, system->b) : fabs(system->b)) /
                          (2 * plan_pixel_slope(plan));
    int *converged = &plan->resolution.converged_oversampling;
    if (!plain || system->b > 0)
        *converged =
            MAX(*converged, !plain && !(cycles < IMAGING_CYCLES) ? 4 : oversampling_needed(cycles));
}

static bool trace_leg(Plan *plan, Leg *leg) {
    Passage *passage = &leg->passage;
    const Plane *from = &plan->planes[leg->from];
    passage->curvatures[0] = from->curvature;
    RaySystem system = passage_system(plan, passage, nullptr, 0);
    const bool bends = passage_has_lens(plan, passage);
    const bool plain = !bends && !(leg->to == OUTPUT_PLANE && plan_ends_on_camera(plan));
    RayBundle bundles[2];
    for (int axis = 0; axis < 2; axis++)
        bundles[axis] =
            bundle_that_lands(from->light[axis], &system, landing_height(plan, leg, axis));
    note_orders(plan, leg, &system, plain);
    Resolution *resolution = &plan->resolution;
    if (plain) {
        resolution->gap_error =
            fmax(resolution->gap_error,
                 fresnel_error(plan->bench->wavelength, plan->bench->pitch, system.b));
    } else {
        const Paraxial paraxial = judge_leg(plan, leg);
        if (make_exact(plan, leg, paraxial))
            return true;
        if (paraxial.error > resolution->paraxial_error) {
            resolution->paraxial_error = paraxial.error;
            resolution->paraxial_element = passage->members.count > 0
                                               ? passage->members.at[passage->members.count - 1]
                                               : NO_ELEMENT;
        }
    }
    if (leg->to == OUTPUT_PLANE)
        return false;
    Plane *to = &plan->planes[leg->to];
    if (bends && legs_into(plan, leg->to) == 1 &&
        oversampling_for(plan, leg->to, steepest(bundles, system, 0)) >
            1.01 * plan->sampling.oversampling)
        to->curvature = passage->curvatures[1] = flattest_curvature(bundles, &system);
    if (bends)
        note_steepness(plan, leg->to, steepest(bundles, system, to->curvature));
    system = system_then_lens(system, to->curvature, 0);
    for (int axis = 0; axis < 2; axis++) {
        const RayBox box = bundle_extent(&bundles[axis], &system);
        to->light[axis].height = fmax(to->light[axis].height, box.height);
        to->light[axis].slope = fmax(to->light[axis].slope, box.slope);
    }
    return false;
}

static void trace_plane(Plan *plan, int index) {
    Plane *plane = &plan->planes[index];
    for (int i = 0; i < plane->members.count; i++) {
        const Element *element = plan_member(plan, &plane->members, i);
        for (int axis = 0; axis < 2; axis++) {
            RayBox *light = &plane->light[axis];
            if (element->kind->scatters && plan->sampling.pixels[axis] > 1)
                light->slope = fmax(light->slope, plan_pixel_slope(plan));
            if (!element_is_lens(element))
                continue;
            light->slope += fabs(
                light->height * element->kind->bend_rays(element, &(Pose){}, axis, EMPTY_SYSTEM).c);
            if (!takes_samples_as_they_are(plan))
                note_steepness(plan, index, light->slope);
        }
    }
}

bool plan_trace(Plan *plan) {
    plan->resolution = (Resolution){
        .converged_oversampling = 2, .steep_element = NO_ELEMENT, .paraxial_element = NO_ELEMENT};
    for (int axis = 0; axis < 2; axis++) {
        const double grid = plan_half_width(plan, axis), lit = plan->request.lit_width / 2;
        plan->planes[INPUT_PLANE].light[axis] =
            (RayBox){.height = lit > 0 ? fmin(lit, grid) : grid,
                     .slope = grid > 0 ? plan_pixel_slope(plan) : 0};
    }
    // The legs into one plane stand together, after those into every plane before it.
    for (Leg *leg = plan->legs; leg < plan->legs + plan->leg_count; leg++) {
        if (trace_leg(plan, leg))
            return true;
        if (leg->to != OUTPUT_PLANE && leg[1].to != leg->to)
            trace_plane(plan, leg->to);
    }
    return false;
}
