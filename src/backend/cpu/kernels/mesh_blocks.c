// With one block in each lane, rotations and small products need no shuffles or branches.
#include "backend/cpu/kernels/vector_math.h"

#include "backend/cpu/kernel_set.h"

enum { DRAW_GAMMA, DRAW_DEAD, DRAW_GAIN, MOST_PROJECTION_STEPS = 100 };

typedef struct {
    const MeshLayout *layout;
    int size, count, first;
    size_t area, blocks, lanes; // `lanes` are in use
    Vec *factors, *on_factors;  // [U, V][size][size], and their gradients
    Vec *spare[3];
    ComplexVec *turns;       // [U, V][MZI]
    Vec *responses, *phases; // [U, V][MZI]: each heater's own d phase / d setting, and scratch
    Vec *gains, *gain_responses;
} Work;

INLINE Work work_of(const BlockGroup *group) {
    const MeshLayout *layout = group->layout;
    Work work = {layout,
                 layout->size,
                 layout->count,
                 group->first,
                 (size_t)layout->size * layout->size,
                 (size_t)group->block_count,
                 (size_t)MIN(LANES, group->block_count - group->first),
                 .factors = (Vec *)group->cached,
                 .on_factors = (Vec *)group->scratch};
    work.turns = (ComplexVec *)(work.factors + 2 * work.area);
    work.responses = (Vec *)(work.turns + 2 * work.count);
    work.gains = work.responses + 2 * work.count;
    work.gain_responses = work.gains + work.size;
    for (int i = 0; i < 3; i++)
        work.spare[i] = work.on_factors + (2 + i) * work.area;
    work.phases = work.spare[2] + work.area;
    return work;
}

// Items lie far apart, so each access also asks for the next group's.
INLINE Vec load(const Work *work, const float *array, size_t item) {
    __builtin_prefetch(array + item * work->blocks + work->first + 2 * LANES - 1, 0, 2);
    return load_part(array + item * work->blocks + work->first, work->lanes);
}

INLINE void store(const Work *work, float *array, size_t item, Vec value) {
    __builtin_prefetch(array + item * work->blocks + work->first + 2 * LANES - 1, 1, 2);
    store_part(array + item * work->blocks + work->first, value, work->lanes);
}

// Spare lanes get one, so that they can divide by it.
INLINE Vec load_gamma(const Work *work, const BlockArrays *values, size_t item) {
    return choose(lane_numbers() < (int)work->lanes, load(work, values->gammas, item), splat(1));
}

static void load_all(const Work *work, const float *array, size_t count, Vec *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = load(work, array, i);
}

static void store_all(const Work *work, float *array, size_t count, const Vec *values) {
    for (size_t i = 0; i < count; i++)
        store(work, array, i, values[i]);
}

INLINE IntVec draw_index(const Work *work, int item) {
    return lane_numbers() + (int)(item * work->blocks + work->first);
}

INLINE void rotate(Vec *a, Vec *b, size_t step, int count, Vec cosine, Vec sine) {
    for (size_t i = 0; i < count * step; i += step) {
        const Vec old = a[i];
        const Vec other = b[i];
        a[i] = cosine * old + sine * other;
        b[i] = cosine * other - sine * old;
    }
}

// out = a b, with either one transposed. Tiles at the edge overlap, and so need no special case.
static void multiply(int size, const Vec *a, bool a_turned, const Vec *b, bool b_turned, Vec *out) {
    enum { ROWS = 2, COLUMNS = 4 };
    const size_t n = (size_t)size, a_row = a_turned ? 1 : n, a_step = a_turned ? n : 1;
    const size_t b_column = b_turned ? n : 1, b_step = b_turned ? 1 : n;
    for (size_t i = 0; i < n; i += ROWS)
        for (size_t j = 0; j < n; j += COLUMNS) {
            Vec sums[ROWS][COLUMNS] = {};
            for (size_t k = 0; k < n; k++) {
                UNROLLED for (size_t tile = 0; tile < (size_t)ROWS * COLUMNS; tile++) {
                    const size_t r = tile / COLUMNS, c = tile % COLUMNS;
                    sums[r][c] += a[MIN(i + r, n - 1) * a_row + k * a_step] *
                                  b[MIN(j + c, n - 1) * b_column + k * b_step];
                }
            }
            UNROLLED for (size_t tile = 0; tile < (size_t)ROWS * COLUMNS; tile++) {
                const size_t r = tile / COLUMNS, c = tile % COLUMNS;
                out[MIN(i + r, n - 1) * n + MIN(j + c, n - 1)] = sums[r][c];
            }
        }
}

