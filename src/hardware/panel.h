// A spatial light modulator: where a mask lies on it, and what each grey shows.
#ifndef ONN_HARDWARE_PANEL_H
#define ONN_HARDWARE_PANEL_H

#include "formats/array.h"
#include "spec/spec.h"

typedef struct {
    const Spec *spec;
    int bin;       // panel pixels to a mask pixel, along each axis
    int direction; // 1 if the delay rises with the grey, and -1 if it falls
    int choice_count;
    ResponseRow *greys;   // what each grey shows
    ResponseRow *choices; // those to choose from, by phase
    Array flatness;       // as `flatness_read` gives it
} Panel;

// Refuses `slm` keys that an export would, so that no training is spent on a mask that the panel
// cannot show. The direction may still be unstated.
[[nodiscard]] bool panel_check_before_training(Context *context, const Spec *spec);

// Checks the `slm` keys, and fills in the automatic ones.
[[nodiscard]] bool panel_settle(Context *context, Spec *spec);
// A new bitmap needs a direction that the user gave, or a measured table.
[[nodiscard]] bool panel_check_direction(Context *context, const Spec *spec);

// Of a settled spec. The panel is flat until it is given a map.
[[nodiscard]] bool panel_create(Arena *arena, const Spec *spec, Panel *panel);
int panel_nearest_grey(const Panel *panel, double phase);
// What the flatness map adds at a panel pixel, in radians.
double panel_correction(const Panel *panel, size_t pixel);

#endif
