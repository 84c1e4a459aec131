// The table that turns a sample's features into what drives each input of a chip.
#ifndef ONN_HARDWARE_INPUTS_H
#define ONN_HARDWARE_INPUTS_H

#include "hardware/package.h"

// Each does nothing for a model that does not standardise its inputs.
[[nodiscard]] bool inputs_write(const Package *package);
[[nodiscard]] bool inputs_read(const Package *package);

#endif
