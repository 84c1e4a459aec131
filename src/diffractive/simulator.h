// A network on an engine, under one view: the path is described here, once, for every back end.
#ifndef ONN_DIFFRACTIVE_SIMULATOR_H
#define ONN_DIFFRACTIVE_SIMULATOR_H

#include "base/random.h"
#include "diffractive/input.h"
#include "diffractive/network.h"

typedef struct {
    Input input;
    double *readings, *slopes; // one for each detector
    float *re, *im;            // one mask's coefficients
} Workspace;

typedef struct {
    const Network *network;
    Path path;
    Engine *engine;
    Stage *routes;         // [task][plane]
    Workspace *workspaces; // one for each of the engine's workers
} Simulator;

double simulator_bytes(const Network *network, const View *view, bool trains);

bool simulator_create(Arena *arena, const Network *network, const View *view, bool trains,
                      int samples_at_once, Simulator *simulator);
// Takes the network's current phases, with one draw of the spec's noise if `key` is given.
void simulator_load_masks(const Simulator *simulator, const RandomKey *key);
// Sends the workspace's input through the task's route, and fills in its readings.
void simulator_forward(const Simulator *simulator, int worker, int task);
// After `simulator_forward`: adds the gradient that the workspace's slopes imply.
void simulator_backward(const Simulator *simulator, int worker, int task);
void simulator_collect(const Simulator *simulator, float *gradient);

#endif
