// From phases to the complex coefficients that the light meets, and back for the gradient. The
// device's amplitude and the bench's errors act here, so the engine knows nothing of them.
#ifndef ONN_DIFFRACTIVE_MASKS_H
#define ONN_DIFFRACTIVE_MASKS_H

#include "backend/engine.h"
#include "base/random.h"
#include "diffractive/network.h"

typedef struct MaskBuffers MaskBuffers;

typedef struct {
    const Network *network;
    int fineness;
    bool periodic;
    bool noisy;     // with the spec's errors
    bool displaced; // the engine's masks then have a value for each sample, not each pixel
    double stretch; // of every phase, as the wavelength drifts
    RandomKey key;  // of the draw that was last loaded
    int threads;
    MaskBuffers *buffers; // one for each thread
} Masks;

// Fills in all but the buffers.
Masks masks_outline(const Network *network, const View *view, bool noisy);
// Whether the phase's gradient alone falls short.
bool masks_need_coefficients(const Masks *masks);
double masks_bytes(const Masks *masks);
[[nodiscard]] bool masks_create(Arena *arena, Masks *masks);
// Takes the network's current phases, under one draw of the errors.
void masks_load(Masks *masks, Engine *engine, RandomKey key);
// d loss / d phase, for the draw that is loaded.
void masks_collect(const Masks *masks, Engine *engine, float *gradient);

#endif
