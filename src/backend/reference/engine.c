#include "backend/reference/engine.h"

#include "base/numeric.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

typedef double complex Complex;

typedef struct {
    Engine base;
    Kernel *kernels;
    size_t room;       // values in each field
    Complex *arrived;  // [layer][link]: the field at a link's end
    Complex *leaving;  // [link]: at its start; or the adjoint at its end
    Complex *returned; // [link]: the adjoint at its start
    Complex *output, *matrix, *product;
    Complex *screens;  // [screen][coefficient]
    double *gradients; // [screen][coefficient][part]
    double *readings, *reading_gradients;
} ReferenceEngine;

static Complex *field_in(const ReferenceEngine *engine, Complex *fields, int layer, int link) {
    return fields + ((size_t)layer * engine->base.circuit->width + link) * engine->room;
}

static void clear_fields(const ReferenceEngine *engine, Complex *fields, int count) {
    memset(fields, 0, count * engine->room * sizeof *fields);
}

// product = a b, or a b^T
static void multiply(int rows, int columns, int inner, const Complex *a, const Complex *b,
                     bool transposed, Complex *product) {
    cblas_zgemm(CblasRowMajor, CblasNoTrans, transposed ? CblasTrans : CblasNoTrans, rows, columns,
                inner, &(Complex){1}, a, inner, b, transposed ? inner : columns, &(Complex){},
                product, columns);
}

static void cross_separable(ReferenceEngine *engine, const Kernel *kernel, bool adjoint,
                            const Complex *in, Complex *out) {
    const int *from = adjoint ? kernel->shape.outputs : kernel->shape.inputs;
    const int *to = adjoint ? kernel->shape.inputs : kernel->shape.outputs;
    for (int axis = 0; axis < 2; axis++) {
        for (int j = 0; j < to[axis]; j++)
            for (int i = 0; i < from[axis]; i++)
                engine->matrix[(size_t)j * from[axis] + i] =
                    adjoint ? conj(kernel_entry(kernel, axis, i, j))
                            : kernel_entry(kernel, axis, j, i);
        if (axis == 0)
            multiply(to[0], from[1], from[0], engine->matrix, in, false, engine->product);
        else
            multiply(to[0], to[1], from[1], engine->product, engine->matrix, true, out);
    }
}

static void cross_plane(ReferenceEngine *engine, const Kernel *kernel, bool adjoint,
                        const Complex *in, Complex *out) {
    const int rows = kernel->shape.inputs[0], columns = kernel->shape.inputs[1];
    clear_fields(engine, out, 1);
    for (int offset = 0; offset < kernel->shape.reach[0]; offset++) {
        for (int i = 0; i < columns; i++)
            for (int j = 0; j < columns; j++) {
                const Complex tap = kernel_tap(kernel, offset, abs(i - j));
                engine->matrix[(size_t)i * columns + j] = adjoint ? conj(tap) : tap;
            }
        multiply(rows, columns, columns, in, engine->matrix, false, engine->product);
        const size_t shift = (size_t)offset * columns;
        for (size_t i = shift; i < (size_t)rows * columns; i++) {
            out[i] += engine->product[i - shift];
            if (offset > 0)
                out[i - shift] += engine->product[i];
        }
    }
}

static void cross(ReferenceEngine *engine, int layer, int link, bool adjoint, const Complex *in,
                  Complex *out) {
    const Kernel *kernel = &engine->kernels[circuit_kernel(engine->base.circuit, layer, link)];
    (kernel->plane ? cross_plane : cross_separable)(engine, kernel, adjoint, in, out);
}

static bool set_kernel(Engine *base, int index, const Kernel *kernel) {
    const Kernel *own = &((ReferenceEngine *)base)->kernels[index];
    const KernelShape *shape = &own->shape;
    if (own->plane)
        memcpy(own->plane, kernel->plane, sizeof(Complex) * shape->reach[0] * shape->reach[1]);
    for (int axis = 0; !own->plane && axis < 2; axis++)
        for (int j = 0; j < shape->outputs[axis]; j++)
            for (int i = 0; i < shape->inputs[axis]; i++)
                own->axes[axis].matrix[(size_t)j * shape->inputs[axis] + i] =
                    kernel_entry(kernel, axis, j, i);
    return true;
}

static void set_screen(Engine *base, int screen, const float *re, const float *im) {
    Complex *coefficients =
        ((ReferenceEngine *)base)->screens + screen * circuit_area(base->circuit);
    for (size_t i = 0; i < screen_area(base->circuit, screen); i++)
        coefficients[i] = complex_of(re[i], im[i]);
}

static size_t coefficient_at(const Circuit *circuit, int screen, size_t sample) {
    const size_t columns = (size_t)circuit_samples(circuit, 1);
    const size_t grain = (size_t)screen_grain(circuit, screen);
    return screen * circuit_area(circuit) + sample / columns / grain * (columns / grain) +
           sample % columns / grain;
}

