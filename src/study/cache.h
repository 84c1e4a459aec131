// Results that are cached in a run's record: their stored form, and when they still hold.
#ifndef ONN_STUDY_CACHE_H
#define ONN_STUDY_CACHE_H

#include "study/results.h"
#include "study/study.h"
#include "study/task_rule.h"

// False if there is none, or if the test data can be read and has changed.
[[nodiscard]] bool cache_find_measurement(Study *study, const Fidelity *fidelity,
                                          Measurement *measurement);
[[nodiscard]] bool cache_store_measurement(const Study *study, const Measurement *measurement);
// Whether the cached scores in the spec's fidelity are known to be of other test data than this.
bool cache_is_of_other_data(const Run *run, uint32_t test_checksum);

[[nodiscard]] bool cache_find_task_rule(const Run *run, TaskRule *rule);
[[nodiscard]] bool cache_store_task_rule(const Study *study, const TaskRule *rule);

#endif
