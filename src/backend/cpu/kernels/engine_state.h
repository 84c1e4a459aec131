// What the CPU engine's set-up (engine.c), its masks (mask_strips.c) and its passes share.
//
// Between calls a field is half-way across a gap: one axis is done. The next pass finishes that
// gap, applies a mask and begins the next gap, all on one strip while it is in the first-level
// cache. A separable gap so costs one transpose, and the axis alternates from plane to plane.
// Any other gap is left as spectra along the columns axis, and needs a pass of its own.
#ifndef ONN_BACKEND_CPU_ENGINE_STATE_H
#define ONN_BACKEND_CPU_ENGINE_STATE_H

#include "backend/cpu/kernels/fft.h"
#include "backend/cpu/kernels/gap_filter.h"
#include "backend/engine.h"

typedef struct {
    ComplexVec *line, *branch, *sum;
    Prefetch prefetch;
    char padding[64]; // keeps threads off each other's cache lines
} Scratch;

typedef struct {
    Field arms[MAX_ARMS];
    ComplexVec **arrived;      // for each mask, the field just before it: [strip][sample]
    Vec **gradients;           // for each mask: [strip][pixel][part]
    size_t *source_offsets[2]; // gather the distinct values of the source into lines
    bool at_source;            // one axis of the field still holds only those distinct values
    Scratch *scratch;          // one for each thread of the team
} Worker;

typedef struct {
    Engine base;
    const Path *path;
    int samples[2];
    bool separable;
    bool prefetches; // pays only once fields outgrow a core's own cache
    int team;        // threads that share one sample
    FftPlan plans[2];
    int *sample_order[2], *pixel_order[2]; // each point's place in visit order
    size_t *offsets[2];                    // gather a strip of a field
    GapFilter *gaps;
    ComplexVec **masks; // [strip][pixel]; lanes are samples
    Worker *workers;
} CpuEngine;

// The axis along which lines run at a mask plane; -1 is the input. Lanes are rows at the windows,
// which usually lets more strips be skipped.
INLINE int plane_axis(const CpuEngine *engine, int plane) {
    const bool turned = engine->separable && (engine->path->gap_count - plane) % 2 == 0;
    return turned ? AXIS_ROWS : AXIS_COLUMNS;
}

INLINE int gradient_parts(const Path *path) {
    return path->of_coefficients ? 2 : 1;
}

// Entries in a strip of a mask or its gradient.
INLINE size_t mask_strip_size(const CpuEngine *engine, int axis) {
    return (size_t)(engine->plans[axis].occupied / engine->path->oversampling);
}

INLINE size_t entries_a_mask(const CpuEngine *engine) {
    size_t entries = 0;
    for (int axis = 0; axis < 2; axis++)
        entries = MAX(entries, strip_count(engine->samples[!axis]) * mask_strip_size(engine, axis));
    return entries;
}

INLINE size_t point_offset(const Field *field, int axis, int point) {
    return (size_t)(field_point(field, axis, 0, point) - field->points) * sizeof(ComplexVec);
}

void KERNEL_NAME(set_mask)(Engine *base, int mask, const float *re, const float *im);
void KERNEL_NAME(add_up)(Engine *base, int worker);
void KERNEL_NAME(collect)(Engine *base, int mask, int part, float *gradient);

void KERNEL_NAME(enter)(Engine *base, int worker, const Source *source, int count);
void KERNEL_NAME(forward)(Engine *base, int worker, const Stage *stage);
void KERNEL_NAME(detect)(Engine *base, int worker, double *powers);
void KERNEL_NAME(read_window)(Engine *base, int worker, int index, float complex *field);
void KERNEL_NAME(deliver)(Engine *base, int worker, float complex *field);
void KERNEL_NAME(reflect)(Engine *base, int worker, const double *slopes);
void KERNEL_NAME(backward)(Engine *base, int worker, const Stage *stage);

#endif
