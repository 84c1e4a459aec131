#include "mesh/learner.h"

#include "mesh/blocks.h"
#include "mesh/freezing.h"
#include "mesh/lasso.h"
#include "mesh/perceptron.h"

#include <cblas.h>
#include <string.h>

enum { STAGE_FLOAT, STAGE_METHOD };
enum {
    COOLING_STAGES = 4,
    ITERATIVE_ROUNDS = 500,
    FREEZING_ROUNDS = 100,
    LEAST_SAMPLES_A_THREAD = 16
};
constexpr double FREEZING_STARTS = 0.10;
constexpr double FREEZING_ENDS = 0.85;

typedef struct {
    Tile tile;
    float *gradient; // of the weights, over this share of the batch
    Tally tallies[MAX_TASKS];
    char padding[64];
} Share;

struct ChipLearner {
    ChipTraining training;
    Recipe method; // RECIPE_FLOAT in the first stage
    int64_t steps;
    const Splits *data;
    Blocks blocks;
    float *weights, *clean_weights, *scratch;
    int share_count;
    Share *shares;
};

static bool has_own_stage(Recipe method) {
    return method != RECIPE_FLOAT && method != RECIPE_NAIVE;
}

int chip_plan(const Chip *chip, const ChipTraining *training, int64_t steps_an_epoch,
              TrainingStage *stages) {
    const size_t *start = chip->section_start;
    const bool two = has_own_stage(training->method);
    const int64_t steps = (int64_t)ceil(training->epochs * (double)steps_an_epoch - 1e-9);
    const int64_t float_steps =
        two ? (int64_t)ceil(training->float_epochs * (double)steps_an_epoch - 1e-9) : steps;
    stages[STAGE_FLOAT] = (TrainingStage){.steps = training->starts_trained ? 0 : float_steps,
                                          .first_rate = two ? training->float_rate : training->rate,
                                          .fidelity = chip_fidelity(FIDELITY_FLOAT),
                                          .fresh_optimiser = true,
                                          .parameter_count = start[SECTION_FACTORS]};
    const Section first = training->method == RECIPE_DIRECT ? SECTION_GAINS : SECTION_FACTORS;
    stages[STAGE_METHOD] = (TrainingStage){.steps = MAX(steps, 1),
                                           .first_rate = training->rate,
                                           .fidelity = chip_fidelity(FIDELITY_CHIP),
                                           .fresh_optimiser = true,
                                           .first_parameter = start[first],
                                           .parameter_count = start[first + 2] - start[first]};
    return two ? 2 : 1;
}

bool chip_begin_stage(Arena *arena, Chip *chip, const ChipTraining *training, int stage,
                      const Splits *data, bool resumed) {
    Model *model = &chip->base;
    ChipLearner *learner = chip->learner = NEW(arena, ChipLearner, 1);
    TRY(learner);
    TRY(blocks_create(arena, chip, &learner->blocks));
    TrainingStage stages[2];
    chip_plan(chip, training, batch_steps_an_epoch(data, training->task_count, training->batch),
              stages);
    learner->steps = stages[stage].steps;
    learner->method = stage == STAGE_FLOAT ? RECIPE_FLOAT : training->method;
    learner->training = *training;
    learner->data = data;
    const size_t weights = chip_weight_count(chip);
    TRY(learner->weights = stage == STAGE_FLOAT ? model->state : NEW(arena, float, weights));
    TRY(learner->clean_weights = NEW(arena, float, weights));
    TRY(learner->scratch = NEW(arena, float, 2 * weights));
    learner->share_count =
        MIN(model->context->threads, divide_up(training->batch, LEAST_SAMPLES_A_THREAD));
    TRY(learner->shares = NEW(arena, Share, learner->share_count));
    for (Share *share = learner->shares; share < learner->shares + learner->share_count; share++) {
        TRY(tile_create(arena, chip, &share->tile));
        TRY(share->gradient = NEW(arena, float, weights));
    }
    if (stage == STAGE_FLOAT || resumed)
        return true;
    freezing_reset(chip);
    lasso_reset(chip);
    TRY(chip_factorise(chip, learner->method == RECIPE_DIRECT));
    for (size_t i = chip->section_start[SECTION_PHASES];
         i < chip->section_start[SECTION_PHASES + 1]; i++)
        model->state[i] *= (float)training->shrink;
    return true;
}

