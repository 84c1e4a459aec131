// Conversions between row-major masks and the engine's strips, a square of pixels at a time.
#include "backend/cpu/kernels/engine_state.h"

typedef struct {
    int axis, oversampling;
    int along; // pixels along the strip
    int rows, columns;
    size_t corner, width; // in the row-major mask
    int sample_strips;    // that cover the square's lanes
    size_t first_entry, strip_size;
    const int *order; // of its pixels within a strip
} Square;

INLINE Square square_at(const CpuEngine *engine, int axis, int strip, int first) {
    const int *pixels = engine->path->pixels, factor = engine->path->oversampling;
    const int along = MIN(LANES, pixels[axis] - first),
              across = MIN(LANES, pixels[!axis] - strip * LANES);
    const size_t width = (size_t)pixels[1], size = mask_strip_size(engine, axis),
                 line = (size_t)strip * LANES;
    const bool down = axis == AXIS_ROWS;
    return (Square){axis,
                    factor,
                    along,
                    down ? along : across,
                    down ? across : along,
                    down ? first * width + line : line * width + first,
                    width,
                    strip_count(across * factor),
                    size * strip * factor,
                    size,
                    engine->pixel_order[axis] + first};
}

// Where pixel `i` along the square lies, in the `k`th of its sample strips.
INLINE size_t square_entry(const Square *square, int k, int i) {
    return square->first_entry + k * square->strip_size + square->order[i];
}

// The lane of the square that each lane of its `k`th sample strip lies in.
INLINE IntVec pixel_lanes(const Square *square, int k) {
    const Vec samples = __builtin_convertvector(lane_numbers() + k * LANES, Vec);
    return __builtin_convertvector(samples / (float)square->oversampling, IntVec);
}

// Visit order scatters a square over its strip, which the processor cannot foresee. So each square
// asks for its share of the next strip.
INLINE void prefetch_next_strip(const Square *square, int first, const Vec *entries,
                                int vectors_an_entry) {
    const Vec *share =
        entries + vectors_an_entry *
                      (square->first_entry + square->oversampling * (square->strip_size + first));
    for (int i = 0; i < vectors_an_entry * square->oversampling * LANES; i++)
        __builtin_prefetch(share + i, 1, 2);
}

INLINE void set_square(const Square *square, const float *values, Vec *mask_part) {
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
            mask_part[2 * square_entry(square, k, i)] =
                square->oversampling == 1 ? rows[i] : permute(rows[i], pixels);
    }
}

void KERNEL_NAME(set_mask)(Engine *base, int mask, const float *re, const float *im) {
    const CpuEngine *engine = (CpuEngine *)base;
    const int axis = plane_axis(engine, engine->path->mask_planes[mask]);
    Vec *entries = (Vec *)engine->masks[mask];
    for (int strip = 0; strip < strip_count(engine->path->pixels[!axis]); strip++)
        for (int first = 0; first < engine->path->pixels[axis]; first += LANES) {
            const Square square = square_at(engine, axis, strip, first);
            prefetch_next_strip(&square, first, entries, 2);
            for (int part = 0; part < 2; part++)
                set_square(&square, part ? im : re, entries + part);
        }
}

// Into the first worker's. All masks lie in one block.
void KERNEL_NAME(add_up)(Engine *base, int worker) {
    const CpuEngine *engine = (CpuEngine *)base;
    const size_t count = entries_a_mask(engine) * gradient_parts(engine->path) *
                         engine->path->mask_count,
                 end = share_start(count, worker + 1, base->workers);
    Vec *sums = engine->workers->gradients[0];
    for (int other = 1; other < base->workers; other++) {
        Vec *own = engine->workers[other].gradients[0];
        for (size_t i = share_start(count, worker, base->workers); i < end; i++) {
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
            if (square->oversampling == 1)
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

void KERNEL_NAME(collect)(Engine *base, int mask, int part, float *gradient) {
    const CpuEngine *engine = (CpuEngine *)base;
    const int axis = plane_axis(engine, engine->path->mask_planes[mask]),
              parts = gradient_parts(engine->path);
    Vec *entries = engine->workers->gradients[mask];
    for (int strip = 0; strip < strip_count(engine->path->pixels[!axis]); strip++)
        for (int first = 0; first < engine->path->pixels[axis]; first += LANES) {
            const Square square = square_at(engine, axis, strip, first);
            prefetch_next_strip(&square, first, entries, parts);
            collect_square(&square, entries + part, parts, gradient);
        }
}
