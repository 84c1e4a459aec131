#include "backend/cpu/kernels/fft.h"

#include "backend/cpu/kernels/butterflies.h"

enum { CACHE_LINE = 64 };

// Asks for a steady trickle of lines, since a burst would stall on the cache's miss queue.
INLINE const char *prefetch_points(const char *next, int points) {
    if (!next)
        return nullptr;
    UNROLLED for (size_t done = 0; done < points * sizeof(ComplexVec); done += CACHE_LINE) {
        __builtin_prefetch(next + done, 0, 1);
    }
    return next + points * sizeof(ComplexVec);
}

// From time order, which it overwrites, to twiddled frequencies at line[0], line[span], ...
INLINE void split(Radix radix, ComplexVec *time, const float *twiddles, ComplexVec *line,
                  size_t span) {
    transform_columns(radix, FORWARD, time, time);
    UNROLLED for (int a = 0; a < radix.outer; a++) {
        ComplexVec row[MAX_FACTOR];
        UNROLLED for (int b = 0; b < radix.inner; b++) {
            row[b] = time[time_index(radix, a, b)];
        }
        small_dft(radix.inner, FORWARD, row);
        UNROLLED for (int b = 0; b < radix.inner; b++) {
            const int k = frequency_index(radix, a, b);
            line[k * span] =
                k ? complex_multiply(row[b], splat_pair(twiddles + 2 * k - 2)) : row[b];
        }
    }
}

// The inverse of `split`.
INLINE void join(Radix radix, const ComplexVec *line, size_t span, const float *twiddles,
                 ComplexVec *time) {
    UNROLLED for (int a = 0; a < radix.outer; a++) {
        ComplexVec row[MAX_FACTOR], factors[MAX_FACTOR];
        UNROLLED for (int b = 0; b < radix.inner; b++) {
            const int k = frequency_index(radix, a, b);
            row[b] = line[k * span];
            factors[b] = k ? splat_pair(twiddles + 2 * k - 2) : (ComplexVec){};
        }
        inverse_of_products(radix.inner, factors, a == 0, row);
        UNROLLED for (int b = 0; b < radix.inner; b++) {
            time[time_index(radix, a, b)] = row[b];
        }
    }
    transform_columns(radix, INVERSE, time, time);
}

// In the passes below, only the first `used` points of a butterfly hold signal. The compiler
// drops the arithmetic on the rest.

INLINE void split_pass(Radix radix, ComplexVec *line, size_t span, const float *twiddles) {
    const int size = radix_size(radix);
    for (size_t j = 0; j < span; j++, line++, twiddles += 2 * (size - 1)) {
        ComplexVec time[MAX_RADIX];
        UNROLLED for (int k = 0; k < size; k++) {
            time[k] = line[k * span];
        }
        split(radix, time, twiddles, line, span);
    }
}

INLINE void gather_pass(Radix radix, int used, const Gather *gather, ComplexVec *line, size_t span,
                        const float *twiddles) {
    const int size = radix_size(radix);
    const char *source = (const char *)gather->source, *next = (const char *)gather->next_source;
    const size_t *offsets = gather->offsets;
    for (size_t j = 0; j < span; j++, line++, twiddles += 2 * (size - 1), offsets += used) {
        ComplexVec time[MAX_RADIX];
        UNROLLED for (int k = 0; k < size; k++) {
            time[k] = k < used ? *(const ComplexVec *)(source + offsets[k]) : (ComplexVec){};
        }
        if (next) {
            UNROLLED for (int k = 0; k < used; k++) {
                prefetch_points(next + offsets[k], 1);
            }
        }
        split(radix, time, twiddles, line, span);
    }
}

INLINE void join_pass(Radix radix, int used, ComplexVec *line, size_t span, const float *twiddles) {
    for (size_t j = 0; j < span; j++, line++, twiddles += 2 * (radix_size(radix) - 1)) {
        ComplexVec time[MAX_RADIX];
        join(radix, line, span, twiddles, time);
        UNROLLED for (int k = 0; k < used; k++) {
            line[k * span] = time[k];
        }
    }
}

// `parts` of the gradient are summed: none on the way forward.
INLINE ComplexVec cross_screen(int parts, ComplexVec field, ComplexVec coefficient,
                               ComplexVec *arrived, Vec *gradient) {
    const ComplexVec passed = complex_multiply(field, coefficient);
    if (parts == 0) {
        *arrived = field;
        return passed;
    }
    const ComplexVec met = parts == 1 ? passed : field, saved = *arrived;
    if (parts == 2)
        gradient[0] = minus_product(plus_product(gradient[0], met.re, saved.re), met.im, saved.im);
    gradient[parts - 1] =
        minus_product(minus_product(gradient[parts - 1], met.re, saved.im), met.im, saved.re);
    return passed;
}

