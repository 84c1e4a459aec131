// Taking a field, or its adjoint, through one stage of screens.
#include "backend/cpu/kernels/engine_state.h"

typedef struct {
    const Schedule *schedule;
    bool saves, departs;
} StageJob;

static ScreenStrip screen_strip(const Pass *pass, const Move *move, int strip) {
    const CpuEngine *engine = pass->engine;
    const Circuit *circuit = engine->base.circuit;
    const GradientKind parts = circuit->screens[move->screen].gradient;
    const size_t first = strip * coefficients_a_strip(engine, move->screen);
    const ptrdiff_t saved = engine->saved_starts[pass->plane * circuit->width + move->link];
    ScreenStrip part = {.coefficients =
                            engine->screens + engine->screen_starts[move->screen] + first,
                        .grain = screen_grain(circuit, move->screen)};
    if (pass->backward && parts != GRADIENT_NONE) {
        part.gradient =
            pass->worker->gradients + engine->gradient_starts[move->screen] + first * parts;
        part.gradient_parts = parts;
    }
    if (pass->backward ? part.gradient != nullptr
                       : ((const StageJob *)pass->job)->saves && move->saves && saved != NOT_SAVED)
        part.arrived = pass->worker->saved + saved + first * part.grain;
    return part;
}

// For the screen that follows `move`, in this strip or the next.
static void prefetch_next_screen(const Pass *pass, const Move *move, int strip, Scratch *scratch) {
    const Schedule *schedule = ((const StageJob *)pass->job)->schedule;
    do {
        if (++move == schedule->moves + schedule->count) {
            move = schedule->moves;
            strip++;
        }
    } while (move->kind != MOVE_SCREEN);
    if (strip == strip_count(pass->engine->samples[!pass->axis]))
        return;
    const ScreenStrip part = screen_strip(pass, move, strip);
    const size_t bytes = coefficients_a_strip(pass->engine, move->screen) * sizeof(ComplexVec);
    scratch->prefetch =
        (Prefetch){{span_of(part.coefficients, bytes), span_of(part.arrived, bytes * part.grain),
                    span_of(part.gradient, bytes / 2 * part.gradient_parts)}};
}

static void stage_strip(const Pass *pass, int strip, Scratch *scratch) {
    const StageJob *job = pass->job;
    const FftPlan *plan = &pass->engine->plans[pass->axis];
    for (const Move *move = job->schedule->moves;
         move < job->schedule->moves + job->schedule->count; move++) {
        ComplexVec *from = scratch->lines[move->from], *to = scratch->lines[move->to];
        if (move->kind == MOVE_ARRIVE) {
            KERNEL_NAME(arrive)(pass, move->link, strip, to, scratch);
        } else if (move->kind == MOVE_SCREEN) {
            const ScreenStrip part = screen_strip(pass, move, strip);
            KERNEL_NAME(line_screen)(plan, &part, from, to);
            prefetch_next_screen(pass, move, strip, scratch);
        } else if (job->departs && move->kind == MOVE_ADD) {
            for (int i = 0; i < plan->length; i++)
                to[i] = complex_add(to[i], from[i]);
        } else if (job->departs) {
            KERNEL_NAME(depart)(pass, move->link, strip, from, scratch);
        }
    }
}

void KERNEL_NAME(run_stage)(Pass pass, bool saves, bool departs) {
    const CpuEngine *engine = pass.engine;
    const int stage = pass.route * engine->base.circuit->stage_count + pass.plane;
    const StageJob job = {.schedule = &engine->schedules[2 * stage + pass.backward],
                          .saves = saves,
                          .departs = departs};
    KERNEL_NAME(cross_links)(&pass);
    pass.job = &job;
    KERNEL_NAME(run_pass)(&pass, stage_strip, engine->samples[!pass.axis]);
    pass.worker->at_source = false;
}
