#include "plan/limits.h"

#include "base/numeric.h"
#include "formats/quantity.h"
#include "plan/camera.h"
#include "plan/planner.h"

const Element *plan_lens_before(const Plan *plan, int element) {
    for (; element >= 0; element--)
        if (element_is_lens(&plan->bench->elements[element]))
            return &plan->bench->elements[element];
    return nullptr;
}

// The shortest focal length, in steps of a tenth, with which these samples carry the light. Zero
// if there is none.
static double weak_enough(Arena *arena, const Plan *plan, const Element *lens) {
    enum { MOST_TRIES = 60 };
    Bench bench = *plan->bench;
    PlanRequest request = plan->request;
    if (!lens || !(bench.elements = NEW(arena, Element, bench.element_count)))
        return 0;
    for (int i = 0; i < bench.element_count; i++)
        bench.elements[i] = plan->bench->elements[i];
    request.stop = request.stop ? bench.elements + (request.stop - plan->bench->elements) : nullptr;
    double *focus = &bench.elements[lens - plan->bench->elements].lengths[0];
    // Two in a row, so that the number can be rounded, and is no lucky focus.
    for (int tries = 0, passed = 0; tries < MOST_TRIES; tries++) {
        SCOPED_ARENA(scratch, arena->context);
        Plan weaker;
        *focus *= 1.1;
        const bool carries =
            plan_outline(&scratch, &bench, &request, &weaker) && plan_carries_light(&weaker);
        passed = carries ? passed + 1 : 0;
        if (passed == 2)
            return fabs(*focus);
    }
    return 0;
}

bool plan_refuse_steep_light(Context *context, const Plan *plan) {
    SCOPED_ARENA(scratch, context);
    const Resolution *resolution = &plan->resolution;
    const int at = resolution->steep_element,
              needed = (int)fmin(ceil(resolution->oversampling / 1.01), 1e6);
    const Element *elements = plan->bench->elements;
    const bool at_join = at == NO_ELEMENT;
    const Element *lens = plan_lens_before(plan, at_join ? plan->bench->element_count - 1 : at);
    const char *place =
        at_join ? "a join of arms" : elements[at].kind->describe(&scratch, &elements[at]);
    const double focus = weak_enough(&scratch, plan, lens);
    char text[32];
    const char *finer = arena_format(
        &scratch, "set %soptics.oversample: %d, or ",
        plan->sampling.physics == PHYSICS_FAITHFUL ? "" : "optics.physics: faithful and ",
        MAX(needed, 2));
    const char *weaker = arena_format(&scratch, "a lens of at least %s before it, or ",
                                      rough_length_text(focus, text));
    TRY(place && finer && weaker);
    return REFUSE(context,
                  "the light at '%s' is too steep for its samples, and needs %d a pixel; %suse %sa "
                  "narrower beam",
                  place, needed, needed <= MOST_OVERSAMPLING ? finer : "", focus > 0 ? weaker : "");
}

bool plan_refuse_paraxial(Context *context, const Plan *plan) {
    const Bench *bench = plan->bench;
    const double error = 100 * plan->resolution.paraxial_error;
    const double half_width = fmax(plan_half_width(plan, 0), plan_half_width(plan, 1));
    const Element *lens = plan_lens_before(plan, plan->resolution.paraxial_element);
    char text[32];
    if (bench->method == METHOD_FRESNEL)
        return REFUSE(context,
                      "the Fresnel approximation is %.0f%% wrong along this path; use "
                      "optics.method exact or auto",
                      error);
    if (lens && !plan->on_grid[lens - bench->elements]) {
        const double room = fmax(plan->sampling.oversampling - 1, 1) * plan_pixel_slope(plan);
        return REFUSE(
            context,
            "the light behind a lens is too steep for the paraxial form (%.0f%% wrong), and "
            "the lens too strong for the exact one's samples; use a lens of at least %s, a "
            "smaller aperture against it, or faithful physics with a higher optics.oversample",
            error, rough_length_text(1.1 * half_width / room, text));
    }
    const double read = fmax(camera_half_width(plan, 0), camera_half_width(plan, 1));
    return REFUSE(
        context,
        "the light at the camera is too steep for the paraxial form (%.0f%% wrong), and the "
        "exact one needs the camera to lie within the grid; use a camera.size of at most "
        "[%.0f, %.0f], or an optics.grid of at least %.0f",
        error, floor(bench->pixels[0] * bench->pitch / bench->camera.pitch),
        floor(bench->pixels[1] * bench->pitch / bench->camera.pitch),
        ceil(2 * read / bench->pitch));
}
