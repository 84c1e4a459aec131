// A run under study, with its data, which is read when it is first needed.
#ifndef ONN_STUDY_STUDY_H
#define ONN_STUDY_STUDY_H

#include "run/run.h"
#include "run/task_data.h"

typedef struct {
    Arena *arena;
    Run *run;
    const Splits *splits; // of each task; given by a caller that already has them
    bool lacks_data;      // it could not be read, and the user has been told
} Study;

[[nodiscard]] bool study_load_data(Study *study, DataNeed need);
// The data must have been loaded.
uint32_t study_test_checksum(const Study *study);

#endif
