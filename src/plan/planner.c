#include "plan/planner.h"

#include "plan/camera.h"
#include "plan/fold.h"
#include "plan/passage.h"
#include "plan/trace.h"
#include "plan/wiring.h"

bool plan_outline(Arena *arena, const Bench *bench, const PlanRequest *request, Plan *plan) {
    const Freedom freedom = request->pose_gradients ? FREE_ALL : request->freedom;
    const bool simple = request->physics == PHYSICS_SAMPLED || request->physics == PHYSICS_PERIODIC;
    *plan = (Plan){.bench = bench,
                   .request = *request,
                   .sampling = {.pixels = {bench->pixels[0], bench->pixels[1]},
                                .pitch = bench->pitch,
                                .physics = request->physics,
                                .oversampling = request->oversampling,
                                .hard_edges = simple && !bench->camera.has_own_pixels &&
                                              !(freedom & FREE_OTHERS),
                                .freedom = freedom},
                   .on_grid = NEW(arena, bool, bench->element_count),
                   .linear = true};
    TRY(plan->on_grid);
    for (int i = 0; i < bench->element_count; i++)
        plan->linear &= bench->elements[i].kind->linear;
    plan_put_lenses_on_grid(plan);
    do {
        TRY(plan_fold(arena, plan));
    } while (plan_trace(plan));
    return method_choose(arena->context, bench->method, plan->resolution.gap_error, &plan->method);
}

bool plan_create(Arena *arena, const Bench *bench, const PlanRequest *request, Plan *plan) {
    TRY(plan_outline(arena, bench, request, plan));
    TRY(plan_sample_camera(arena, plan));
    for (int i = 0; i < plan->leg_count; i++)
        passage_choose_form(plan, &plan->legs[i].passage);
    return plan_wire(arena, plan);
}