INLINE void screen_pass(Radix radix, int used, int parts, ScreenStrip screen, const ComplexVec *in,
                        ComplexVec *out, size_t span, const float *twiddles) {
    const int size = radix_size(radix);
    ComplexVec discarded[MAX_RADIX], *arrived = screen.arrived ? screen.arrived : discarded;
    const int arrived_step = screen.arrived ? used : 0;
    for (size_t j = 0, pixel = 0, in_pixel = 0; j < span; j++, twiddles += 2 * (size - 1)) {
        ComplexVec time[MAX_RADIX];
        join(radix, in + j, span, twiddles, time);
        UNROLLED for (int k = 0; k < size; k++) {
            Vec *gradient = parts ? screen.gradient + parts * (pixel + k) : nullptr;
            time[k] = k < used ? cross_screen(parts, time[k], screen.coefficients[pixel + k],
                                              arrived + k, gradient)
                               : (ComplexVec){};
        }
        split(radix, time, twiddles, out + j, span);
        arrived += arrived_step;
        if (++in_pixel == (size_t)screen.grain) {
            in_pixel = 0;
            pixel += used;
        }
    }
}

// `first` is the block's first point within the spectrum.
INLINE void centre_row(Radix radix, int a, FilterKind kind, const float *spectrum, size_t first,
                       ComplexVec *block) {
    const ComplexVec *lanes = (const ComplexVec *)spectrum;
    ComplexVec row[MAX_FACTOR], factors[MAX_FACTOR];
    UNROLLED for (int b = 0; b < radix.inner; b++) {
        const int slot = time_index(radix, a, b);
        row[b] = kind == FILTER_FROM_SPECTRUM ? lanes[first + slot] : block[slot];
    }
    small_dft(radix.inner, kind == FILTER_FROM_SPECTRUM ? INVERSE : FORWARD, row);
    if (kind == FILTER_SHARED || kind == FILTER_PER_LANE) {
        UNROLLED for (int b = 0; b < radix.inner; b++) {
            const size_t point = first + time_index(radix, a, b);
            factors[b] = kind == FILTER_SHARED ? splat_pair(spectrum + 2 * point) : lanes[point];
        }
        inverse_of_products(radix.inner, factors, false, row);
    }
    UNROLLED for (int b = 0; b < radix.inner; b++) {
        block[time_index(radix, a, b)] = row[b];
    }
    settle(radix);
}

INLINE void centre_pass(Radix radix, FilterKind kind, ComplexVec *restrict line, size_t blocks,
                        const float *restrict spectrum, const char *ahead) {
    const size_t size = (size_t)radix_size(radix);
    for (size_t first = 0; first < blocks * size; first += size) {
        ComplexVec in_registers[MAX_RADIX],
            *block =
                works_in_memory(radix) || kind == FILTER_TO_SPECTRUM ? line + first : in_registers;
        if (kind != FILTER_FROM_SPECTRUM)
            transform_columns(radix, FORWARD, line + first, block);
        UNROLLED for (int a = 0; a < radix.outer; a++) {
            ahead = prefetch_points(ahead, radix.inner);
            centre_row(radix, a, kind, spectrum, first, block);
        }
        if (kind != FILTER_TO_SPECTRUM)
            transform_columns(radix, INVERSE, block, line + first);
    }
}

// Each radix gets its own copy of the passes, with every choice made at compile time.
#define WITH_USED(size, pruned, call)                                                              \
    if ((size) % 2 == 0 && (pruned)) {                                                             \
        const int used = (size) / 2;                                                               \
        call;                                                                                      \
    } else {                                                                                       \
        const int used = size;                                                                     \
        call;                                                                                      \
    }
#define RADIX(size, factor) ((Radix){factor, (size) / (factor)})
#define DEFINE_OUTER(size, factor, cycles)                                                         \
    static void split_##size(ComplexVec *line, size_t span, const float *twiddles) {               \
        split_pass(RADIX(size, factor), line, span, twiddles);                                     \
    }                                                                                              \
    static void gather_##size(bool pruned, const Gather *gather, ComplexVec *line, size_t span,    \
                              const float *twiddles) {                                             \
        WITH_USED(size, pruned,                                                                    \
                  gather_pass(RADIX(size, factor), used, gather, line, span, twiddles))            \
    }                                                                                              \
    static void join_##size(bool pruned, ComplexVec *line, size_t span, const float *twiddles) {   \
        WITH_USED(size, pruned, join_pass(RADIX(size, factor), used, line, span, twiddles))        \
    }                                                                                              \
    static void screen_##size(bool pruned, const ScreenStrip *screen, const ComplexVec *in,        \
                              ComplexVec *out, size_t span, const float *twiddles) {               \
        const Radix radix = RADIX(size, factor);                                                   \
        if (screen->gradient && screen->gradient_parts == 2) {                                     \
            WITH_USED(size, pruned, screen_pass(radix, used, 2, *screen, in, out, span, twiddles)) \
        } else if (screen->gradient) {                                                             \
            WITH_USED(size, pruned, screen_pass(radix, used, 1, *screen, in, out, span, twiddles)) \
        } else {                                                                                   \
            WITH_USED(size, pruned, screen_pass(radix, used, 0, *screen, in, out, span, twiddles)) \
        }                                                                                          \
    }
