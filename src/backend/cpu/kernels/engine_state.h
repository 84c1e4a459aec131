// What the parts of the CPU engine share.
//
// Between passes a field is half-way along a link: one axis is done. The next pass finishes that
// link, applies a screen and begins the next link, all on one strip while it is in the first-level
// cache. A separable link so costs one transpose, and the axis alternates from plane to plane.
//
// A circuit with any kernel that is not separable has all its planes along the columns axis, and a
// pass along the rows axis in the middle of each link.
#ifndef ONN_BACKEND_CPU_ENGINE_STATE_H
#define ONN_BACKEND_CPU_ENGINE_STATE_H

#include "backend/cpu/kernels/fft.h"
#include "backend/cpu/kernels/link_filter.h"
#include "backend/cpu/schedule.h"
#include "backend/engine.h"

enum { NOT_SAVED = -1 };

typedef struct {
    ComplexVec *lines[MAX_LINKS + 2], *spare;
    Prefetch prefetch;
    char padding[64]; // keeps threads off each other's cache lines
} Scratch;

// Takes one sample at a time.
typedef struct {
    Field links[MAX_LINKS];
    // What the adjoint needs of the forward pass: the fields in the windows, then at the screens.
    ComplexVec *saved, *own_saved;
    Vec *gradients;            // of all screens, each [strip][coefficient][part]
    Pair *values;              // the input's distinct ones
    size_t *source_offsets[2]; // gather those into lines
    bool at_source;            // one axis of each field still holds only those
    double *readings, *reading_gradients;
    Scratch *scratch; // one for each thread that shares the sample
} Worker;

typedef struct {
    Engine base;
    Context *context;
    int samples[2];
    bool separable;
    bool prefetches; // pays only once fields outgrow a core's own cache
    int sharers;     // threads that share one sample
    int first_adjoint_stage;
    FftPlan plans[2];
    int *sample_order[2], *pixel_order[2]; // each point's place in visit order
    size_t *offsets[2];                    // gather a strip of a field
    LinkFilter *filters;
    Schedule *schedules; // [route][stage][forward, backward]

    ComplexVec *screens;                     // each [strip][coefficient]; lanes are samples
    size_t *screen_starts, *gradient_starts; // each has its total last
    size_t *window_starts;                   // within `saved`: [strip][column]
    ptrdiff_t *saved_starts;                 // [stage][link], within `saved`: [strip][sample]
    size_t saved_size;

    int worker_count;
    Worker *workers;
    Arena tape_arena;
    ComplexVec *tape; // `saved` for each sample of a batch
    int tape_room, taped;
} CpuEngine;

// One sweep over the strips of a plane.
typedef struct {
    const CpuEngine *engine;
    Worker *worker;
    int route;
    int plane; // -1 is the input, then come the stages, and last the output
    int axis;
    bool backward;
    const void *job; // the sweep's own arguments
} Pass;

typedef void StripJob(const Pass *pass, int strip, Scratch *scratch);

// The axis along which lines run. Lanes are rows at the output, which usually lets more strips be
// skipped.
INLINE int plane_axis(const CpuEngine *engine, int plane) {
    const bool turned = engine->separable && (engine->base.circuit->stage_count - plane) % 2 == 1;
    return turned ? AXIS_ROWS : AXIS_COLUMNS;
}

INLINE Pass pass_at(const CpuEngine *engine, Worker *worker, int route, int plane, bool backward) {
    return (Pass){.engine = engine,
                  .worker = worker,
                  .route = route,
                  .plane = plane,
                  .axis = plane_axis(engine, plane),
                  .backward = backward};
}

INLINE int arriving_layer(const Pass *pass) {
    return pass->plane + pass->backward;
}

INLINE int departing_layer(const Pass *pass) {
    return pass->plane + !pass->backward;
}

INLINE size_t coefficients_a_strip(const CpuEngine *engine, int screen) {
    const Circuit *circuit = engine->base.circuit;
    const int axis = plane_axis(engine, circuit->screens[screen].stage);
    return (size_t)(engine->plans[axis].occupied / screen_grain(circuit, screen));
}

INLINE size_t point_offset(const Field *field, int axis, int point) {
    return (size_t)(field_point(field, axis, 0, point) - field->points) * sizeof(ComplexVec);
}

INLINE Span span_of(const void *start, size_t bytes) {
    return start ? (Span){start, (const char *)start + bytes} : (Span){};
}

// screen_strips.c
void KERNEL_NAME(set_screen)(Engine *base, int screen, const float *re, const float *im);
void KERNEL_NAME(collect)(Engine *base, int screen, int part, float *gradient);
// One worker's share of adding all their gradients into the first one's.
void KERNEL_NAME(add_up)(const CpuEngine *engine, int worker);

// links.c. A line is opened, ready to close, or else plain samples; see fft.h.
void KERNEL_NAME(run_pass)(const Pass *pass, StripJob *job, int lines);
// The middle of each arriving link, where there is one. It comes before their strips arrive.
void KERNEL_NAME(cross_links)(const Pass *pass);
void KERNEL_NAME(arrive)(const Pass *pass, int link, int strip, ComplexVec *line, Scratch *scratch);
// Only the samples from `first` to `end` are sure to be set.
void KERNEL_NAME(arrive_plain)(const Pass *pass, int link, int strip, int first, int end,
                               ComplexVec *line, Scratch *scratch);
void KERNEL_NAME(depart)(const Pass *pass, int link, int strip, ComplexVec *line, Scratch *scratch);
// The samples are dark outside `first` to `end`, and need not be set there.
void KERNEL_NAME(depart_plain)(const Pass *pass, int link, int strip, int first, int end,
                               ComplexVec *line, Scratch *scratch);

// input_plane.c
void KERNEL_NAME(enter)(const CpuEngine *engine, Worker *worker, const Shot *shot);
// stages.c
void KERNEL_NAME(run_stage)(Pass pass, bool saves, bool departs);
// output_plane.c
void KERNEL_NAME(detect)(Pass pass);
void KERNEL_NAME(read_window)(const Pass *pass, int window, float complex *field);
void KERNEL_NAME(write_window)(const Pass *pass, int window, const float complex *field);
// With no gradients on the readings, from what has been written to the windows.
void KERNEL_NAME(seed_windows)(Pass pass, const double *reading_gradients);
// whole_fields.c. Both take the conjugate on the way backward.
void KERNEL_NAME(deliver)(Pass pass, const int size[2], float complex *field);
void KERNEL_NAME(seed_field)(Pass pass, const float complex *gradient);
// batch.c
[[nodiscard]] bool KERNEL_NAME(run_batch)(Engine *base, const Batch *batch);

#endif
