#include "simulation/passes.h"

#include "base/numeric.h"
#include "plan/limits.h"
#include "plan/planner.h"
#include "simulation/guards.h"
#include "simulation/inputs.h"
#include "simulation/simulator.h"

#include <string.h>

enum { SLOTS = 6, USUAL_BATCH = 64 };

typedef struct {
    Arena arena;
    Simulator *simulator; // null while the slot is free
    int threads;          // that it was made for
    int64_t last_used, ticket;
} Slot;

struct Passes {
    int64_t calls;
    Slot slots[SLOTS];
};

static void release_slots(void *passes) {
    for (int i = 0; i < SLOTS; i++)
        arena_release(&((Passes *)passes)->slots[i].arena);
}

Passes *passes_create(Arena *arena) {
    Passes *passes = NEW(arena, Passes, 1);
    TRY(passes);
    for (int i = 0; i < SLOTS; i++)
        passes->slots[i].arena.context = arena->context;
    return arena_adopt(arena, passes, release_slots);
}

static PlanRequest request_of(const Pass *pass) {
    const int count = pass->inputs.count, threads = pass->setup.context->threads;
    PlanRequest request = setup_request(
        &pass->setup, &pass->fidelity, count < threads ? MAX(count, 1) : MAX(threads, USUAL_BATCH));
    request.takes_smooth = pass->inputs.fields;
    request.takes_flat = !request.takes_smooth;
    request.stop = pass->stop;
    request.differentiable = pass->differentiable;
    if (!pass->reads_detectors) {
        request.regions = nullptr;
        request.lit_width = 0;
    }
    return request;
}

static bool serves(const Simulator *simulator, const PlanRequest *request) {
    const PlanRequest *own = &simulator->plan.request;
    return own->physics == request->physics && own->oversampling == request->oversampling &&
           own->takes_smooth == request->takes_smooth && own->stop == request->stop &&
           own->regions == request->regions && own->differentiable == request->differentiable &&
           own->batch == request->batch && own->lit_width == request->lit_width;
}

static Slot *slot_for(Passes *passes, const Pass *pass) {
    const PlanRequest request = request_of(pass);
    const int threads = pass->setup.context->threads;
    Slot *chosen = passes->slots;
    for (Slot *slot = passes->slots; slot < passes->slots + SLOTS; slot++) {
        if (slot->simulator && slot->threads == threads && serves(slot->simulator, &request)) {
            slot->last_used = ++passes->calls;
            return slot;
        }
        chosen = slot->last_used < chosen->last_used ? slot : chosen;
    }
    arena_release(&chosen->arena);
    chosen->last_used = ++passes->calls;
    chosen->ticket = 0;
    chosen->threads = threads;
    chosen->simulator =
        simulator_create(&chosen->arena, pass->setup.bench, &request, pass->setup.cache);
    return chosen->simulator ? chosen : nullptr;
}

bool pass_field_shape(const Pass *pass, FieldShape *shape) {
    SCOPED_ARENA(scratch, pass->setup.context);
    Pass whole = *pass;
    whole.reads_detectors = false;
    const PlanRequest request = request_of(&whole);
    Plan plan;
    TRY(plan_create(&scratch, pass->setup.bench, &request, &plan));
    *shape = (FieldShape){.size = {plan.output.size[0], plan.output.size[1]},
                          .pitch = plan.output.pitch,
                          .subsamples = plan.output.subsamples};
    return true;
}

static bool list_shots(Arena *arena, const Pass *pass, const Simulator *simulator, Batch *batch) {
    Inputs *inputs = NEW(arena, Inputs, 1);
    Shot *shots = NEW(arena, Shot, pass->inputs.count);
    TRY(inputs && shots);
    TRY(inputs_create(arena, &pass->setup, &pass->inputs, true, inputs));
    for (int i = 0; i < pass->inputs.count; i++)
        shots[i] = (Shot){.set = &inputs->device,
                          .index = i,
                          .route = plan_route(&simulator->plan, pass->task, inputs->host.smooth)};
    *batch = (Batch){.count = pass->inputs.count, .shots = shots};
    return true;
}