// Between one vector for each entry, and the blocks' places in the dense weights.
static void exchange_blocks(const Work *work, int block_columns, Vec *entries, float *weights,
                            bool to_weights) {
    const size_t n = (size_t)work->size, stride = block_columns * n;
    float *corners[LANES];
    for (size_t lane = 0; lane < work->lanes; lane++)
        corners[lane] = weights + (work->first + lane) / block_columns * n * stride +
                        (work->first + lane) % block_columns * n;
    for (size_t row = 0; row < n; row++)
        for (size_t column = 0; column < n; column += LANES) {
            const size_t width = MIN(LANES, n - column), offset = row * stride + column;
            Vec *part = entries + row * n + column, square[LANES];
            UNROLLED for (size_t i = 0; i < LANES; i++) {
                square[i] = splat(0);
                if (i < (to_weights ? width : work->lanes))
                    square[i] = to_weights ? part[i] : load_part(corners[i] + offset, width);
            }
            transpose(square);
            UNROLLED for (size_t i = 0; i < LANES; i++) {
                if (to_weights && i < work->lanes)
                    store_part(corners[i] + offset, square[i], width);
                if (!to_weights && i < width)
                    part[i] = square[i];
            }
        }
}

static Vec on_grid(const Heater *heater, Vec gamma, Vec phase) {
    const Vec unit = gamma * (float)square(heater->volts_a_code),
              last = splat((float)heater->last_code);
    Vec code = vector_round(vector_sqrt(phase / unit));
    code = choose(code > last, last, code);
    return choose(unit * code * code >= (float)(2 * PI), splat(0), unit * code * code);
}

// Both factors go through each step together, which hides the latency of its square root.
static void decompose(const BlockGroup *group, const BlockArrays *values, const Heater *heater) {
    const Work work = work_of(group);
    const size_t n = (size_t)work.size;
    const Elimination *end = work.layout->eliminations + work.count;
    load_all(&work, values->factors, 2 * work.area, work.on_factors);
    for (const Elimination *step = work.layout->eliminations; step < end; step++) {
        const Mzi *mzi = &work.layout->mzis[step->mzi];
        const size_t across = step->of_rows ? n : 1, along = step->of_rows ? 1 : n;
        UNROLLED for (size_t factor = 0; factor < 2; factor++) {
            Vec *a = work.on_factors + factor * work.area + mzi->a * across,
                *b = a + (mzi->b - mzi->a) * across;
            const Vec at_a = a[step->line * along], at_b = b[step->line * along];
            const Vec x = step->clears_a ? at_b : at_a, y = step->clears_a ? -at_a : at_b;
            const Vec squared = x * x + y * y, scale = 1 / vector_sqrt(squared + 1e-37F);
            const ComplexVec turn = {choose(squared > 1e-28F, x * scale, splat(1)),
                                     choose(squared > 1e-28F, y * scale, splat(0))};
            work.turns[factor * work.count + step->mzi] = turn;
            rotate(a + step->first * along, b + step->first * along, along, step->count, turn.re,
                   turn.im);
        }
    }
    for (size_t factor = 0; factor < 2; factor++) {
        Vec *signs = work.spare[0];
        for (size_t i = 0; i < n; i++) {
            signs[i] =
                choose(work.on_factors[factor * work.area + i * n + i] < 0, splat(-1), splat(1));
            store(&work, values->signs, factor * n + i, signs[i]);
        }
        for (const Elimination *step = work.layout->eliminations; step < end; step++) {
            const Mzi *mzi = &work.layout->mzis[step->mzi];
            const size_t item = factor * work.count + step->mzi;
            Vec phase = vector_atan2(work.turns[item].im, work.turns[item].re);
            if (step->of_rows)
                phase *= -signs[mzi->a] * signs[mzi->b];
            // Rounding must not turn a phase of zero into one of 2 pi.
            phase =
                choose(phase < -1e-5F, phase + (float)(2 * PI), choose(phase < 0, splat(0), phase));
            store(&work, values->phases, item,
                  heater ? on_grid(heater, load_gamma(&work, values, item), phase) : phase);
        }
    }
}

