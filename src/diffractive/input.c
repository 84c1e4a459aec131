#include "diffractive/input.h"

#include "base/numeric.h"

#include <math.h>
#include <string.h>

static float complex encode(Encoding encoding, float value) {
    if (encoding == ENCODING_PHASE)
        return (float complex)cexp(I * PI * value);
    return encoding == ENCODING_INTENSITY ? sqrtf(value) : value;
}

// floor((index + 0.5) * from / to), exactly.
static int nearest(int index, int from, int to) {
    return (int)((2 * (int64_t)index + 1) * from / (2 * (int64_t)to));
}

bool input_create(Arena *arena, const Spec *spec, int oversampling, Input *input) {
    const size_t size = (size_t)spec->input.size;
    *input = (Input){spec, oversampling, .values = NEW(arena, float complex, size *size)};
    TRY(input->source.values = input->values);
    for (int axis = 0; axis < 2; axis++) {
        TRY(input->source.index[axis] = input->index[axis] =
                NEW(arena, int, (size_t)spec->optics.grid[axis] * oversampling));
        TRY(input->copies[axis] = NEW(arena, int, size));
    }
    for (int byte = 0; byte < 256; byte++)
        input->byte_fields[byte] = encode(spec->input.encoding, (float)byte / 255);
    return true;
}

void input_place(Input *input, const Images *images, const int shift[2]) {
    const int size = input->spec->input.size, *grid = input->spec->optics.grid;
    for (int axis = 0; axis < 2; axis++) {
        const int kept = input->source.size[axis] = MIN(images->size[axis], size);
        const int start = (grid[axis] - size) / 2 + shift[axis];
        int *index = input->index[axis];
        memset(input->copies[axis], 0, kept * sizeof(int));
        for (int pixel = 0; pixel < grid[axis]; pixel++) {
            const bool lit = pixel >= start && pixel < start + size;
            const int value = lit ? nearest(pixel - start, kept, size) : -1;
            if (lit)
                input->copies[axis][value]++;
            for (int k = 0; k < input->oversampling; k++)
                *index++ = value;
        }
    }
}

double input_encode(Input *input, const Images *images, int image) {
    const int *kept = input->source.size, *size = images->size;
    float complex *value = input->values;
    double power = 0;
    for (int row = 0; row < kept[0]; row++) {
        const size_t start =
            image * image_area(images) + (size_t)nearest(row, size[0], kept[0]) * size[1];
        float row_power = 0;
        for (int column = 0; column < kept[1]; column++, value++) {
            const size_t at =
                start + (kept[1] == size[1] ? column : nearest(column, size[1], kept[1]));
            *value = images->bytes ? input->byte_fields[images->bytes[at]]
                                   : encode(input->spec->input.encoding, images->values[at]);
            row_power += (float)input->copies[1][column] *
                         (crealf(*value) * crealf(*value) + cimagf(*value) * cimagf(*value));
        }
        power += (double)input->copies[0][row] * row_power;
    }
    return power;
}
