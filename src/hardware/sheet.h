// The build sheet of an export.
#ifndef ONN_HARDWARE_SHEET_H
#define ONN_HARDWARE_SHEET_H

#include "hardware/package.h"

// Writes BUILD.md from the model, and from the manifest's instructions and scores.
[[nodiscard]] bool sheet_write(const Package *package);

#endif
