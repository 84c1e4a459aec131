// A sweep's result as JSON, CSV and a chart.
#ifndef ONN_SWEEP_SWEEP_FILES_H
#define ONN_SWEEP_SWEEP_FILES_H

#include "formats/chart.h"
#include "formats/json.h"

enum { SWEEP_FORMAT = 1 };

// Writes <stem>.json, .csv and .svg, and lists them in the result.
[[nodiscard]] bool sweep_files_write(Arena *arena, const char *stem, json_t *result);

// Mean accuracy and its spread against the key with the most values.
[[nodiscard]] bool sweep_chart(Arena *arena, const json_t *result, Chart *chart);

#endif
