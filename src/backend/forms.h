// A reading is a quadratic form of the input pixels. This part of the seam finds the forms from an
// engine's responses to single pixels, a few windows at a time, and applies them to many inputs.
//
//   for each round of windows: begin, (the engine's pass, keep) for each tile of pixels, end
#ifndef ONN_BACKEND_FORMS_H
#define ONN_BACKEND_FORMS_H

#include "backend/engine.h"

typedef struct Forms Forms;

typedef struct {
    bool (*begin)(Forms *forms, Arena *round_arena, int first_window, int end_window);
    // After `detect`: keeps the worker's tile as the responses to these pixels.
    void (*keep)(Forms *forms, int worker, int first_pixel, int count);
    bool (*end)(Forms *forms);
    // From [count][dimension] inputs to [count][window] powers. Workers may be concurrent, and
    // neighbours that are dark in the same pixels may go faster.
    void (*apply)(Forms *forms, int worker, const float *inputs, int count, float *powers);
} FormsOps;

struct Forms {
    const FormsOps *ops;
    Engine *engine;
    const Path *path;
    int pixels;
    int dimension; // `pixels`, or twice that for complex inputs: real parts, then imaginary ones
    float scale;   // of every power
    int workers, tile;  // of `apply`
    bool shares_pixels; // `end` gathers what the whole team has kept
};

// Takes the first fields from `outline`.
[[nodiscard]] Forms *forms_create(Arena *arena, Forms outline);

#endif
