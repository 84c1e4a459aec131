#include "mesh/dac.h"

#include "spec/quantity.h"

static bool write_heaters(Context *context, FILE *stream, const void *content) {
    (void)context;
    const Chip *chip = content;
    fputs("layer,block_row,block_col,factor,order,wire_a,wire_b,code,volts\n", stream);
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        const int count = layer->layout.count;
        for (int block = 0; block < layer->block_count; block++)
            for (int item = 0; item < 2 * count; item++) {
                const Mzi *mzi = &layer->layout.mzis[item % count];
                const int code =
                    chip->codes[layer->first_heater + (size_t)item * layer->block_count + block];
                fprintf(stream, "%d,%d,%d,%c,%d,%d,%d,%d,%.12g\n", index,
                        block / layer->block_columns, block % layer->block_columns,
                        item < count ? 'U' : 'V', item % count, mzi->a, mzi->b, code,
                        code * chip->heater.volts_a_code);
            }
    }
    return true;
}

static bool write_ports(Context *context, FILE *stream, const void *content) {
    (void)context;
    const Chip *chip = content;
    fputs("layer,block_row,block_col,wire,sign_u,sign_v,gain\n", stream);
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        const BlockArrays arrays = chip_arrays(chip, index, chip->base.state);
        for (int block = 0; block < layer->block_count; block++)
            for (int wire = 0; wire < layer->layout.size; wire++) {
                const size_t at = (size_t)wire * layer->block_count + block;
                // An attenuator cannot be negative, so V's sign on the same wire takes that over.
                const float sign_v = arrays.signs[layer->size[SECTION_GAINS] + at] *
                                     (arrays.gains[at] < 0 ? -1.0F : 1.0F);
                fprintf(stream, "%d,%d,%d,%d,%.0f,%.0f,%.9g\n", index, block / layer->block_columns,
                        block % layer->block_columns, wire, arrays.signs[at], sign_v,
                        fabsf(arrays.gains[at]));
            }
    }
    return true;
}

bool chip_export(const Model *model, const char *format, const char *folder, json_t *manifest) {
    const Chip *chip = (const Chip *)model;
    Context *context = model->context;
    SCOPED_ARENA(scratch, context);
    int choice;
    TRY(choice_parse(context, format, (const char *const[]){"dac", NULL}, &choice) ||
        BLAME(context, "the format of a mesh"));
    if (!chip_has_codes(chip))
        return REFUSE(
            context,
            "a run of method float has no codes; train another method from it, with train.from");
    const char *heaters = arena_format(&scratch, "%s/heaters.csv", folder),
               *ports = arena_format(&scratch, "%s/ports.csv", folder);
    TRY(heaters && ports && file_write(context, heaters, write_heaters, chip) &&
        file_write(context, ports, write_ports, chip));
    json_object_set_new(manifest, "files", json_pack("[ss]", "heaters.csv", "ports.csv"));
    return true;
}