// Crosstalk is symmetric, so this serves the phases and their gradients alike.
INLINE Vec with_crosstalk(const Work *work, float crosstalk, const Vec *values, int index) {
    const Mzi *mzi = &work->layout->mzis[index];
    Vec sum = values[index];
    for (int i = 0; crosstalk != 0 && i < mzi->neighbour_count; i++)
        sum += crosstalk * values[mzi->neighbours[i]];
    return sum;
}

static void draw_heaters(const Work *work, const BlockArrays *values, const ChipDraw *draw) {
    const RandomKey gamma_key = random_bits(draw->key, DRAW_GAMMA),
                    dead_key = random_bits(draw->key, DRAW_DEAD);
    for (int i = 0; i < work->count; i++) {
        const ComplexVec normals = draw->gamma_spread > 0
                                       ? vector_normals(gamma_key, draw_index(work, i))
                                       : (ComplexVec){};
        work->responses[i] = 1 + draw->gamma_spread / load_gamma(work, values, i) * normals.re;
        work->responses[work->count + i] =
            1 + draw->gamma_spread / load_gamma(work, values, work->count + i) * normals.im;
    }
    for (int i = 0; i < 2 * work->count; i++) {
        if (draw->dead_share > 0)
            work->responses[i] =
                choose(vector_uniform(dead_key, draw_index(work, i)) < draw->dead_share, splat(0),
                       work->responses[i]);
        work->phases[i] = load(work, values->phases, i) * work->responses[i];
    }
    for (int first = 0; first < 2 * work->count; first += work->count)
        for (int i = 0; i < work->count; i++)
            work->turns[first + i] =
                vector_phasor(with_crosstalk(work, draw->crosstalk, work->phases + first, i));
}

static void apply_signs(const Work *work, const float *signs, Vec *both) {
    for (int row = 0; row < 2 * work->size; row++) {
        const Vec sign = load(work, signs, row);
        for (int column = 0; column < work->size; column++)
            *both++ *= sign;
    }
}

static void rebuild(const Work *work, const float *signs) {
    const size_t n = (size_t)work->size;
    memset(work->factors, 0, 2 * work->area * sizeof(Vec));
    for (size_t factor = 0; factor < 2; factor++) {
        Vec *matrix = work->factors + factor * work->area;
        const ComplexVec *turns = work->turns + factor * work->count;
        for (size_t i = 0; i < n; i++)
            matrix[i * n + i] = splat(1);
        for (int i = 0; i < work->count; i++) {
            const Mzi *mzi = &work->layout->mzis[i];
            Vec *lit = matrix + mzi->first_input;
            rotate(lit + mzi->a * n, lit + mzi->b * n, 1, mzi->inputs, turns[i].re, turns[i].im);
        }
    }
    apply_signs(work, signs, work->factors);
}

static void build(const BlockGroup *group, const BlockArrays *values, BuildSource source,
                  const ChipDraw *draw, float *weights, float *factors) {
    const Work work = work_of(group);
    if (source == FROM_PHASES) {
        draw_heaters(&work, values, draw);
        rebuild(&work, values->signs);
    } else {
        load_all(&work, values->factors, 2 * work.area, work.factors);
    }
    if (factors)
        store_all(&work, factors, 2 * work.area, work.factors);
    if (!weights)
        return;
    for (int i = 0; i < work.size; i++) {
        Vec gain = load(&work, values->gains, i), response = splat(1);
        if (draw->gain_step > 0)
            gain = vector_round(gain / draw->gain_step) * draw->gain_step;
        if (draw->gain_spread > 0)
            response += draw->gain_spread *
                        vector_normals(random_bits(draw->key, DRAW_GAIN), draw_index(&work, i)).re;
        work.gains[i] = gain * response;
        work.gain_responses[i] = response;
        for (int entry = i * work.size; entry < (i + 1) * work.size; entry++)
            work.spare[0][entry] = work.gains[i] * work.factors[work.area + entry];
    }
    multiply(work.size, work.factors, false, work.spare[0], false, work.spare[1]);
    exchange_blocks(&work, group->block_columns, work.spare[1], weights, true);
}

