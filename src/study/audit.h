// A run's test scores in each of its fidelities, and whether they have converged.
#ifndef ONN_STUDY_AUDIT_H
#define ONN_STUDY_AUDIT_H

#include "study/results.h"
#include "study/study.h"

typedef struct {
    int row_count;
    Scores rows[MAX_FIDELITIES];
    // Where the true fidelity was also scored with more oversampling: that one, and the most that
    // the first task's main figure moved, in any task that has it.
    bool has_convergence;
    Fidelity finer;
    double largest_change;
} Audit;

// Unless `thorough`, a fidelity finer than the true one has a row only if it is cached.
[[nodiscard]] bool audit_measure(Study *study, bool thorough, Audit *audit);

#endif
