#include "hardware/mask_set.h"

#include <math.h>

int mask_set_layers(const EtchSet *set) {
    return set->binary ? (int)ceil(log2(set->levels)) : set->levels - 1;
}

int mask_set_depth(const EtchSet *set, int layer) {
    return set->binary ? 1 << (layer - 1) : layer;
}

static PixelBox box_about(double row, double column, double above, double below,
                          double half_width) {
    return (PixelBox){.top = row + above,
                      .left = column - half_width,
                      .bottom = row + below,
                      .right = column + half_width};
}

void mask_set_marks(const EtchSet *set, PixelBox marks[static MARK_BOXES]) {
    const double half = set->frame / set->pitch / 2, arm = 0.7 * half, bar = 0.1 * half;
    for (int corner = 0; corner < 3; corner++) {
        const double row = corner == 2 ? set->grid[0] + half : -half,
                     column = corner == 1 ? set->grid[1] + half : -half;
        *marks++ = box_about(row, column, -bar, bar, arm);
        *marks++ = box_about(row, column, -arm, -bar, bar);
        *marks++ = box_about(row, column, bar, arm, bar);
    }
    *marks = box_about(-half, 2 * bar, -2 * bar, 2 * bar, 2 * bar);
}