// A bench is accepted for its tasks' inputs, and a caller's may light more of it.
static bool check_plan(Context *context, const Plan *plan) {
    TRY(plan_is_paraxial_enough(plan) || plan_refuse_paraxial(context, plan));
    return plan->request.physics != PHYSICS_FAITHFUL || plan_carries_light(plan) ||
           plan_refuse_steep_light(context, plan);
}

static bool read_detectors(const Simulator *simulator, Batch *batch, float *readings) {
    SCOPED_ARENA(scratch, simulator->context);
    const size_t count = (size_t)batch->count * simulator->plan.circuit.window_count;
    Buffer buffer;
    TRY(check_plan(simulator->context, &simulator->plan));
    TRY(buffer_create(&scratch, count, sizeof(double), &buffer));
    batch->readings = buffer.device;
    TRY(simulator_run(simulator, batch));
    buffer_download(simulator->context, &buffer, count * sizeof(double));
    for (size_t i = 0; i < count; i++)
        readings[i] = (float)((const double *)buffer.host)[i];
    return engine_check(simulator->engine);
}

bool passes_forward(Passes *passes, const Pass *pass, void *output, int64_t *ticket) {
    SCOPED_ARENA(scratch, pass->setup.context);
    const Conditions conditions = setup_conditions(&pass->setup);
    Slot *slot = slot_for(passes, pass);
    Batch batch;
    TRY(slot);
    slot->ticket = 0;
    TRY(simulator_set(slot->simulator, &conditions));
    TRY(list_shots(&scratch, pass, slot->simulator, &batch));
    batch.tape = pass->differentiable ? TAPE_RECORD : TAPE_UNUSED;
    TRY(pass->reads_detectors ? read_detectors(slot->simulator, &batch, output)
                              : simulator_find_fields(slot->simulator, batch, output));
    TRY(pass->reads_detectors || pass->unguarded || guard_fields(slot->simulator, &batch, output));
    slot->ticket = slot->last_used;
    if (ticket)
        *ticket = slot->ticket;
    return true;
}

static bool seed_batch(Arena *arena, const Simulator *simulator, const void *on_output,
                       Batch *batch) {
    const Circuit *circuit = &simulator->plan.circuit;
    Buffer buffer;
    if (circuit->window_count == 0) {
        TRY(buffer_share(arena, on_output,
                         batch->count * circuit_output_area(circuit) * sizeof(float complex),
                         &buffer));
        return (batch->field_gradients = buffer.device);
    }
    const size_t count = (size_t)batch->count * circuit->window_count;
    TRY(buffer_create(arena, count, sizeof(double), &buffer));
    for (size_t i = 0; i < count; i++)
        ((double *)buffer.host)[i] = ((const float *)on_output)[i];
    buffer_upload(arena->context, &buffer, count * sizeof(double));
    return (batch->reading_gradients = buffer.device);
}

bool passes_backward(Passes *passes, const Pass *pass, int64_t ticket, const void *on_output,
                     float *on_phases, float complex *on_inputs) {
    Context *context = pass->setup.context;
    SCOPED_ARENA(scratch, context);
    const Bench *bench = pass->setup.bench;
    const Conditions conditions = setup_conditions(&pass->setup);
    const size_t input_bytes = pass->inputs.count * bench_pixels(bench) * sizeof *on_inputs;
    Slot *slot = slot_for(passes, pass);
    Batch batch;
    Buffer input_gradients;
    TRY(slot);
    const bool replays = ticket != 0 && ticket == slot->ticket;
    if (replays) {
        slot->simulator->conditions.phases =
            conditions.phases; // the same values, perhaps elsewhere
    } else {
        slot->ticket = 0;
        TRY(simulator_set(slot->simulator, &conditions));
    }
    TRY(list_shots(&scratch, pass, slot->simulator, &batch));
    TRY(seed_batch(&scratch, slot->simulator, on_output, &batch));
    TRY(buffer_wrap(&scratch, on_inputs, input_bytes, &input_gradients));
    batch.input_gradients = input_gradients.device;
    batch.tape = replays ? TAPE_REPLAY : TAPE_UNUSED;
    TRY(simulator_run(slot->simulator, &batch));
    buffer_download(context, &input_gradients, input_bytes);
    if (on_phases) // for the masks that the light does not reach
        memset(on_phases, 0, bench->mask_count * bench_pixels(bench) * sizeof *on_phases);
    return simulator_collect(slot->simulator, on_phases, nullptr);
}
