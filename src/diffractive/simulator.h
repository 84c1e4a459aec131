// A network on an engine, under one view: the path is described here, once, for every back end.
#ifndef ONN_DIFFRACTIVE_SIMULATOR_H
#define ONN_DIFFRACTIVE_SIMULATOR_H

#include "diffractive/input.h"
#include "diffractive/masks.h"

typedef struct {
    const View *view;
    int samples_at_once;
    bool trains;
    const RandomKey *bench; // draws the gaps and the wavelength; nullptr for a perfect bench
    // If positive, the light stops after this many gaps of one arm, and the whole grid is one
    // window.
    int gaps;
} Simulation;

// For one tile of samples.
typedef struct {
    Input *inputs;
    Source *sources;
    double *readings, *slopes; // [sample][detector]
} Workspace;

typedef struct {
    Network *network;
    Masks masks;
    Path path;
    Engine *engine;
    Stage *routes;         // [task][plane]
    Workspace *workspaces; // one for each of the engine's workers
} Simulator;

double simulator_bytes(const Network *network, Simulation simulation);
// Follow it with `masks_load`.
[[nodiscard]] bool simulator_create(Arena *arena, Network *network, Simulation simulation,
                                    Simulator *simulator);
// Shapes every input for these images.
void simulator_place(const Simulator *simulator, const Images *images);
// Sends the workspace's first `count` inputs through the task's route, and fills in their readings.
void simulator_forward(const Simulator *simulator, int worker, int task, int count);
// After `simulator_forward`: adds the gradient that the workspace's slopes imply.
void simulator_backward(const Simulator *simulator, int worker, int task, int count);

#endif