static void show(const Circuit *circuit, const Shot *shot, Complex *field) {
    const int *size = circuit_inputs(circuit, shot->route);
    for (int i = 0; i < size[0] * size[1]; i++) {
        int at[2] = {i / size[1], i % size[1]};
        for (int axis = 0; axis < 2; axis++)
            at[axis] = input_at_sample(shot->set, axis, circuit->pixels[axis],
                                       circuit->oversampling, shot->shift[axis], at[axis]);
        const Pair value = at[0] < 0 || at[1] < 0
                               ? pair_of(0, 0)
                               : input_value(shot->set, shot->index, at[0], at[1]);
        field[i] = complex_of(value.re, value.im);
    }
}

static void forward(ReferenceEngine *engine, const Shot *shot) {
    const Circuit *circuit = engine->base.circuit;
    for (int link = 0; link < circuit->width; link++)
        show(circuit, shot, field_in(engine, engine->leaving, 0, link));
    for (int layer = 0;; layer++) {
        for (int link = 0; link < circuit->width; link++)
            if (link_in(circuit_links(circuit, shot->route, layer), link))
                cross(engine, layer, link, false, field_in(engine, engine->leaving, 0, link),
                      field_in(engine, engine->arrived, layer, link));
        if (layer == circuit->stage_count)
            break;
        const Stage *stage = circuit_stage(circuit, shot->route, layer);
        clear_fields(engine, engine->leaving, circuit->width);
        for (const Branch *b = stage->branches; b < stage->branches + stage->branch_count; b++)
            for (size_t i = 0; i < circuit_area(circuit); i++)
                field_in(engine, engine->leaving, 0, b->to)[i] +=
                    field_in(engine, engine->arrived, layer, b->from)[i] *
                    engine->screens[coefficient_at(circuit, b->screen, i)];
    }
    clear_fields(engine, engine->output, 1);
    for (int link = 0; link < circuit->width; link++)
        if (link_in(circuit_links(circuit, shot->route, circuit->stage_count), link))
            for (size_t i = 0; i < circuit_output_area(circuit); i++)
                engine->output[i] +=
                    field_in(engine, engine->arrived, circuit->stage_count, link)[i];
}

static void branch_adjoint(ReferenceEngine *engine, int stage, const Branch *branch) {
    const Circuit *circuit = engine->base.circuit;
    const GradientKind kind = circuit->screens[branch->screen].gradient;
    for (size_t i = 0; i < circuit_area(circuit); i++) {
        const size_t at = coefficient_at(circuit, branch->screen, i);
        const Complex adjoint = field_in(engine, engine->returned, 0, branch->to)[i];
        const Complex gradient =
            adjoint * conj(field_in(engine, engine->arrived, stage, branch->from)[i]);
        engine->gradients[2 * at] += kind == GRADIENT_OF_PHASE
                                         ? cimag(gradient * conj(engine->screens[at]))
                                         : creal(gradient);
        engine->gradients[2 * at + 1] += cimag(gradient);
        field_in(engine, engine->leaving, 0, branch->from)[i] +=
            adjoint * conj(engine->screens[at]);
    }
}

// From the adjoint in `output`.
static void backward(ReferenceEngine *engine, int route, float complex *input_gradient) {
    const Circuit *circuit = engine->base.circuit;
    for (int link = 0; link < circuit->width; link++)
        memcpy(field_in(engine, engine->leaving, 0, link), engine->output,
               engine->room * sizeof(Complex));
    for (int layer = circuit->stage_count;; layer--) {
        clear_fields(engine, engine->returned, circuit->width);
        for (int link = 0; link < circuit->width; link++)
            if (link_in(circuit_links(circuit, route, layer), link))
                cross(engine, layer, link, true, field_in(engine, engine->leaving, 0, link),
                      field_in(engine, engine->returned, 0, link));
        if (layer == 0)
            break;
        const Stage *stage = circuit_stage(circuit, route, layer - 1);
        clear_fields(engine, engine->leaving, circuit->width);
        for (int b = 0; b < stage->branch_count; b++)
            branch_adjoint(engine, layer - 1, &stage->branches[b]);
    }
    const int *size = circuit_inputs(circuit, route);
    for (int i = 0; input_gradient && i < size[0] * size[1]; i++) {
        Complex sum = 0;
        for (int link = 0; link < circuit->width; link++)
            sum += field_in(engine, engine->returned, 0, link)[i];
        input_gradient[i] = (float complex)sum;
    }
}

static size_t window_sample(const Circuit *circuit, const Window *window, size_t i) {
    return (window->start[0] + i / window->size[1]) * circuit->outputs[1] + window->start[1] +
           i % window->size[1];
}

static void read_output(ReferenceEngine *engine, const Batch *batch, size_t shot) {
    const Circuit *circuit = engine->base.circuit;
    const size_t area = circuit_output_area(circuit);
    for (size_t i = 0; batch->fields && i < area; i++)
        batch->fields[shot * area + i] = (float complex)engine->output[i];
    for (int w = 0; w < circuit->window_count; w++) {
        const Window *window = &circuit->windows[w];
        engine->readings[w] = 0;
        for (size_t i = 0; i < window_area(window); i++) {
            const Complex value = engine->output[window_sample(circuit, window, i)];
            engine->readings[w] += square(cabs(value) / circuit->oversampling);
            if (batch->window_fields && batch->window_fields[w])
                batch->window_fields[w][batch->shots[shot].index * window_area(window) + i] =
                    (float complex)value;
        }
        if (batch->readings)
            batch->readings[shot * circuit->window_count + w] = engine->readings[w];
    }
}

