// The stages of training masks. A step costs the oversampling squared, so faithful physics is
// trained first coarsely, then in rounds of corrected readings, and last at full oversampling.
#ifndef ONN_METHODS_COARSE_TO_FINE_H
#define ONN_METHODS_COARSE_TO_FINE_H

#include "methods/stage.h"

typedef struct {
    double epochs, rate;
    double corrected_share, finest_share;
    double steps_a_round; // at most, between corrections
    int most_rounds;
    size_t parameter_count;
    Fidelity coarse, fine; // the same if there is nothing coarser
} CoarseToFine;

// Returns their number. All but the first and the last are corrected.
int coarse_to_fine_stages(const CoarseToFine *recipe, int64_t steps_an_epoch,
                          TrainingStage *stages);

#endif
