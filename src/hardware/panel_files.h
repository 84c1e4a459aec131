// Files with a number for each pixel of an SLM: bitmaps and flatness maps, in every vendor's form.
#ifndef ONN_HARDWARE_PANEL_FILES_H
#define ONN_HARDWARE_PANEL_FILES_H

#include "formats/array.h"
#include "spec/spec.h"

constexpr int FLATNESS_TURN = 1 << 16;

// Room for a bitmap of the panel's size: uint8, or uint16 above 8 bits.
[[nodiscard]] bool greys_create(Arena *arena, const Spec *spec, Array *greys);
[[nodiscard]] bool greys_read(Arena *arena, const Spec *spec, const char *path, Array *greys);

static inline int grey_at(const Array *greys, size_t pixel) {
    return greys->type == TYPE_U16 ? ((const uint16_t *)greys->data)[pixel]
                                   : ((const uint8_t *)greys->data)[pixel];
}

static inline void grey_set(const Array *greys, size_t pixel, int grey) {
    if (greys->type == TYPE_U16)
        ((uint16_t *)greys->data)[pixel] = (uint16_t)grey;
    else
        ((uint8_t *)greys->data)[pixel] = (uint8_t)grey;
}

// Both give uint16 with FLATNESS_TURN to a turn, or no data if the spec has no map. The first reads
// the user's file, and the second an export's copy, where 16 bits have `turn` to a turn.
[[nodiscard]] bool flatness_read(Arena *arena, const Spec *spec, Array *flatness);
[[nodiscard]] bool flatness_read_copy(Arena *arena, const Spec *spec, const char *path, int turn,
                                      Array *flatness);

#endif
