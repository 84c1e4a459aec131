#include "methods/judging.h"

#include "base/numeric.h"
#include "simulation/readout.h"

// With `skip_easy`, a sample is always backpropagated above this doubt, and below it with a
// chance in proportion, but never less than the floor.
constexpr double FULL_DOUBT = 0.3;
constexpr double LEAST_CHANCE = 0.05;

RandomKey slot_key(const Training *training, const Step *step, int slot) {
    return random_bits(random_key(training->setup.seed, RANDOM_SAMPLE_CHANCES, step->index), slot);
}

PlanRequest training_request(const Setup *setup, const Fidelity *fidelity, int batch) {
    PlanRequest request = setup_request(setup, fidelity, batch);
    request.differentiable = true;
    request.freedom = noise_freedom(&setup->noise);
    return request;
}

bool judging_create(Arena *arena, const Training *training, bool shared, int passes,
                    Judging *judging) {
    const Setup *setup = &training->setup;
    PlanRequest request = training_request(setup, &training->fidelity, passes);
    request.takes_flat = false;
    judging->training = training;
    for (int task = 0; task < training->task_count; task++) {
        TRY(inputs_create(arena, setup, &training->data[task].train.images, shared,
                          &judging->inputs[task]));
        *(judging->inputs[task].host.smooth ? &request.takes_smooth : &request.takes_flat) = true;
    }
    TRY(judging->simulator = simulator_create(arena, setup->bench, &request, setup->cache));
    TRY(judging->poses = NEW(arena, Pose, setup->bench->element_count));
    return (judging->verdicts = NEW(arena, Verdict, training->batch));
}

bool judging_begin_step(Judging *judging, const Step *step, int steps_a_bench) {
    const Setup *setup = &judging->training->setup;
    Conditions conditions = setup_conditions(setup);
    judging->step = step;
    bench_draw(setup->bench, &setup->noise,
               random_key(setup->seed, RANDOM_TRAINING_NOISE, step->index),
               random_key(setup->seed, RANDOM_TRAINING_NOISE, step->index / steps_a_bench),
               judging->poses, &conditions);
    return simulator_set(judging->simulator, &conditions);
}

static double weight_of(const Judging *judging, int task) {
    return step_sample_weight(judging->step, judging->training->tasks[task].weight,
                              judging->training->task_count);
}

bool judging_judge(const Judging *judging, int slot, double power, const float *corrections,
                   double *readings, double *gradient) {
    const Training *training = judging->training;
    const Setup *setup = &training->setup;
    const Pick pick = judging->step->picks[slot];
    const Objective *objective = training->tasks[pick.task].objective;
    const int count = setup->detectors->count;
    const RandomKey key = slot_key(training, judging->step, slot);
    double least[MAX_DETECTORS]; // the loss needs positive readings
    for (int i = 0; i < count; i++) {
        least[i] = readings[i] / 10;
        if (corrections)
            readings[i] = fmax(readings[i] + corrections[i], least[i]);
    }
    readout_add_noise(setup->detectors, &setup->noise, random_bits(key, KEY_READOUT), power,
                      readings);
    for (int i = 0; i < count; i++)
        readings[i] = fmax(readings[i], least[i]);
    const Verdict verdict = judging->verdicts[slot] = objective->kind->judge(
        objective, &training->data[pick.task].train, pick.sample, power, readings, gradient);
    const double chance =
        training->skip_easy ? fmin(1, fmax(LEAST_CHANCE, verdict.doubt / FULL_DOUBT)) : 1;
    const bool chosen = power > 0 && random_uniform(key, KEY_CHANCE) < chance;
    for (int i = 0; i < objective->output_count; i++)
        gradient[i] = chosen ? gradient[i] * weight_of(judging, pick.task) / chance : 0;
    return chosen;
}

bool judging_end_step(const Judging *judging, float *gradient, Tally *tallies, double *loss) {
    for (int slot = judging->step->first; slot < judging->step->end; slot++) {
        const int task = judging->step->picks[slot].task;
        const Verdict *verdict = &judging->verdicts[slot];
        tallies[task].samples++;
        tallies[task].merit += verdict->merit;
        tallies[task].loss += verdict->loss;
        *loss += weight_of(judging, task) * verdict->loss;
    }
    return simulator_collect(judging->simulator, gradient, nullptr);
}
