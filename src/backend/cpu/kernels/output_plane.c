// Reading the windows of the output plane, and starting the adjoint from them.
#include "backend/cpu/kernels/engine_state.h"
#include "backend/cpu/kernels/row_major.h"

static bool window_touches(const Window *window, int strip) {
    return window->start[0] < (strip + 1) * LANES &&
           window->start[0] + window->size[0] > strip * LANES;
}

// One in the lanes of this strip that lie in the window, and zero elsewhere.
static Vec window_lanes(const Window *window, int strip) {
    const IntVec row = lane_numbers() + (strip * LANES - window->start[0]);
    return choose((row >= 0) & (row < window->size[0]), splat(1), splat(0));
}

// A window's points in one strip, from its first column on.
static ComplexVec *window_points(const Pass *pass, int index, int strip) {
    const Window *window = &pass->engine->base.circuit->windows[index];
    return pass->worker->saved + pass->engine->window_starts[index] +
           (size_t)(strip - window->start[0] / LANES) * window->size[1];
}

// The columns that hold all the windows of a strip; none if `first` is not below `end`.
static void find_columns(const Circuit *circuit, int strip, int *first, int *end) {
    *first = circuit->outputs[1];
    *end = 0;
    for (const Window *window = circuit->windows; window < circuit->windows + circuit->window_count;
         window++)
        if (window_touches(window, strip)) {
            *first = MIN(*first, window->start[1]);
            *end = MAX(*end, window->start[1] + window->size[1]);
        }
}

static void detect_strip(const Pass *pass, int strip, Scratch *scratch) {
    const Circuit *circuit = pass->engine->base.circuit;
    const LinkSet links = *(const LinkSet *)pass->job;
    int first, end;
    find_columns(circuit, strip, &first, &end);
    bool adds = false;
    for (int link = 0; first < end && link < circuit->width; link++) {
        if (!link_in(links, link))
            continue;
        KERNEL_NAME(arrive_plain)(pass, link, strip, first, end, scratch->lines[0], scratch);
        for (int w = 0; w < circuit->window_count; w++) {
            const Window *window = &circuit->windows[w];
            if (!window_touches(window, strip))
                continue;
            const ComplexVec *arrived = scratch->lines[0] + window->start[1];
            ComplexVec *points = window_points(pass, w, strip);
            for (int i = 0; i < window->size[1]; i++)
                points[i] = adds ? complex_add(points[i], arrived[i]) : arrived[i];
        }
        adds = true;
    }
}

static double window_power(const Pass *pass, int index) {
    const Window *window = &pass->engine->base.circuit->windows[index];
    double power = 0;
    for (int strip = window->start[0] / LANES; window_touches(window, strip); strip++) {
        const ComplexVec *points = window_points(pass, index, strip);
        Vec sum = {};
        for (int i = 0; i < window->size[1]; i++)
            sum += points[i].re * points[i].re + points[i].im * points[i].im;
        sum = choose(window_lanes(window, strip) > 0, sum, splat(0));
        for (int lane = 0; lane < LANES; lane++)
            power += sum[lane];
    }
    return power;
}

void KERNEL_NAME(detect)(Pass pass) {
    const Circuit *circuit = pass.engine->base.circuit;
    const LinkSet links = circuit_links(circuit, pass.route, circuit->stage_count);
    KERNEL_NAME(cross_links)(&pass);
    pass.job = &links;
    KERNEL_NAME(run_pass)(&pass, detect_strip, circuit->outputs[AXIS_ROWS]);
    pass.worker->at_source = false;
    for (int w = 0; w < circuit->window_count; w++)
        pass.worker->readings[w] = window_power(&pass, w) / square(circuit->oversampling);
}

void KERNEL_NAME(read_window)(const Pass *pass, int index, float complex *field) {
    const Window *window = &pass->engine->base.circuit->windows[index];
    for (int strip = window->start[0] / LANES; window_touches(window, strip); strip++)
        for (int i = 0; i < window->size[1]; i += LANES / 2)
            copy_out(window_points(pass, index, strip) + i, strip, window->start[1] + i, window,
                     field);
}

void KERNEL_NAME(write_window)(const Pass *pass, int index, const float complex *field) {
    const Window *window = &pass->engine->base.circuit->windows[index];
    for (int row = window->start[0]; row < window->start[0] + window->size[0]; row++) {
        ComplexVec *points = window_points(pass, index, row / LANES);
        for (int i = 0; i < window->size[1]; i++, field++) {
            points[i].re[row % LANES] = crealf(*field);
            points[i].im[row % LANES] = cimagf(*field);
        }
    }
}

typedef struct {
    LinkSet links;
    const double *gradients; // on the readings; null if the windows hold their own gradients
} Seed;

static void seed_strip(const Pass *pass, int strip, Scratch *scratch) {
    const Circuit *circuit = pass->engine->base.circuit;
    const Seed *seed = pass->job;
    ComplexVec *line = scratch->lines[0];
    int first, end;
    find_columns(circuit, strip, &first, &end);
    for (int link = 0; link < circuit->width; link++) {
        if (!link_in(seed->links, link))
            continue;
        clear_points(line, first, end);
        for (int w = 0; w < circuit->window_count; w++) {
            const Window *window = &circuit->windows[w];
            if (!window_touches(window, strip))
                continue;
            const double gain =
                seed->gradients ? 2 * seed->gradients[w] / square(circuit->oversampling) : 1;
            const Vec weight = window_lanes(window, strip) * (float)gain;
            const ComplexVec *points = window_points(pass, w, strip);
            for (int i = 0; i < window->size[1]; i++) {
                line[window->start[1] + i].re += weight * points[i].re;
                line[window->start[1] + i].im -= weight * points[i].im;
            }
        }
        KERNEL_NAME(depart_plain)(pass, link, strip, first, end, line, scratch);
    }
}

void KERNEL_NAME(seed_windows)(Pass pass, const double *reading_gradients) {
    const Circuit *circuit = pass.engine->base.circuit;
    const Seed seed = {.links = circuit_links(circuit, pass.route, circuit->stage_count),
                       .gradients = reading_gradients};
    pass.job = &seed;
    KERNEL_NAME(run_pass)(&pass, seed_strip, circuit->outputs[AXIS_ROWS]);
}
