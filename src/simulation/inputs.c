#include "simulation/inputs.h"

#include "backend/buffer.h"

enum { BYTE_VALUES = 256 };

static bool share(Arena *arena, const Images *images, Inputs *inputs) {
    Buffer values, byte_fields;
    TRY(buffer_share(arena, inputs->host.values, images->count * image_bytes(images), &values));
    TRY(buffer_share(arena, inputs->host.byte_fields, BYTE_VALUES * sizeof(Pair), &byte_fields));
    inputs->device.values = values.device;
    inputs->device.byte_fields = byte_fields.device;
    return true;
}

bool inputs_create(Arena *arena, const Setup *setup, const Images *images, bool shared,
                   Inputs *inputs) {
    const int *grid = setup->bench->pixels;
    Pair *byte_fields = NEW(arena, Pair, BYTE_VALUES);
    TRY(byte_fields);
    for (int byte = 0; byte < BYTE_VALUES; byte++)
        byte_fields[byte] = input_encode(setup->encoding, (float)byte / (BYTE_VALUES - 1));
    InputSet set = {.type = images->bytes ? INPUT_BYTES : INPUT_REALS,
                    .encoding = setup->encoding,
                    .size = {images->size[0], images->size[1]},
                    .shown = {setup->image_size, setup->image_size},
                    .values = images_data(images),
                    .byte_fields = byte_fields};
    if (images->fields) {
        TRY((set.size[0] <= grid[0] && set.size[1] <= grid[1]) ||
            REFUSE(arena->context,
                   "fields of %dx%d do not fit on the %dx%d grid; they have one value a pixel",
                   set.size[0], set.size[1], grid[0], grid[1]));
        set.type = INPUT_FIELDS;
        set.smooth = true;
        set.shown[0] = set.size[0];
        set.shown[1] = set.size[1];
    }
    *inputs = (Inputs){.host = set, .device = set};
    for (int axis = 0; axis < 2; axis++) {
        TRY(inputs->weights[axis] = NEW(arena, double, input_distinct(&set, axis)));
        for (int pixel = 0; pixel < grid[axis]; pixel++) {
            const int value = input_at_pixel(&set, axis, grid[axis], 0, pixel);
            if (value >= 0)
                inputs->weights[axis][value] += bench_beam_power(setup->bench, axis, pixel);
        }
    }
    return !shared || share(arena, images, inputs);
}

bool inputs_are_complex(const Inputs *inputs) {
    return inputs->host.type == INPUT_FIELDS || inputs->host.encoding == ENCODING_PHASE;
}

double inputs_power(const Inputs *inputs, int index, Pair *values) {
    const InputSet set = inputs->host;
    const int rows = input_distinct(&set, 0), columns = input_distinct(&set, 1);
    double power = 0;
    for (int row = 0; row < rows; row++) {
        float row_power = 0;
        for (int column = 0; column < columns; column++) {
            const Pair value = input_value(&set, index, row, column);
            row_power +=
                (float)inputs->weights[1][column] * (value.re * value.re + value.im * value.im);
            if (values)
                *values++ = value;
        }
        power += inputs->weights[0][row] * row_power;
    }
    return power;
}