// Cross-entropy of one sample. Leaves d loss / d outputs, times `weight`.
static void score_sample(const Model *model, int task, int label, float weight,
                         const float *outputs, float *gradient, Tally *tally) {
    const int classes = model->shapes[task].classes, best = model_decide(model, task, outputs);
    float sum = 0;
    // The floor keeps denormal numbers, which are slow, out of the backward pass.
    for (int i = 0; i < classes; i++)
        sum += gradient[i] = expf(MAX(outputs[i] - outputs[best], -30));
    for (int i = 0; i < model->output_count; i++)
        gradient[i] = i < classes ? gradient[i] * (weight / sum) : 0;
    gradient[label] -= weight;
    tally->samples++;
    tally->merit += best == label;
    tally->loss += logf(sum) - (outputs[label] - outputs[best]);
}

static double sample_weight(const ChipLearner *learner, const Step *step, int task) {
    const ChipTraining *training = &learner->training;
    return step_sample_weight(step, training->tasks[task].weight, training->task_count);
}

static void learn_share(const Chip *chip, const Step *step, int index) {
    const ChipLearner *learner = chip->learner;
    const Model *model = &chip->base;
    Share *share = &learner->shares[index];
    Tile *tile = &share->tile;
    const size_t inputs = (size_t)chip->layers[0].inputs, outputs = (size_t)model->output_count;
    const int start =
        step->first + (int)share_start(step->end - step->first, index, learner->share_count);
    const int end =
        step->first + (int)share_start(step->end - step->first, index + 1, learner->share_count);
    const RandomKey key = random_key(chip->seed, RANDOM_SAMPLE_CHANCES, step->index);
    memset(share->tallies, 0, sizeof share->tallies);
    if (start == end)
        memset(share->gradient, 0, chip_weight_count(chip) * sizeof(float));
    for (int first = start; first < end; first += TILE_SAMPLES) {
        const int count = MIN(TILE_SAMPLES, end - first);
        const Pick *picks = step->picks + first;
        int labels[TILE_SAMPLES];
        for (int i = 0; i < count; i++) {
            const Samples *samples = &learner->data[picks[i].task].train;
            const double jitter = learner->training.tasks[picks[i].task].jitter;
            const uint64_t slot = (uint64_t)first + i;
            image_copy_moved(&samples->images, picks[i].sample,
                             (float)random_between(key, 2 * slot, -jitter, jitter),
                             (float)random_between(key, 2 * slot + 1, -jitter, jitter),
                             tile->values[0] + i * inputs);
            labels[i] = samples->labels[picks[i].sample];
        }
        tile_forward(chip, learner->weights, tile->values[0], count, tile);
        for (int i = 0; i < count; i++)
            score_sample(model, picks[i].task, labels[i],
                         (float)sample_weight(learner, step, picks[i].task),
                         tile->values[chip->layer_count] + i * outputs,
                         tile->gradients[0] + i * outputs, &share->tallies[picks[i].task]);
        tile_backward(chip, learner->weights, count, tile, first > start, share->gradient);
    }
}

static double noise_share(const Chip *chip, const Step *step) {
    const ChipLearner *learner = chip->learner;
    if (learner->method != RECIPE_ROQ_PGL)
        return learner->method == RECIPE_DIRECT || learner->method == RECIPE_ROQ;
    const int64_t stage = step->in_stage * COOLING_STAGES / learner->steps;
    return 1 - (1 - learner->training.cooling) * (double)stage / (COOLING_STAGES - 1);
}

static void build_for_step(const Blocks *blocks, int job, void *user) {
    const Chip *chip = blocks->chip;
    const ChipLearner *learner = user;
    if (is_roq(learner->method))
        blocks->kernels->decompose(&blocks->jobs[job].group, &blocks->jobs[job].values,
                                   &chip->heater);
    if (learner->method == RECIPE_ROQ_PGL)
        blocks_build(blocks, job, FROM_PHASES, false, learner->clean_weights);
    blocks_build(blocks, job, learner->method == RECIPE_ITERATIVE ? FROM_FACTORS : FROM_PHASES,
                 true, learner->weights);
}

static void find_block_gradient(const Blocks *blocks, int job, void *gradient) {
    const BlockJob *own = &blocks->jobs[job];
    const BlockArrays gradients = chip_arrays(blocks->chip, own->layer, gradient);
    blocks->kernels->gradient(&own->group, &own->values,
                              blocks->chip->learner->method == RECIPE_DIRECT ? FROM_PHASES
                                                                             : FROM_FACTORS,
                              &blocks->draws[own->layer], &gradients);
}

