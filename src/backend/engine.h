// The seam between a diffractive model and the hardware that simulates it. The model describes
// its path once, then walks tiles of samples through it a stage at a time. Fields stay in the
// engine.
//
//   enter, forward (each plane), detect;   then, to train:   reflect, backward (each plane)
#ifndef ONN_BACKEND_ENGINE_H
#define ONN_BACKEND_ENGINE_H

#include "optics/kernel.h"

enum { MAX_ARMS = 16 };

typedef struct {
    int start[2], size[2];
} Window;

// Gap i lies before mask plane i, and the last gap lies before the windows.
typedef struct {
    int pixels[2];
    int oversampling; // samples a pixel along each axis
    int gap_count;
    const Kernel *const *gaps; // all separable, or none; equal gaps may share a pointer
    int mask_count;
    const int *mask_planes;
    int arm_count; // fields in flight at once
    int window_count;
    const Window *windows; // in samples
    bool trains;
    bool of_coefficients; // gradients are taken on the complex coefficients, not only their phases
    int samples_at_once;  // how many independent samples the caller has to share among threads
} Path;

// The field in arm `from` passes through `mask` and into arm `to`.
typedef struct {
    int from, mask, to;
} Branch;

// Branches with the same `from` split a field, and those with the same `to` are summed.
// Either kind must be adjacent in the list.
typedef struct {
    int plane;
    int branch_count;
    Branch branches[MAX_ARMS];
} Stage;

// The field in the input plane: sample (r, c) is values[index[0][r]][index[1][c]], or dark where
// an index is negative. An enlarged image so costs only its own columns.
typedef struct {
    int size[2]; // of `values`; no larger than the grid
    const float complex *values;
    const int *index[2];
} Source;

static inline size_t window_area(const Window *window) {
    return (size_t)window->size[0] * (size_t)window->size[1];
}

typedef struct Engine Engine;

// Each worker holds a tile of samples, which take one route; different workers may be called from
// different threads.
typedef struct {
    // Coefficients are [pixel rows][pixel columns]. Different masks may be set concurrently.
    void (*set_mask)(Engine *engine, int mask, const float *re, const float *im);
    // Starts a tile of `count` samples in arm 0.
    void (*enter)(Engine *engine, int worker, const Source *sources, int count);
    void (*forward)(Engine *engine, int worker, const Stage *stage);
    // The sum of |field|^2 in each window, from arm 0: [sample][window].
    void (*detect)(Engine *engine, int worker, double *powers);
    // After `detect`: the field in one window, [sample][row][column].
    void (*read_window)(Engine *engine, int worker, int window, float complex *fields);
    // Instead of `detect`, where the one window is the whole grid: its field,
    // [sample][row][column].
    void (*deliver)(Engine *engine, int worker, float complex *fields);
    // After `detect`: starts the adjoint pass from d loss / d powers.
    void (*reflect)(Engine *engine, int worker, const double *slopes);
    void (*backward)(Engine *engine, int worker, const Stage *stage);
    // Once all workers have finished their `backward` calls, each takes a share in adding up their
    // gradients. Needed where there are several.
    void (*add_up)(Engine *engine, int worker);
    // A mask's gradient, summed over all `backward` calls since it was last collected. Part 0 is
    // d loss / d phase; or, `of_coefficients`, parts 0 and 1 are d loss / d re and d loss / d im.
    void (*collect)(Engine *engine, int mask, int part, float *gradient);
    // The calls above cannot fail on a CPU. Elsewhere, this tells whether any has. May be nullptr.
    bool (*check)(Engine *engine);
} EngineOps;

struct Engine {
    const EngineOps *ops;
    int workers;
    int tile; // the most samples that a worker holds
};

static inline bool engine_check(Engine *engine) {
    return !engine->ops->check || engine->ops->check(engine);
}

// On the context's device. The path must outlive the engine.
[[nodiscard]] Engine *engine_create(Arena *arena, const Path *path);
// An upper estimate that needs only the path's counts, so that it can precede building kernels.
double engine_bytes(const Context *context, const Path *path, bool separable);

#endif
