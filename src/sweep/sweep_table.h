// A sweep's result as CSV: a row for each task at each point.
#ifndef ONN_SWEEP_SWEEP_TABLE_H
#define ONN_SWEEP_SWEEP_TABLE_H

#include "base/files.h"

// A FileWriter of a SweepResult.
[[nodiscard]] bool sweep_write_table(Context *context, FILE *stream, const void *content);

#endif