static void sum_shares(const ChipLearner *learner, size_t count, int part, float *gradient) {
    const size_t first = share_start(count, part, learner->share_count);
    const int size = (int)(share_start(count, part + 1, learner->share_count) - first);
    memcpy(gradient + first, learner->shares[0].gradient + first, size * sizeof *gradient);
    for (int i = 1; i < learner->share_count; i++)
        cblas_saxpy(size, 1, learner->shares[i].gradient + first, 1, gradient + first, 1);
}

bool chip_gradient(Model *model, const Step *step, float *gradient, Tally *tallies, double *loss) {
    Chip *chip = (Chip *)model;
    ChipLearner *learner = chip->learner;
    Blocks *blocks = &learner->blocks;
    const bool of_blocks = learner->method != RECIPE_FLOAT;
    *loss = 0;
    blocks_draw(blocks, random_key(chip->seed, RANDOM_TRAINING_NOISE, step->index),
                noise_share(chip, step));
#pragma omp parallel num_threads(model->context->threads)
    {
        if (of_blocks)
            blocks_each(blocks, build_for_step, learner);
#pragma omp for
        for (int share = 0; share < learner->share_count; share++)
            learn_share(chip, step, share);
#pragma omp for
        for (int part = 0; part < learner->share_count; part++)
            sum_shares(learner, chip_weight_count(chip), part, gradient);
        if (learner->method == RECIPE_ROQ_PGL) {
#pragma omp single
            *loss = lasso_apply(chip, learner->clean_weights, learner->weights,
                                step_leads(step) ? (float)learner->training.lasso : 0, gradient,
                                learner->scratch);
        }
        if (of_blocks)
            blocks_each(blocks, find_block_gradient, gradient);
    }
    for (const Share *share = learner->shares; share < learner->shares + learner->share_count;
         share++)
        for (int task = 0; task < learner->training.task_count; task++) {
            tallies[task].samples += share->tallies[task].samples;
            tallies[task].merit += share->tallies[task].merit;
            tallies[task].loss += share->tallies[task].loss;
            *loss += sample_weight(learner, step, task) * share->tallies[task].loss;
        }
    return true;
}

// Which of `rounds` equal parts of the span from `start` to `end` this step has reached.
static int round_at(const ChipLearner *learner, int64_t step, double start, double end,
                    int rounds) {
    const double part = ((double)step / (double)learner->steps - start) / (end - start);
    return (int)fmax(0, fmin(rounds, floor(part * rounds + 1e-9)));
}

static void project_factors(const Blocks *blocks, int job, void *snaps) {
    const BlockJob *own = &blocks->jobs[job];
    blocks->kernels->project(&own->group, &own->values);
    if (!*(const bool *)snaps)
        return;
    blocks->kernels->decompose(&own->group, &own->values, &blocks->chip->heater);
    blocks->kernels->build(&own->group, &own->values, FROM_PHASES, &(ChipDraw){}, nullptr,
                           own->values.factors);
}

void chip_after_update(Model *model, const Step *step) {
    Chip *chip = (Chip *)model;
    const ChipLearner *learner = chip->learner;
    const int64_t done = step->in_stage + 1;
    if (learner->method == RECIPE_FLOAT)
        return;
    if (learner->method == RECIPE_DIRECT) {
        const int round = round_at(learner, done, FREEZING_STARTS, FREEZING_ENDS, FREEZING_ROUNDS);
        if (round > round_at(learner, done - 1, FREEZING_STARTS, FREEZING_ENDS, FREEZING_ROUNDS))
            // The last phases have the fewest others to make up for them, so they go slowest.
            freezing_advance(chip, 1 - pow(1 - (double)round / FREEZING_ROUNDS, 3),
                             learner->scratch);
        freezing_enforce(chip);
        return;
    }
    bool snaps = learner->method == RECIPE_ITERATIVE &&
                 round_at(learner, done, 0, 1, ITERATIVE_ROUNDS) >
                     round_at(learner, done - 1, 0, 1, ITERATIVE_ROUNDS);
#pragma omp parallel num_threads(model->context->threads)
    blocks_each(&learner->blocks, project_factors, &snaps);
}

bool chip_finish(Chip *chip, Recipe method) {
    SCOPED_ARENA(scratch, chip->base.context);
    Blocks blocks;
    TRY(blocks_create(&scratch, chip, &blocks));
    TRY(has_own_stage(method) || chip_factorise(chip, false));
    // The other methods end on the grid, with the very codes that their last step was scored on.
    for (int job = 0; method == RECIPE_NAIVE && job < blocks.count; job++)
        blocks.kernels->decompose(&blocks.jobs[job].group, &blocks.jobs[job].values, &chip->heater);
    return chip_settle(chip);
}
