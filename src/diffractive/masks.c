#include "diffractive/masks.h"

#include "backend/cpu/kernel_set.h"
#include "base/numeric.h"
#include "diffractive/displace.h"
#include "diffractive/noise.h"

struct MaskBuffers {
    float *values[2]; // re and im, with room for each sample
    float *slopes[2]; // on them
    float *phases, *spare;
};

Masks masks_outline(const Network *network, const View *view, bool noisy) {
    return (Masks){network,
                   view->fineness,
                   view->kind == PHYSICS_PERIODIC,
                   noisy,
                   noisy && network->base.spec.noise.shift > 0,
                   1,
                   .threads = MIN(network->base.context->threads, network->mask_count)};
}

bool masks_need_coefficients(const Masks *masks) {
    return masks->displaced || masks->network->modulator.lossy;
}

static size_t value_count(const Masks *masks) {
    return masks->network->mask_area * (masks->displaced ? (size_t)square(masks->fineness) : 1);
}

static double crosstalk_of(const Masks *masks) {
    return masks->noisy ? masks->network->base.spec.noise.crosstalk : 0;
}

static bool bends_phases(const Masks *masks) {
    return crosstalk_of(masks) > 0 || masks->stretch != 1;
}

double masks_bytes(const Masks *masks) {
    return (masks->noisy || masks->network->modulator.lossy ? 6.0 : 2.0) * sizeof(float) *
           (double)value_count(masks) * masks->threads;
}

bool masks_create(Arena *arena, Masks *masks) {
    const int *grid = masks->network->base.spec.optics.grid,
              factor = masks->displaced ? masks->fineness : 1;
    TRY(masks->buffers = NEW(arena, MaskBuffers, masks->threads));
    for (MaskBuffers *own = masks->buffers; own < masks->buffers + masks->threads; own++) {
        for (int part = 0; part < 2; part++) {
            TRY(own->values[part] = NEW(arena, float, value_count(masks)));
            TRY(!masks_need_coefficients(masks) ||
                (own->slopes[part] = NEW(arena, float, value_count(masks))));
        }
        if (masks->displaced || bends_phases(masks)) {
            TRY(own->phases = NEW(arena, float, masks->network->mask_area));
            TRY(own->spare = NEW(arena, float,
                                 displace_scratch((int[]){grid[0] * factor, grid[1] * factor})));
        }
    }
    return true;
}

// Crosstalk and drift. The map is symmetric, so it serves the gradient too.
static void bend(const Masks *masks, const float *in, float *out) {
    const int rows = masks->network->base.spec.optics.grid[0],
              columns = masks->network->base.spec.optics.grid[1];
    const float share = (float)crosstalk_of(masks), stretch = (float)masks->stretch;
    for (int row = 0; row < rows; row++, in += columns, out += columns) {
        const float *above = row > 0 ? in - columns : in,
                    *below = row + 1 < rows ? in + columns : in;
        for (int i = 0; i < columns; i++)
            out[i] = stretch * (in[i] + share * (above[i] + below[i] + in[MAX(i - 1, 0)] +
                                                 in[MIN(i + 1, columns - 1)] - 4 * in[i]));
    }
}

// One value a pixel, before any displacement.
static void find_coefficients(const Masks *masks, int mask, const MaskBuffers *own) {
    const Network *network = masks->network;
    const Spec *spec = &network->base.spec;
    const size_t area = network->mask_area;
    const float *phases = network->base.state + mask * area, *shown = phases;
    if (bends_phases(masks)) { // a device holds its phase wrapped, so errors of scale act on that
        for (size_t i = 0; i < area; i++)
            own->spare[i] = phase_wrap(phases[i]);
        bend(masks, own->spare, own->phases);
        shown = own->phases;
    }
    const int in_arms = mask - spec->layers.shared;
    const double scale = in_arms >= 0 && in_arms % spec->layers.per_task == 0
                             ? noise_arm_amplitude(network, in_arms / spec->layers.per_task,
                                                   masks->noisy ? spec->noise.splitter : 0)
                             : 1;
    kernel_set(network->base.context)
        ->polar(shown, (float)scale, masks->noisy ? (float)spec->noise.phase : 0,
                noise_key(masks->key, DRAW_PHASES, mask), area, own->values[0], own->values[1]);
    for (size_t i = 0; network->amplitudes && i < area; i++) {
        float slope;
        const float amplitude = network->settled
                                    ? network->amplitudes[mask * area + i]
                                    : modulator_amplitude(&network->modulator, phases[i], &slope);
        own->values[0][i] *= amplitude;
        own->values[1][i] *= amplitude;
    }
}