static void seed_adjoint(ReferenceEngine *engine, const Batch *batch, size_t shot) {
    const Circuit *circuit = engine->base.circuit;
    const size_t area = circuit_output_area(circuit);
    if (batch->field_gradients) {
        for (size_t i = 0; i < area; i++)
            engine->output[i] = batch->field_gradients[shot * area + i];
        return;
    }
    const double *gradients = engine->reading_gradients;
    if (batch->judge)
        batch->judge(batch->judge_user, (int)shot, engine->readings, engine->reading_gradients);
    else if (batch->reading_gradients)
        gradients = batch->reading_gradients + shot * circuit->window_count;
    clear_fields(engine, engine->product, 1);
    for (int w = 0; w < circuit->window_count; w++)
        for (size_t i = 0; i < window_area(&circuit->windows[w]); i++) {
            const size_t sample = window_sample(circuit, &circuit->windows[w], i);
            const size_t first = batch->shots[shot].index * window_area(&circuit->windows[w]);
            engine->product[sample] +=
                batch->window_gradients
                    ? batch->window_gradients[w][first + i]
                    : 2 * gradients[w] / square(circuit->oversampling) * engine->output[sample];
        }
    memcpy(engine->output, engine->product, area * sizeof(Complex));
}

static bool run(Engine *base, const Batch *batch) {
    ReferenceEngine *engine = (ReferenceEngine *)base;
    for (size_t i = 0; i < (size_t)batch->count; i++) {
        const Shot *shot = &batch->shots[i];
        const int *size = circuit_inputs(base->circuit, shot->route);
        forward(engine, shot);
        read_output(engine, batch, i);
        if (!batch_has_adjoint(batch))
            continue;
        seed_adjoint(engine, batch, i);
        backward(engine, shot->route,
                 batch->input_gradients ? batch->input_gradients + i * size[0] * size[1] : nullptr);
    }
    return true;
}

static void collect(Engine *base, int screen, int part, float *gradient) {
    double *sums =
        ((ReferenceEngine *)base)->gradients + 2 * circuit_area(base->circuit) * screen + part;
    for (size_t i = 0; i < screen_area(base->circuit, screen); i++) {
        gradient[i] = (float)sums[2 * i];
        sums[2 * i] = 0;
    }
}

static size_t longest(const Circuit *circuit, int axis) {
    return (size_t)MAX(circuit_samples(circuit, axis), circuit->outputs[axis]);
}

double reference_engine_bytes(const Circuit *circuit) {
    const double rows = (double)longest(circuit, 0), columns = (double)longest(circuit, 1);
    const double fields = (circuit->stage_count + 3.0) * circuit->width + 2 * circuit->screen_count;
    return sizeof(Complex) * ((fields + 2) * rows * columns +
                              (circuit->kernel_count + 1) * (square(rows) + square(columns)));
}

Engine *reference_engine_create(Arena *arena, const Circuit *circuit) {
    static const EngineOps OPS = {
        .set_kernel = set_kernel, .set_screen = set_screen, .run = run, .collect = collect};
    ReferenceEngine *engine = NEW(arena, ReferenceEngine, 1);
    TRY(engine);
    engine->base = (Engine){.ops = &OPS, .circuit = circuit, .concurrency = 1};
    const size_t room = engine->room = longest(circuit, 0) * longest(circuit, 1);
    const size_t side = MAX(longest(circuit, 0), longest(circuit, 1)),
                 layer = room * circuit->width;
    const size_t coefficients = circuit_area(circuit) * circuit->screen_count;
    TRY(engine->arrived = NEW(arena, Complex, layer * (circuit->stage_count + 1)));
    TRY(engine->leaving = NEW(arena, Complex, layer));
    TRY(engine->returned = NEW(arena, Complex, layer));
    TRY(engine->output = NEW(arena, Complex, room));
    TRY(engine->product = NEW(arena, Complex, room));
    TRY(engine->matrix = NEW(arena, Complex, side * side));
    TRY(engine->screens = NEW(arena, Complex, coefficients));
    TRY(engine->gradients = NEW(arena, double, 2 * coefficients));
    TRY(engine->readings = NEW(arena, double, circuit->window_count));
    TRY(engine->reading_gradients = NEW(arena, double, circuit->window_count));
    TRY(engine->kernels = NEW(arena, Kernel, circuit->kernel_count));
    for (int i = 0; i < circuit->kernel_count; i++) {
        KernelShape shape = circuit->kernels[i];
        shape.form = shape.form == KERNEL_PLANE ? KERNEL_PLANE : KERNEL_MATRIX;
        TRY(kernel_allocate(arena, &shape, &engine->kernels[i]));
    }
    return &engine->base;
}
