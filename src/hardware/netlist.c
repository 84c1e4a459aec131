// A SAX netlist for each layer: taps share the inputs among the blocks and sum their outputs.
#include "hardware/inputs.h"
#include "mesh/chip.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

static const char SAX_MODELS[] = {
#embed "sax_models.py" suffix(, 0)
};

typedef struct {
    char text[64];
} Name;

static Name name_of(const char *format, ...) PRINTF_LIKE(1);

static Name name_of(const char *format, ...) {
    Name name;
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-security.VAList): the analyser doesn't know C23's va_start
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

static json_t *add_circuit(json_t *netlist, Name name) {
    json_t *circuit = json_pack("{s:{}, s:{}, s:{}}", "instances", "connections", "ports");
    json_object_set_new(netlist, name.text, circuit);
    return circuit;
}

static void add_part(json_t *circuit, Name name, const char *component, json_t *settings) {
    json_object_set_new(json_object_get(circuit, "instances"), name.text,
                        json_pack("{s:s, s:o}", "component", component, "settings", settings));
}

// A name without a comma is one of the circuit's own ports.
static void join(json_t *circuit, Name from, Name to) {
    const bool inner = strchr(from.text, ',');
    json_object_set_new(json_object_get(circuit, inner ? "connections" : "ports"), from.text,
                        json_string(to.text));
}

// Leads a wire, whose loose end is `end`, through one port pair of a part.
static void thread(json_t *circuit, Name *end, Name part, int port) {
    join(circuit, *end, name_of("%s,in%d", part.text, port));
    *end = name_of("%s,out%d", part.text, port);
}

typedef struct {
    const Chip *chip;
    int layer;
    float largest_gain;
    Name *ends;
} Layer;

static void add_factor(json_t *circuit, const Layer *own, int block, int factor) {
    const ChipLayer *layer = &own->chip->layers[own->layer];
    const BlockArrays arrays = chip_arrays(own->chip, own->layer, own->chip->base.state);
    const int size = layer->layout.size, count = layer->layout.count;
    for (int i = 0; i < count; i++) {
        const size_t at = (size_t)(factor * count + i) * layer->block_count + block;
        const double volts =
            chip_has_codes(own->chip)
                ? own->chip->codes[layer->first_heater + at] * own->chip->heater.volts_a_code
                : sqrt((double)arrays.phases[at] / arrays.gammas[at]);
        const Name name = name_of("%c%d", "uv"[factor], i);
        add_part(circuit, name, "mzi",
                 json_pack("{s:f, s:f}", "volts", volts, "gamma", arrays.gammas[at]));
        thread(circuit, &own->ends[layer->layout.mzis[i].a], name, 0);
        thread(circuit, &own->ends[layer->layout.mzis[i].b], name, 1);
    }
    for (int wire = 0; wire < size; wire++) {
        const float gain = factor ? arrays.gains[(size_t)wire * layer->block_count + block] : 1;
        const bool flips =
            (arrays.signs[(size_t)(factor * size + wire) * layer->block_count + block] < 0) !=
            (gain < 0);
        Name name = name_of("sign_%c%d", "uv"[factor], wire);
        add_part(circuit, name, "phase_shifter", json_pack("{s:f}", "phase", flips * PI));
        thread(circuit, &own->ends[wire], name, 0);
        if (!factor)
            continue;
        add_part(circuit, name = name_of("gain%d", wire), "gain",
                 json_pack("{s:f}", "amplitude", (double)fabsf(gain) / own->largest_gain));
        thread(circuit, &own->ends[wire], name, 0);
    }
}

static void add_block(json_t *netlist, json_t *top, const Layer *own, int block) {
    const ChipLayer *layer = &own->chip->layers[own->layer];
    const Name name =
        name_of("block_%d_%d", block / layer->block_columns, block % layer->block_columns);
    json_t *circuit = add_circuit(netlist, name);
    add_part(top, name, name.text, json_object());
    for (int wire = 0; wire < layer->layout.size; wire++)
        own->ends[wire] = name_of("in%d", wire);
    add_factor(circuit, own, block, 1);
    add_factor(circuit, own, block, 0);
    for (int wire = 0; wire < layer->layout.size; wire++)
        join(circuit, name_of("out%d", wire), own->ends[wire]);
}

// A chain of taps from `end` that shares it evenly among a column of blocks' inputs, or a row's
// outputs.
static void add_chain(json_t *top, const ChipLayer *layer, Name end, int wire, bool inputs) {
    const int size = layer->layout.size, count = inputs ? layer->block_rows : layer->block_columns;
    for (int i = 0; i < count; i++) {
        const Name port = inputs ? name_of("block_%d_%d,in%d", i, wire / size, wire % size)
                                 : name_of("block_%d_%d,out%d", wire / size, i, wire % size);
        const Name tap = name_of("%s_%d_%d", inputs ? "split" : "sum", wire, i);
        if (i < count - 1) {
            add_part(top, tap, "tap", json_pack("{s:f}", "share", 1.0 / (count - i)));
            thread(top, &end, tap, 0);
        }
        join(top, end, port);
        end = name_of("%s,out1", tap.text);
    }
}

static bool write_layer(const Package *package, int index) {
    const Chip *chip = (const Chip *)package->model;
    SCOPED_ARENA(scratch, chip->base.context);
    const ChipLayer *layer = &chip->layers[index];
    Layer own = {.chip = chip,
                 .layer = index,
                 .largest_gain = 1e-30F,
                 .ends = NEW(&scratch, Name, layer->layout.size)};
    json_t *netlist = json_hold(&scratch, json_object());
    const char *path = package_add(package, name_of("layer.%d.json", index).text);
    TRY(own.ends && netlist && path);
    for (size_t i = 0; i < layer->size[SECTION_GAINS]; i++)
        own.largest_gain =
            fmaxf(own.largest_gain, fabsf(chip_section(chip, index, SECTION_GAINS)[i]));
    json_t *top = add_circuit(netlist, name_of("layer"));
    for (int block = 0; block < layer->block_count; block++)
        add_block(netlist, top, &own, block);
    for (int wire = 0; wire < layer->inputs; wire++)
        add_chain(top, layer, name_of("in%d", wire), wire, true);
    for (int wire = 0; wire < layer->outputs; wire++) {
        const Name amplifier = name_of("amplifier%d", wire);
        add_part(top, amplifier, "gain",
                 json_pack("{s:f}", "amplitude", own.largest_gain * sqrt(layer->block_count)));
        join(top, name_of("out%d", wire), name_of("%s,out0", amplifier.text));
        add_chain(top, layer, name_of("%s,in0", amplifier.text), wire, false);
    }
    return json_write(scratch.context, path, netlist);
}

static bool write_netlists(const Package *package) {
    const Chip *chip = (const Chip *)package->model;
    for (int layer = 0; layer < chip->layer_count; layer++) {
        TRY(context_progress(chip->base.context, "writing", layer, chip->layer_count));
        TRY(write_layer(package, layer));
    }
    package_instruct(package, "Each layer's netlist is for SAX, with the models in models.py. Its "
                              "S-parameter from port in(j) to out(i) is weight (i, j).");
    package_instruct(
        package,
        "All parts are passive but the output amplifiers, which may be left to the electronics.");
    TRY(inputs_write(package));
    const char *path = package_add(package, "models.py");
    TRY(path);
    return file_write_text(chip->base.context, path, SAX_MODELS);
}

const Format FORMAT_NETLIST = {.families = 1 << FAMILY_MESH, .write = write_netlists};
