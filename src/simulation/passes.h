// Sending a caller's own inputs through a bench, and gradients back. Simulators are cached from one
// call to the next.
#ifndef ONN_SIMULATION_PASSES_H
#define ONN_SIMULATION_PASSES_H

#include "simulation/setup.h"

typedef struct Passes Passes;

typedef struct {
    Setup setup;
    Fidelity fidelity;
    const Element *stop;  // the field is taken just before it; null for the camera
    int task;             // whose arms are open, if they are gated
    bool reads_detectors; // otherwise the output is the field
    bool differentiable;  // a backward pass may follow
    bool unguarded;       // the light is only to be looked at, so nothing is refused
    Images inputs;
} Pass;

// The points of a whole field.
typedef struct {
    int size[2];
    double pitch;
    int subsamples; // points along each axis of a pixel
} FieldShape;

[[nodiscard]] Passes *passes_create(Arena *arena);
// Needs no inputs.
[[nodiscard]] bool pass_field_shape(const Pass *pass, FieldShape *shape);
// `output` is the host's: floats [input][detector], or complex ones [input][point]. A `ticket`,
// which may be null, spares `passes_backward` the forward pass, if no other has come between.
[[nodiscard]] bool passes_forward(Passes *passes, const Pass *pass, void *output, int64_t *ticket);
// From the gradient on that output. `on_phases` is [mask][pixel]. `on_inputs` is for inputs that
// are fields of the grid's size. Each may be null.
[[nodiscard]] bool passes_backward(Passes *passes, const Pass *pass, int64_t ticket,
                                   const void *on_output, float *on_phases,
                                   float complex *on_inputs);

#endif