// With a `sign` of -1, the adjoint.
static void move(const Masks *masks, int mask, int sign, float *values, float *scratch) {
    const Spec *spec = &masks->network->base.spec;
    double shift[2];
    int size[2];
    for (int axis = 0; axis < 2; axis++) {
        shift[axis] = sign * masks->fineness *
                      noise_within(masks->key, DRAW_SHIFTS, 2 * mask + axis,
                                   spec->noise.shift / spec->optics.pitch);
        size[axis] = spec->optics.grid[axis] * masks->fineness;
    }
    if (sign > 0)
        refine(values, spec->optics.grid, masks->fineness);
    displace(values, size, shift, masks->periodic, scratch);
    if (sign < 0)
        coarsen(values, spec->optics.grid, masks->fineness);
}

static void load_mask(const Masks *masks, Engine *engine, int mask, const MaskBuffers *own) {
    find_coefficients(masks, mask, own);
    for (int part = 0; masks->displaced && part < 2; part++)
        move(masks, mask, 1, own->values[part], own->spare);
    engine->ops->set_mask(engine, mask, own->values[0], own->values[1]);
}

void masks_load(Masks *masks, Engine *engine, RandomKey key) {
    masks->key = key;
#pragma omp parallel for num_threads(masks->network->base.context->threads) if (masks->threads > 1)
    for (int share = 0; share < masks->threads; share++)
        for (int mask = share; mask < masks->network->mask_count; mask += masks->threads)
            load_mask(masks, engine, mask, &masks->buffers[share]);
}

static void collect_mask(const Masks *masks, Engine *engine, int mask, const MaskBuffers *own,
                         float *gradient) {
    const Network *network = masks->network;
    const size_t area = network->mask_area;
    const float *re = own->values[0], *im = own->values[1], *on_re = own->slopes[0],
                *on_im = own->slopes[1];
    float *on_shown = bends_phases(masks) ? own->phases : gradient;
    if (masks_need_coefficients(masks)) {
        for (int part = 0; part < 2; part++) {
            engine->ops->collect(engine, mask, part, own->slopes[part]);
            if (masks->displaced)
                move(masks, mask, -1, own->slopes[part], own->spare);
        }
        find_coefficients(masks, mask, own);
#pragma omp simd
        for (size_t i = 0; i < area; i++)
            on_shown[i] = on_im[i] * re[i] - on_re[i] * im[i];
    } else {
        engine->ops->collect(engine, mask, 0, on_shown);
    }
    if (bends_phases(masks))
        bend(masks, on_shown, gradient);
    for (size_t i = 0; network->modulator.lossy && i < area; i++) {
        float slope;
        modulator_amplitude(&network->modulator, network->base.state[mask * area + i], &slope);
        gradient[i] += slope * (on_re[i] * re[i] + on_im[i] * im[i]);
    }
}

void masks_collect(const Masks *masks, Engine *engine, float *gradient) {
#pragma omp parallel for num_threads(masks->network->base.context->threads) if (masks->threads > 1)
    for (int share = 0; share < masks->threads; share++)
        for (int mask = share; mask < masks->network->mask_count; mask += masks->threads)
            collect_mask(masks, engine, mask, &masks->buffers[share],
                         gradient + mask * masks->network->mask_area);
}