#define DEFINE_CENTRE(size, factor, cycles)                                                        \
    static void centre_##size(FilterKind kind, ComplexVec *line, size_t blocks,                    \
                              const float *spectrum, const char *ahead) {                          \
        const Radix radix = RADIX(size, factor);                                                   \
        if (kind == FILTER_SHARED)                                                                 \
            centre_pass(radix, FILTER_SHARED, line, blocks, spectrum, ahead);                      \
        else if (kind == FILTER_PER_LANE)                                                          \
            centre_pass(radix, FILTER_PER_LANE, line, blocks, spectrum, ahead);                    \
        else if (kind == FILTER_TO_SPECTRUM)                                                       \
            centre_pass(radix, FILTER_TO_SPECTRUM, line, blocks, spectrum, ahead);                 \
        else                                                                                       \
            centre_pass(radix, FILTER_FROM_SPECTRUM, line, blocks, spectrum, ahead);               \
    }
EACH_OUTER_RADIX(DEFINE_OUTER)
EACH_CENTRE_RADIX(DEFINE_CENTRE)

#define LIST_OUTER(size, factor, cycles)                                                           \
    [size] = {split_##size, gather_##size, join_##size, screen_##size},
#define LIST_CENTRE(size, factor, cycles) [size] = centre_##size,
static const struct {
    typeof(split_2) *split;
    typeof(gather_2) *gather;
    typeof(join_2) *join;
    typeof(screen_2) *screen;
} OUTER[MAX_RADIX + 1] = {EACH_OUTER_RADIX(LIST_OUTER)};
static typeof(centre_2) *const CENTRE[MAX_RADIX + 1] = {EACH_CENTRE_RADIX(LIST_CENTRE)};

// Where a pass over `points` points should prefetch.
static const char *claim_prefetch(Prefetch *prefetch, size_t points) {
    for (Span *span = prefetch->spans; span < prefetch->spans + PREFETCH_SPANS; span++) {
        const char *start = span->next;
        if (start == span->end)
            continue;
        span->next += MIN(points * sizeof(ComplexVec), (size_t)(span->end - start));
        return start;
    }
    return nullptr;
}

// Everything below `stage`, on a block that it has split. Depth first, so that the inner stages of
// a long line run within the first-level cache.
static void filter_below(const Filter *filter, int stage, size_t start, size_t length,
                         ComplexVec *line) {
    const FftPlan *plan = filter->plan;
    const FilterKind kind = filter->kind;
    const size_t part = length / (size_t)plan->radix[stage];
    const int radix = plan->radix[stage + 1];
    if (stage + 2 == plan->stage_count) {
        const size_t skipped = 2 * start * (kind == FILTER_SHARED ? 1 : LANES);
        CENTRE[radix](kind, line, length / part,
                      filter->spectrum ? filter->spectrum + skipped : nullptr,
                      claim_prefetch(filter->prefetch, length));
        return;
    }
    for (size_t offset = 0; offset < length; offset += part) {
        if (kind != FILTER_FROM_SPECTRUM)
            OUTER[radix].split(line + offset, part / radix, plan->twiddles[stage + 1]);
        filter_below(filter, stage + 1, start + offset, part, line + offset);
        if (kind != FILTER_TO_SPECTRUM)
            OUTER[radix].join(false, line + offset, part / radix, plan->twiddles[stage + 1]);
    }
}

static size_t first_span(const FftPlan *plan) {
    return (size_t)(plan->length / plan->radix[0]);
}

static bool is_pruned(const FftPlan *plan) {
    return plan->occupied < plan->length;
}

void KERNEL_NAME(line_open)(const FftPlan *plan, ComplexVec *line) {
    OUTER[plan->radix[0]].split(line, first_span(plan), plan->twiddles[0]);
}

void KERNEL_NAME(line_gather)(const FftPlan *plan, const Gather *gather, ComplexVec *line) {
    OUTER[plan->radix[0]].gather(is_pruned(plan), gather, line, first_span(plan),
                                 plan->twiddles[0]);
}

void KERNEL_NAME(line_filter)(const Filter *filter, ComplexVec *line) {
    filter_below(filter, 0, 0, (size_t)filter->plan->length, line);
}

void KERNEL_NAME(line_screen)(const FftPlan *plan, const ScreenStrip *screen, const ComplexVec *in,
                              ComplexVec *out) {
    OUTER[plan->radix[0]].screen(is_pruned(plan), screen, in, out, first_span(plan),
                                 plan->twiddles[0]);
}

void KERNEL_NAME(line_close)(const FftPlan *plan, ComplexVec *line) {
    OUTER[plan->radix[0]].join(is_pruned(plan), line, first_span(plan), plan->twiddles[0]);
}
