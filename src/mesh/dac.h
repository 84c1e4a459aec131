// The tables that drive a chip's heaters and set its ports.
#ifndef ONN_MESH_DAC_H
#define ONN_MESH_DAC_H

#include "mesh/chip.h"

bool chip_export(const Model *model, const char *format, const char *folder, json_t *manifest);

#endif
