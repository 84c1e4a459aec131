// A run's test scores in each of its fidelities, and whether they have converged.
#ifndef ONN_STUDY_AUDIT_H
#define ONN_STUDY_AUDIT_H

#include "study/results.h"
#include "study/study.h"

// Unless `thorough`, a fidelity finer than the true one has a row only if it is cached.
[[nodiscard]] bool audit_measure(Study *study, bool thorough, Audit *audit);

#endif
