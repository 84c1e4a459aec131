#include "backend/reference/engine.h"

#include "base/numeric.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

typedef double complex Complex;

// Between calls, each arm holds the field that arrives at the next plane.
typedef struct {
    Engine base;
    const Path *path;
    int rows, columns;
    size_t samples, pixels;
    Complex *arms, *leaving, *masks, *arrived, *matrix, *product;
    double *gradients; // [mask][pixel][part]
} ReferenceEngine;

static const Complex ONE = 1, ZERO = 0;

static const Complex *toeplitz(ReferenceEngine *engine, const Complex *taps, int reach, int size,
                               bool adjoint) {
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++) {
            const Complex tap = abs(i - j) < reach ? taps[abs(i - j)] : 0;
            engine->matrix[(size_t)i * size + j] = adjoint ? conj(tap) : tap;
        }
    return engine->matrix;
}

static void multiply(int rows, int columns, int inner, const Complex *a, const Complex *b,
                     Complex *product) {
    cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, columns, inner, &ONE, a, inner, b,
                columns, &ZERO, product, columns);
}

static void propagate(ReferenceEngine *engine, int gap, bool adjoint, const Complex *in,
                      Complex *out) {
    const Kernel *kernel = engine->path->gaps[gap];
    const int rows = engine->rows, columns = engine->columns, *reach = kernel->reach;
    if (!kernel->plane) {
        multiply(rows, columns, rows, toeplitz(engine, kernel->line[0], reach[0], rows, adjoint),
                 in, engine->product);
        multiply(rows, columns, columns, engine->product,
                 toeplitz(engine, kernel->line[1], reach[1], columns, adjoint), out);
        return;
    }
    memset(out, 0, engine->samples * sizeof *out);
    for (int offset = 0; offset < reach[0]; offset++) {
        const Complex *taps = kernel->plane + (size_t)offset * reach[1];
        multiply(rows, columns, columns, in, toeplitz(engine, taps, reach[1], columns, adjoint),
                 engine->product);
        const size_t shift = (size_t)offset * columns;
        for (size_t i = shift; i < engine->samples; i++) {
            out[i] += engine->product[i - shift];
            if (offset > 0)
                out[i - shift] += engine->product[i];
        }
    }
}

static void set_mask(Engine *base, int mask, const float *re, const float *im) {
    ReferenceEngine *engine = (ReferenceEngine *)base;
    for (size_t i = 0; i < engine->pixels; i++)
        engine->masks[mask * engine->pixels + i] = complex_of(re[i], im[i]);
}

static void enter(Engine *base, int, const Source *source, int) {
    ReferenceEngine *engine = (ReferenceEngine *)base;
    for (size_t i = 0; i < engine->samples; i++) {
        const int row = source->index[0][i / engine->columns];
        const int column = source->index[1][i % engine->columns];
        engine->leaving[i] =
            row < 0 || column < 0 ? 0 : source->values[(size_t)row * source->size[1] + column];
    }
    propagate(engine, 0, false, engine->leaving, engine->arms);
}

static size_t pixel_of(const ReferenceEngine *engine, int mask, size_t sample) {
    const Path *path = engine->path;
    return mask * engine->pixels + sample / engine->columns / path->oversampling * path->pixels[1] +
           sample % engine->columns / path->oversampling;
}

static void cross_stage(ReferenceEngine *engine, const Stage *stage, bool adjoint) {
    const size_t samples = engine->samples;
    bool lit[MAX_ARMS] = {};
    memset(engine->leaving, 0, engine->path->arm_count * samples * sizeof(Complex));
    for (int b = 0; b < stage->branch_count; b++) {
        const Branch branch = stage->branches[b];
        const int from = adjoint ? branch.to : branch.from, to = adjoint ? branch.from : branch.to;
        Complex *arrived = engine->arrived + branch.mask * samples;
        lit[to] = true;
        for (size_t i = 0; i < samples; i++) {
            const size_t pixel = pixel_of(engine, branch.mask, i);
            const Complex arriving = engine->arms[from * samples + i];
            const Complex coefficient = engine->masks[pixel];
            if (!adjoint) {
                arrived[i] = arriving;
            } else if (engine->path->of_coefficients) {
                engine->gradients[2 * pixel] += creal(conj(arriving) * arrived[i]);
                engine->gradients[2 * pixel + 1] += creal(conj(arriving) * I * arrived[i]);
            } else {
                engine->gradients[2 * pixel] +=
                    creal(conj(arriving) * I * coefficient * arrived[i]);
            }
            engine->leaving[to * samples + i] +=
                arriving * (adjoint ? conj(coefficient) : coefficient);
        }
    }
    for (int arm = 0; arm < engine->path->arm_count; arm++)
        if (lit[arm])
            propagate(engine, stage->plane + !adjoint, adjoint, engine->leaving + arm * samples,
                      engine->arms + arm * samples);
}

