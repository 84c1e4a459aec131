// A batch on the CPU: each worker takes a sample through all planes, and back, before the next.
#include "backend/cpu/kernels/engine_state.h"
#include "base/memory.h"

// Past this, saving a batch's fields is no faster than finding them again.
constexpr double MOST_TAPE_BYTES = 2e9;

static void forward(const CpuEngine *engine, Worker *worker, const Batch *batch, size_t index) {
    const Circuit *circuit = engine->base.circuit;
    const Shot *shot = &batch->shots[index];
    const bool saves = batch_has_adjoint(batch) || worker->saved != worker->own_saved;
    KERNEL_NAME(enter)(engine, worker, shot);
    for (int stage = 0; stage < circuit->stage_count; stage++)
        KERNEL_NAME(run_stage)(pass_at(engine, worker, shot->route, stage, false), saves, true);
    const Pass output = pass_at(engine, worker, shot->route, circuit->stage_count, false);
    if (batch->fields)
        KERNEL_NAME(deliver)(output, circuit->outputs,
                             batch->fields + index * circuit_output_area(circuit));
    if (circuit->window_count > 0)
        KERNEL_NAME(detect)(output);
    worker->at_source = false;
    for (int w = 0; w < circuit->window_count; w++) {
        if (batch->readings)
            batch->readings[index * circuit->window_count + w] = worker->readings[w];
        if (batch->window_fields && batch->window_fields[w])
            KERNEL_NAME(read_window)(&output, w,
                                     batch->window_fields[w] +
                                         shot->index * window_area(&circuit->windows[w]));
    }
}

static void backward(const CpuEngine *engine, Worker *worker, const Batch *batch, size_t index) {
    const Circuit *circuit = engine->base.circuit;
    const int route = batch->shots[index].route;
    const Pass output = pass_at(engine, worker, route, circuit->stage_count, true);
    for (int w = 0; batch->window_gradients && w < circuit->window_count; w++)
        KERNEL_NAME(write_window)(&output, w,
                                  batch->window_gradients[w] +
                                      batch->shots[index].index *
                                          window_area(&circuit->windows[w]));
    if (batch->window_gradients)
        KERNEL_NAME(seed_windows)(output, nullptr);
    else if (batch->field_gradients)
        KERNEL_NAME(seed_field)(output,
                                batch->field_gradients + index * circuit_output_area(circuit));
    else if (batch->reading_gradients)
        KERNEL_NAME(seed_windows)(output, batch->reading_gradients + index * circuit->window_count);
    else if (batch->judge(batch->judge_user, (int)index, worker->readings,
                          worker->reading_gradients))
        KERNEL_NAME(seed_windows)(output, worker->reading_gradients);
    else
        return;
    const int last = batch->input_gradients ? -1 : MAX(engine->first_adjoint_stage, 0);
    for (int stage = circuit->stage_count - 1; stage >= MAX(last, 0); stage--)
        KERNEL_NAME(run_stage)(pass_at(engine, worker, route, stage, true), false, stage > last);
    const int *size = circuit_inputs(circuit, route);
    if (batch->input_gradients)
        KERNEL_NAME(deliver)(pass_at(engine, worker, route, -1, true), size,
                             batch->input_gradients + index * size[0] * size[1]);
}

// Returns whether the batch uses the tape.
static bool prepare_tape(CpuEngine *engine, const Batch *batch) {
    if (batch->tape != TAPE_RECORD)
        return batch->tape == TAPE_REPLAY && engine->taped == batch->count;
    const double bytes = (double)engine->saved_size * sizeof(ComplexVec) * batch->count;
    if (batch->count > engine->tape_room && bytes < fmin(MOST_TAPE_BYTES, memory_limit() / 4)) {
        arena_release(&engine->tape_arena);
        engine->tape = NEW(&engine->tape_arena, ComplexVec, engine->saved_size * batch->count);
        engine->tape_room = engine->tape ? batch->count : 0;
    }
    engine->taped = batch->count <= engine->tape_room ? batch->count : 0;
    return engine->taped > 0;
}

static void take_sample(const CpuEngine *engine, Worker *worker, const Batch *batch, bool taped,
                        size_t index) {
    worker->saved = taped ? engine->tape + index * engine->saved_size : worker->own_saved;
    if (!taped || batch->tape == TAPE_RECORD)
        forward(engine, worker, batch, index);
    if (batch_has_adjoint(batch))
        backward(engine, worker, batch, index);
}

bool KERNEL_NAME(run_batch)(Engine *base, const Batch *batch) {
    CpuEngine *engine = (CpuEngine *)base;
    const int workers = engine->worker_count;
    const bool taped = prepare_tape(engine, batch), adjoint = batch_has_adjoint(batch);
    int next = 0;
#pragma omp parallel num_threads(engine->context->threads) if (workers > 1)
    {
#pragma omp for
        for (int w = 0; w < workers; w++) {
            // Fixed shares keep the order of every sum, and so the gradient's bits, the same.
            for (size_t i = share_start(batch->count, w, workers);
                 adjoint && i < share_start(batch->count, w + 1, workers); i++)
                take_sample(engine, &engine->workers[w], batch, taped, i);
            for (int i;
                 !adjoint && (i = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED)) < batch->count;)
                take_sample(engine, &engine->workers[w], batch, taped, (size_t)i);
        }
#pragma omp for nowait
        for (int w = 0; w < workers; w++)
            if (adjoint)
                KERNEL_NAME(add_up)(engine, w);
    }
    return true;
}