// Undoes the rotations in reverse, on a factor and its gradient together.
static void phase_gradient(const Work *work, int factor, const ChipDraw *draw, float *gradient) {
    const size_t n = (size_t)work->size;
    const int first = factor * work->count;
    Vec *matrix = work->factors + factor * work->area,
        *on_factors = work->on_factors + factor * work->area;
    for (int i = work->count - 1; i >= 0; i--) {
        const Mzi *mzi = &work->layout->mzis[i];
        const size_t a = mzi->a * n + mzi->first_input, b = mzi->b * n + mzi->first_input;
        const ComplexVec turn = work->turns[first + i];
        Vec gained = {}, lost = {};
        for (size_t j = 0; j < (size_t)mzi->inputs; j++) {
            const ComplexVec value = {matrix[a + j], matrix[b + j]},
                             adjoint = {on_factors[a + j], on_factors[b + j]};
            const ComplexVec earlier = complex_multiply(value, turn),
                             earlier_adjoint = complex_multiply(adjoint, turn);
            gained += adjoint.re * value.im;
            lost += adjoint.im * value.re;
            matrix[a + j] = earlier.re;
            matrix[b + j] = earlier.im;
            on_factors[a + j] = earlier_adjoint.re;
            on_factors[b + j] = earlier_adjoint.im;
        }
        work->phases[i] = gained - lost;
    }
    for (int i = 0; i < work->count; i++)
        store(work, gradient, first + i,
              work->responses[first + i] * with_crosstalk(work, draw->crosstalk, work->phases, i));
}

static void gradient(const BlockGroup *group, const BlockArrays *values, BuildSource target,
                     const ChipDraw *draw, const BlockArrays *gradients) {
    const Work work = work_of(group);
    const size_t n = (size_t)work.size;
    const Vec *u = work.factors, *v = u + work.area;
    Vec *on_u = work.on_factors, *on_v = on_u + work.area, *on_block = work.spare[0];
    exchange_blocks(&work, group->block_columns, on_block, gradients->weights, false);
    multiply(work.size, on_block, false, v, true, on_u);
    multiply(work.size, u, true, on_block, false, on_v);
    for (size_t i = 0; i < n; i++) {
        Vec on_gain = {};
        for (size_t j = 0; j < n; j++) {
            on_gain += on_v[i * n + j] * v[i * n + j];
            on_v[i * n + j] *= work.gains[i];
            on_u[j * n + i] *= work.gains[i];
        }
        store(&work, gradients->gains, i, on_gain * work.gain_responses[i]);
    }
    if (target == FROM_FACTORS) {
        store_all(&work, gradients->factors, 2 * work.area, work.on_factors);
        return;
    }
    apply_signs(&work, values->signs, work.factors);
    apply_signs(&work, values->signs, work.on_factors);
    phase_gradient(&work, 0, draw, gradients->phases);
    phase_gradient(&work, 1, draw, gradients->phases);
}

// One Newton-Schulz step, X <- X (I + (I - X^T X) / 2). Returns the largest |I - X^T X|^2 before
// it.
static float polar_step(const Work *work, bool first, const Vec *matrix, Vec *next) {
    const size_t n = (size_t)work->size;
    Vec *step = work->spare[2], defect = {};
    multiply(work->size, matrix, true, matrix, false, step);
    for (size_t i = 0; i < n; i++)
        step[i * n + i] -= 1;
    for (size_t i = 0; i < work->area; i++)
        defect += step[i] * step[i];
    // Far from orthogonal, it converges only after scaling the largest singular value down to one.
    const Vec shrink =
                  choose(defect > (first ? 1 : INFINITY), 1 / (1 + vector_sqrt(defect)), splat(1)),
              root = vector_sqrt(shrink);
    for (size_t i = 0; i < work->area; i++)
        step[i] *= -0.5F * shrink * root;
    for (size_t i = 0; i < n; i++)
        step[i * n + i] += (1.5F - 0.5F * shrink) * root;
    multiply(work->size, matrix, false, step, false, next);
    float largest = 0;
    for (size_t lane = 0; lane < work->lanes; lane++)
        largest = MAX(largest, defect[lane]);
    return largest;
}

static void project(const BlockGroup *group, const BlockArrays *values) {
    const Work work = work_of(group);
    for (size_t factor = 0; factor < 2; factor++) {
        float *stored = values->factors + factor * work.area * work.blocks;
        int steps = 0;
        load_all(&work, stored, work.area, work.spare[0]);
        for (float defect = 1; defect > 4e-6F && steps < MOST_PROJECTION_STEPS; steps++)
            defect =
                polar_step(&work, steps == 0, work.spare[steps % 2], work.spare[(steps + 1) % 2]);
        store_all(&work, stored, work.area, work.spare[steps % 2]);
    }
}

const MeshKernels KERNEL_NAME(MESH_KERNELS) = {LANES, decompose, build, gradient, project};
