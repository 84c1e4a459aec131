// The layers and alignment marks of a mask set. A pixel's depth counts levels down from the
// highest phase.
#ifndef ONN_HARDWARE_MASK_SET_H
#define ONN_HARDWARE_MASK_SET_H

#include "base/context.h"

#include <stdint.h>

constexpr int MOST_ETCH_LEVELS = 256;
constexpr int MARK_BOXES = 10;

// In pixels from the mask's top left corner.
typedef struct {
    double top, left, bottom, right;
} PixelBox;

typedef struct {
    int grid[2];
    double pitch, frame;
    int levels;
    bool binary; // a layer for each etch, not for each depth
} EtchSet;

// Layers are numbered from 1.
int mask_set_layers(const EtchSet *set);
int mask_set_depth(const EtchSet *set, int layer);

// Crosses stand in three corners of the frame, and a square beside the first, so that a turned or
// mirrored mask shows. Together they reach equally far to each side of the mask.
void mask_set_marks(const EtchSet *set, PixelBox marks[static MARK_BOXES]);

// Fills in each pixel's depth from a GDSII file, which may have been edited and moved.
[[nodiscard]] bool mask_set_read(Context *context, const EtchSet *set, const char *path,
                                 uint8_t *depths);

#endif
