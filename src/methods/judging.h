// What a step does alike by samples and by the operator: draw a bench,
// and judge each sample's readings.
#ifndef ONN_METHODS_JUDGING_H
#define ONN_METHODS_JUDGING_H

#include "methods/method.h"
#include "simulation/inputs.h"
#include "simulation/simulator.h"

// The branches of a sample's key.
enum { KEY_JITTER, KEY_CHANCE = 2, KEY_READOUT };

// A slot is a sample's place in the whole batch.
RandomKey slot_key(const Training *training, const Step *step, int slot);

typedef struct {
    const Training *training;
    const Step *step;
    Inputs inputs[MAX_TASKS];
    Simulator *simulator;
    Pose *poses;
    Verdict *verdicts; // for each slot
} Judging;

// With the data in the back end's memory if `shared`, and room for `passes` at once.
[[nodiscard]] bool judging_create(Arena *arena, const Training *training, bool shared, int passes,
                                  Judging *judging);
// A draw of the gaps and the wavelength lasts `steps_a_bench`, since its kernels must be found.
[[nodiscard]] bool judging_begin_step(Judging *judging, const Step *step, int steps_a_bench);
// Adds the `corrections`, which may be null, and the detectors' noise to the readings, and writes
// the step's gradient on them. Returns whether to backpropagate; if not, the gradient is zero.
bool judging_judge(const Judging *judging, int slot, double power, const float *corrections,
                   double *readings, double *gradient);
// Once all this rank's samples are judged and backpropagated.
[[nodiscard]] bool judging_end_step(const Judging *judging, float *gradient, Tally *tallies,
                                    double *loss);

#endif
