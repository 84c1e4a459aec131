#include "mesh/blocks.h"

#include "backend/cpu/kernel_set.h"

#include <lapacke.h>

static double job_cost(const BlockJob *job) {
    const double size = job->group.layout->size;
    return square(size) * (size + 16);
}

// Neighbouring groups share cache lines, so each thread takes a run of them.
static bool share_jobs(Arena *arena, Blocks *blocks) {
    blocks->share_count = MIN(arena->context->threads, blocks->count);
    TRY(blocks->share_starts = NEW(arena, int, blocks->share_count + 1));
    double left = 0;
    for (int job = 0; job < blocks->count; job++)
        left += job_cost(&blocks->jobs[job]);
    for (int share = 0, end = 0; share < blocks->share_count; blocks->share_starts[++share] = end) {
        const int first = end, others = blocks->share_count - 1 - share;
        const double left_to_others = left * others / (others + 1);
        size_t size = 0;
        do {
            size = MAX(size, mesh_scratch_size(blocks->jobs[end].group.layout));
            left -= job_cost(&blocks->jobs[end++]);
        } while (end < blocks->count - others &&
                 left - job_cost(&blocks->jobs[end]) / 2 > left_to_others);
        float *scratch = NEW(arena, float, size * blocks->kernels->lanes);
        TRY(scratch);
        for (int job = first; job < end; job++)
            blocks->jobs[job].group.scratch = scratch;
    }
    return true;
}

bool blocks_create(Arena *arena, const Chip *chip, Blocks *blocks) {
    *blocks = (Blocks){.chip = chip, .kernels = kernel_set(arena->context)->mesh};
    const int lanes = blocks->kernels->lanes;
    for (int layer = 0; layer < chip->layer_count; layer++)
        blocks->count += divide_up(chip->layers[layer].block_count, lanes);
    BlockJob *job = blocks->jobs = NEW(arena, BlockJob, blocks->count);
    TRY(job);
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        const size_t each = mesh_cached_size(&layer->layout) * lanes;
        float *cached = NEW(arena, float, each *divide_up(layer->block_count, lanes));
        TRY(cached);
        for (int first = 0; first < layer->block_count; first += lanes, cached += each)
            *job++ = (BlockJob){.layer = index,
                                .group = {.layout = &layer->layout,
                                          .block_columns = layer->block_columns,
                                          .block_count = layer->block_count,
                                          .first = first,
                                          .cached = cached},
                                .values = chip_arrays(chip, index, chip->base.state)};
    }
    return share_jobs(arena, blocks);
}

void blocks_each(const Blocks *blocks, BlockTask *task, void *user) {
#pragma omp for
    for (int share = 0; share < blocks->share_count; share++)
        for (int job = blocks->share_starts[share]; job < blocks->share_starts[share + 1]; job++)
            task(blocks, job, user);
}

void blocks_draw(Blocks *blocks, RandomKey key, double noise_share) {
    const Chip *chip = blocks->chip;
    const Noise *noise = &chip->noise;
    for (int layer = 0; layer < chip->layer_count; layer++)
        blocks->draws[layer] = (ChipDraw){.key = random_bits(key, layer),
                                          .gamma_spread = (float)(noise_share * noise->gamma),
                                          .crosstalk = (float)(noise_share * noise->crosstalk),
                                          .dead_share = (float)(noise_share * noise->dead),
                                          .gain_spread = (float)(noise_share * noise->gain),
                                          .gain_step = chip_gain_step(chip, layer)};
}

void blocks_build(const Blocks *blocks, int job, BuildSource source, bool with_noise,
                  float *weights) {
    const BlockJob *own = &blocks->jobs[job];
    const ChipDraw *draw = &blocks->draws[own->layer], perfect = {.gain_step = draw->gain_step};
    blocks->kernels->build(&own->group, &own->values, source, with_noise ? draw : &perfect,
                           weights + blocks->chip->layers[own->layer].start[SECTION_WEIGHTS],
                           nullptr);
}

static void build_with_noise(const Blocks *blocks, int job, void *weights) {
    blocks_build(blocks, job, FROM_PHASES, true, weights);
}

void blocks_build_drawn(Blocks *blocks, int draw, float *weights) {
    const Chip *chip = blocks->chip;
    blocks_draw(blocks, random_key(chip->seed, RANDOM_DEVICE_DRAW, draw), draw > 0);
#pragma omp parallel num_threads(chip->base.context->threads)
    blocks_each(blocks, build_with_noise, weights);
}

static void scatter(const double *values, size_t count, float *array, size_t blocks, size_t block) {
    for (size_t i = 0; i < count; i++)
        array[i * blocks + block] = (float)values[i];
}

static bool factorise_layer(Chip *chip, int index, bool folded) {
    Context *context = chip->base.context;
    SCOPED_ARENA(scratch, context);
    const ChipLayer *layer = &chip->layers[index];
    const BlockArrays arrays = chip_arrays(chip, index, chip->base.state);
    const int n = layer->layout.size;
    const size_t area = (size_t)n * n, count = (size_t)layer->layout.count,
                 blocks = (size_t)layer->block_count;
    double *matrix = NEW(&scratch, double, area), *factors = NEW(&scratch, double, 2 * area);
    double *gains = NEW(&scratch, double, n), *signs = NEW(&scratch, double, 2 * (size_t)n);
    double *phases = NEW(&scratch, double, 2 * count), defect;
    TRY(matrix && factors && gains && signs && phases);
    for (size_t block = 0; block < blocks; block++) {
        const float *corner =
            arrays.weights +
            (block / layer->block_columns * layer->stride + block % layer->block_columns) * n;
        for (size_t i = 0; i < area; i++)
            matrix[i] = corner[i / n * layer->stride + i % n];
        if (LAPACKE_dgesvd(LAPACK_ROW_MAJOR, 'A', 'A', n, n, matrix, n, gains, factors, n,
                           factors + area, n, signs) != 0)
            return FAIL(context, "the SVD of layer %d, block %zu, did not converge", index, block);
        for (size_t f = 0; f < 2; f++) {
            TRY(mesh_decompose(context, &layer->layout, factors + f * area, phases + f * count,
                               signs + f * n, &defect));
            if (folded)
                mesh_fold(&layer->layout, phases + f * count, signs + f * n);
        }
        scatter(factors, 2 * area, arrays.factors, blocks, block);
        scatter(gains, n, arrays.gains, blocks, block);
        scatter(phases, 2 * count, arrays.phases, blocks, block);
        scatter(signs, 2 * (size_t)n, arrays.signs, blocks, block);
    }
    return true;
}

bool chip_factorise(Chip *chip, bool folded) {
    for (int layer = 0; layer < chip->layer_count; layer++)
        TRY(factorise_layer(chip, layer, folded));
    return true;
}
