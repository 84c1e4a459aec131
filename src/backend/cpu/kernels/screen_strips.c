// Conversions between row-major screens and the engine's strips, a square of pixels at a time.
#include "backend/cpu/kernels/engine_state.h"

typedef struct {
    int axis, grain;
    int along; // pixels along the strip
    int rows, columns;
    size_t corner, width; // in the row-major screen
    int sample_strips;    // that cover the square's lanes
    size_t first_entry, strip_size;
    const int *order; // of its pixels within a strip
} Square;

// Here a pixel is whatever has one coefficient: a sample, if the screen has them so.
INLINE int coefficients_along(const CpuEngine *engine, int screen, int axis) {
    return engine->samples[axis] / screen_grain(engine->base.circuit, screen);
}

INLINE Square square_at(const CpuEngine *engine, int screen, int axis, int strip, int first) {
    const int grain = screen_grain(engine->base.circuit, screen);
    const int along = MIN(LANES, coefficients_along(engine, screen, axis) - first);
    const int across = MIN(LANES, coefficients_along(engine, screen, !axis) - strip * LANES);
    const size_t width = (size_t)coefficients_along(engine, screen, 1);
    const size_t size = coefficients_a_strip(engine, screen), line = (size_t)strip * LANES;
    const bool down = axis == AXIS_ROWS;
    return (Square){.axis = axis,
                    .grain = grain,
                    .along = along,
                    .rows = down ? along : across,
                    .columns = down ? across : along,
                    .corner = down ? first * width + line : line * width + first,
                    .width = width,
                    .sample_strips = strip_count(across * grain),
                    .first_entry = size * strip * grain,
                    .strip_size = size,
                    .order =
                        (grain > 1 ? engine->pixel_order : engine->sample_order)[axis] + first};
}

// Where pixel `i` along the square lies, in the `k`th of its sample strips.
INLINE size_t square_entry(const Square *square, int k, int i) {
    return square->first_entry + k * square->strip_size + square->order[i];
}

// The lane of the square that each lane of its `k`th sample strip lies in.
INLINE IntVec pixel_lanes(const Square *square, int k) {
    const Vec samples = __builtin_convertvector(lane_numbers() + k * LANES, Vec);
    return __builtin_convertvector(samples / (float)square->grain, IntVec);
}

// Visit order scatters a square over its strip, which the processor cannot foresee. So each square
// asks for its share of the next strip.
INLINE void prefetch_next_strip(const Square *square, int first, const Vec *entries,
                                int vectors_an_entry) {
    const Vec *share = entries + vectors_an_entry * (square->first_entry +
                                                     square->grain * (square->strip_size + first));
    for (int i = 0; i < vectors_an_entry * square->grain * LANES; i++)
        __builtin_prefetch(share + i, 1, 2);
}

INLINE void set_square(const Square *square, const float *values, Vec *screen_part) {
    Vec rows[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) {
        rows[i] = i < square->rows
                      ? load_part(values + square->corner + i * square->width, square->columns)
                      : splat(0);
    }
    if (square->axis == AXIS_COLUMNS)
        transpose(rows);
    for (int k = 0; k < square->sample_strips; k++) {
        const IntVec pixels = pixel_lanes(square, k);
        for (int i = 0; i < square->along; i++)
            screen_part[2 * square_entry(square, k, i)] =
                square->grain == 1 ? rows[i] : permute(rows[i], pixels);
    }
}

void KERNEL_NAME(set_screen)(Engine *base, int screen, const float *re, const float *im) {
    const CpuEngine *engine = (CpuEngine *)base;
    const int axis = plane_axis(engine, base->circuit->screens[screen].stage);
    Vec *entries = (Vec *)(engine->screens + engine->screen_starts[screen]);
    for (int strip = 0; strip < strip_count(coefficients_along(engine, screen, !axis)); strip++)
        for (int first = 0; first < coefficients_along(engine, screen, axis); first += LANES) {
            const Square square = square_at(engine, screen, axis, strip, first);
            prefetch_next_strip(&square, first, entries, 2);
            for (int part = 0; part < 2; part++)
                set_square(&square, part ? im : re, entries + part);
        }
}

void KERNEL_NAME(add_up)(const CpuEngine *engine, int worker) {
    const size_t count = engine->gradient_starts[engine->base.circuit->screen_count];
    const size_t end = share_start(count, worker + 1, engine->worker_count);
    Vec *sums = engine->workers->gradients;
    for (int other = 1; other < engine->worker_count; other++) {
        Vec *own = engine->workers[other].gradients;
        for (size_t i = share_start(count, worker, engine->worker_count); i < end; i++) {
            sums[i] += own[i];
            own[i] = splat(0);
        }
    }
}

// Leaves the square's entries zero.
INLINE void collect_square(const Square *square, Vec *entries, int parts, float *gradient) {
    Vec rows[LANES] = {};
    for (int k = 0; k < square->sample_strips; k++) {
        const IntVec pixels = pixel_lanes(square, k);
        for (int i = 0; i < square->along; i++) {
            Vec *source = entries + parts * square_entry(square, k, i);
            if (square->grain == 1)
                rows[i] = *source;
            else
                for (int lane = 0; lane < LANES; lane++)
                    rows[i][pixels[lane]] += (*source)[lane];
            *source = splat(0);
        }
    }
    if (square->axis == AXIS_COLUMNS)
        transpose(rows);
    for (int i = 0; i < square->rows; i++)
        store_part(gradient + square->corner + i * square->width, rows[i], square->columns);
}

void KERNEL_NAME(collect)(Engine *base, int screen, int part, float *gradient) {
    const CpuEngine *engine = (CpuEngine *)base;
    const int axis = plane_axis(engine, base->circuit->screens[screen].stage);
    const int parts = base->circuit->screens[screen].gradient;
    Vec *entries = engine->workers->gradients + engine->gradient_starts[screen];
    for (int strip = 0; strip < strip_count(coefficients_along(engine, screen, !axis)); strip++)
        for (int first = 0; first < coefficients_along(engine, screen, axis); first += LANES) {
            const Square square = square_at(engine, screen, axis, strip, first);
            prefetch_next_strip(&square, first, entries, parts);
            collect_square(&square, entries + part, parts, gradient);
        }
}
