// A sweep's result as JSON, CSV and a chart.
#ifndef ONN_SWEEP_SWEEP_FILES_H
#define ONN_SWEEP_SWEEP_FILES_H

#include "formats/chart.h"
#include "run/run.h"

enum { SWEEP_FORMAT = 2 };

// "<folder>/<label>-<number in hex>", with a label that is harmless as a file name.
[[nodiscard]] char *sweep_path(Arena *arena, const char *folder, const char *label,
                               uint32_t number);

// Writes JSON, CSV and SVG files that are named after the label and the result itself, and lists
// them in the result. They become the own files of `run`, which may be nullptr, if they lie in it.
[[nodiscard]] bool sweep_files_write(Arena *arena, const Run *run, const char *folder,
                                     const char *label, json_t *result);

// Mean accuracy and its spread against the key with the most values.
[[nodiscard]] bool sweep_chart(Arena *arena, const json_t *result, Chart *chart);

#endif
