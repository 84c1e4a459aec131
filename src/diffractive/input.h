// From an image to the field in the input plane.
#ifndef ONN_DIFFRACTIVE_INPUT_H
#define ONN_DIFFRACTIVE_INPUT_H

#include "backend/engine.h"
#include "data/images.h"
#include "spec/spec.h"

// One thread's buffers. An image larger than the input keeps only the pixels that are shown.
typedef struct {
    const Spec *spec;
    int oversampling;
    Source source;
    float complex *values;
    int *index[2];
    int *copies[2]; // grid pixels that show each value, along each axis
    float complex byte_fields[256];
} Input;

[[nodiscard]] bool input_create(Arena *arena, const Spec *spec, int oversampling, Input *input);
// Sets the source's shape for these images, moved by whole grid pixels.
void input_place(Input *input, const Images *images, const int shift[2]);
// Fills in the values, and returns the input power.
double input_encode(Input *input, const Images *images, int image);

#endif
