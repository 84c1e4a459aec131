// The seam between a light path and the hardware that simulates it. An engine is made once for a
// circuit. Its kernels and screens can then be set any number of times, and it takes whole batches.
//
// Every array here is in the back end's memory (buffer.h), unless it is said to be the host's. A
// complex gradient is d loss / d re + i d loss / d im.
#ifndef ONN_BACKEND_ENGINE_H
#define ONN_BACKEND_ENGINE_H

#include "backend/circuit.h"
#include "backend/inputs.h"
#include "base/arena.h"

// On the host, between a sample's two passes: from its readings to the loss's gradient on them.
// Returns whether to backpropagate it; if not, the gradient is zero. May be called concurrently.
typedef bool Judge(void *user, int shot, double *readings, double *gradient);

typedef enum {
    TAPE_UNUSED,
    TAPE_RECORD, // the fields at the screens are saved, where the engine has room
    TAPE_REPLAY, // the batch is the one last recorded, so its forward pass need not be run again
} TapeUse;

// Each array may be null.
typedef struct {
    int count;
    const Shot *shots; // the host's; their sets point into the back end's memory

    double *readings;                    // [shot][window]; a fully lit pixel carries 1
    float complex *const *window_fields; // the host's list: for each window, [shot's index][sample]
    float complex *fields;               // [shot][output sample], for a circuit with no windows

    // One of these four starts the adjoint pass.
    Judge *judge;
    void *judge_user;
    const double *reading_gradients;
    const float complex *field_gradients;
    float complex *const *window_gradients; // like `window_fields`, for every window

    float complex *input_gradients; // [shot][sample of `circuit_inputs`]
    TapeUse tape;
} Batch;

static inline bool batch_has_adjoint(const Batch *batch) {
    return batch->judge || batch->reading_gradients || batch->field_gradients ||
           batch->window_gradients;
}

typedef struct Engine Engine;

typedef struct {
    // The kernel is the host's, has the circuit's shape for it, and is not needed afterwards.
    bool (*set_kernel)(Engine *engine, int index, const Kernel *kernel);
    // [rows][columns] of pixels or of samples. Different screens may be set concurrently.
    void (*set_screen)(Engine *engine, int screen, const float *re, const float *im);
    bool (*run)(Engine *engine, const Batch *batch);
    // One plane of a screen's gradient, summed over all batches since it was last collected.
    // Different screens may be collected concurrently.
    void (*collect)(Engine *engine, int screen, int part, float *gradient);
    // Whether any queued work has failed. May be null.
    bool (*check)(Engine *engine);
} EngineOps;

struct Engine {
    const EngineOps *ops;
    const Circuit *circuit;
    int concurrency; // samples that are in flight at once
};

[[nodiscard]] static inline bool engine_check(Engine *engine) {
    return !engine->ops->check || engine->ops->check(engine);
}

// On the context's device. The circuit must outlive the engine.
[[nodiscard]] Engine *engine_create(Arena *arena, const Circuit *circuit);
// An upper estimate of the host's memory.
double engine_bytes(const Context *context, const Circuit *circuit);

#endif