static void forward(Engine *base, int, const Stage *stage) {
    cross_stage((ReferenceEngine *)base, stage, false);
}

static void backward(Engine *base, int, const Stage *stage) {
    cross_stage((ReferenceEngine *)base, stage, true);
}

static size_t window_sample(const ReferenceEngine *engine, const Window *window, size_t i) {
    return (window->start[0] + i / window->size[1]) * engine->columns + window->start[1] +
           i % window->size[1];
}

static void detect(Engine *base, int, double *powers) {
    const ReferenceEngine *engine = (ReferenceEngine *)base;
    for (int w = 0; w < engine->path->window_count; w++) {
        const Window *window = &engine->path->windows[w];
        powers[w] = 0;
        for (size_t i = 0; i < window_area(window); i++)
            powers[w] += square(cabs(engine->arms[window_sample(engine, window, i)]));
    }
}

static void read_window(Engine *base, int, int index, float complex *field) {
    const ReferenceEngine *engine = (ReferenceEngine *)base;
    const Window *window = &engine->path->windows[index];
    for (size_t i = 0; i < window_area(window); i++)
        field[i] = (float complex)engine->arms[window_sample(engine, window, i)];
}

static void deliver(Engine *base, int worker, float complex *field) {
    read_window(base, worker, 0, field);
}

static void reflect(Engine *base, int, const double *slopes) {
    ReferenceEngine *engine = (ReferenceEngine *)base;
    memset(engine->leaving, 0, engine->samples * sizeof(Complex));
    for (int w = 0; w < engine->path->window_count; w++) {
        const Window *window = &engine->path->windows[w];
        for (size_t i = 0; i < window_area(window); i++) {
            const size_t sample = window_sample(engine, window, i);
            engine->leaving[sample] += 2 * slopes[w] * engine->arms[sample];
        }
    }
    propagate(engine, engine->path->gap_count - 1, true, engine->leaving, engine->arms);
}

static void collect(Engine *base, int mask, int part, float *gradient) {
    ReferenceEngine *engine = (ReferenceEngine *)base;
    double *sums = engine->gradients + 2 * engine->pixels * mask + part;
    for (size_t i = 0; i < engine->pixels; i++) {
        gradient[i] = (float)sums[2 * i];
        sums[2 * i] = 0;
    }
}

static const EngineOps OPS = {set_mask, enter,    forward, detect,  read_window, deliver,
                              reflect,  backward, nullptr, collect, nullptr};

double reference_engine_bytes(const Path *path) {
    const double rows = path->pixels[0] * path->oversampling;
    const double columns = path->pixels[1] * path->oversampling;
    const double fields = 2.0 * path->arm_count + 3.0 * path->mask_count + path->gap_count + 1;
    return sizeof(Complex) * (fields * rows * columns + square(MAX(rows, columns)));
}

Engine *reference_engine_create(Arena *arena, const Path *path) {
    ReferenceEngine *engine = NEW(arena, ReferenceEngine, 1);
    TRY(engine);
    const int rows = path->pixels[0] * path->oversampling;
    const int columns = path->pixels[1] * path->oversampling;
    const size_t samples = (size_t)rows * columns, longest = MAX(rows, columns);
    const size_t pixels = (size_t)path->pixels[0] * path->pixels[1];
    *engine = (ReferenceEngine){{&OPS, 1, 1}, path, rows, columns, samples, .pixels = pixels};
    TRY(engine->arms = NEW(arena, Complex, samples * path->arm_count));
    TRY(engine->leaving = NEW(arena, Complex, samples * path->arm_count));
    TRY(engine->masks = NEW(arena, Complex, pixels * path->mask_count));
    TRY(engine->arrived = NEW(arena, Complex, samples * path->mask_count));
    TRY(engine->gradients = NEW(arena, double, 2 * pixels * path->mask_count));
    TRY(engine->matrix = NEW(arena, Complex, longest * longest));
    TRY(engine->product = NEW(arena, Complex, samples));
    return &engine->base;
}
