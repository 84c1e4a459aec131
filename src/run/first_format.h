// Format 1 split data by position, so its test split holds only while the data is as it was.
#ifndef ONN_RUN_FIRST_FORMAT_H
#define ONN_RUN_FIRST_FORMAT_H

#include "model/model.h"

constexpr json_int_t CHECKSUM_OF_OTHER_DATA = 1LL << 32; // matches none

// From the checkpoint and the stored results beside a run's spec.
DataChecksums first_format_checksums(Context *context, const Spec *spec);

DataChecksums splits_checksums(const Splits *tasks, int task_count);

// Refuses splits of changed data where a test sample may have been trained on, or drops such
// samples where they can be told.
[[nodiscard]] bool first_format_check(Arena *arena, const Model *model, const DataSet *sets,
                                      Splits *splits);

#endif
