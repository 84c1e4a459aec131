// Saving a sweep's result without harming any file that is there.
#ifndef ONN_SWEEP_SWEEP_FILES_H
#define ONN_SWEEP_SWEEP_FILES_H

#include "run/run.h"
#include "sweep/sweep_result.h"

// "<folder>/<label>-<number in hex>", with a label that is harmless as a file name.
[[nodiscard]] char *sweep_path(Arena *arena, const char *folder, const char *label,
                               uint32_t number);

// Writes JSON, CSV and SVG files that are named after the label and the result itself, and lists
// them in the result. They become the own files of `run`, which may be nullptr, if they lie in it.
[[nodiscard]] bool sweep_files_write(Arena *arena, const Run *run, const char *folder,
                                     const char *label, SweepResult *result);

#endif
