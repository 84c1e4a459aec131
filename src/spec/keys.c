#include "spec/keys.h"

#include "base/numeric.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

const char *const FAMILY_NAMES[] = {"diffractive", "mesh", NULL};

#define INTEGER(field, fallback, low, high) KIND_INTEGER, field, fallback, low, high, NULL
#define NUMBER(field, fallback, low, high) KIND_NUMBER, field, fallback, low, high, NULL
#define LENGTH(field, fallback, low, high) KIND_LENGTH, field, fallback, low, high, NULL
#define CHOICE(field, fallback, names) KIND_CHOICE, field, fallback, 0, 0, names
#define FLAG(field, fallback) KIND_FLAG, field, fallback, 0, 0, NULL

#define AT(field) offsetof(Spec, field)
#define TASK(field) offsetof(TaskSpec, field)

#define LAYER(field) offsetof(MeshLayerSpec, field)

enum {
    CHIP_NOISE = FOR_MESH | ADJUSTABLE,
    OPTICS = FOR_DIFFRACTIVE | ADJUSTABLE,
    READOUT = OPTICS | OF_READOUT,
    EXPORT = OPTICS | OF_EXPORT,
    MOST_PIXELS = 1 << 20
};

// Keys of one section stand together, in the order in which they are written.
const Key KEYS[] = {
    {"format", FOR_ALL, INTEGER(AT(format), "1", 1, INT_MAX), "version of the spec format"},
    {"model", FOR_ALL, CHOICE(AT(family), NULL, FAMILY_NAMES), "the kind of network"},

    {"optics.wavelength", OPTICS, LENGTH(AT(optics.wavelength), "532nm", 1e-10, 10),
     "of the light"},
    {"optics.pitch", OPTICS, LENGTH(AT(optics.pitch), "36um", 1e-10, 10), "width of a pixel"},
    {"optics.grid", FOR_DIFFRACTIVE, KIND_GRID, AT(optics.grid), "200", 1, MOST_PIXELS, NULL,
     "pixels a side, or [rows, columns]"},
    {"optics.distance", OPTICS, KIND_LENGTHS, AT(optics.distance), "auto", 0, 1e6, NULL,
     "every gap, or a list with one length a gap; auto scales 30cm with the geometry"},
    {"optics.physics", OPTICS, CHOICE(AT(optics.physics), "faithful", PHYSICS_NAMES),
     "faithful has open edges and flat pixels; the others flatter a design"},
    {"optics.method", OPTICS, CHOICE(AT(optics.method), "auto", METHOD_NAMES),
     "auto takes the faster Fresnel form where it is within 1%"},
    {"optics.oversample", OPTICS, INTEGER(AT(optics.oversample), "auto", 2, 10),
     "samples a pixel under faithful physics; auto is 2, 4 or 8, from the geometry"},

    {"layers.shared", FOR_DIFFRACTIVE, INTEGER(AT(layers.shared), "4", 0, MAX_LAYERS),
     "masks before the splitter"},
    {"layers.per_task", FOR_DIFFRACTIVE, INTEGER(AT(layers.per_task), "2", 0, MAX_LAYERS),
     "masks in each task's arm"},

    {"layers.outputs", FOR_MESH, INTEGER(LAYER(outputs), "auto", 1, 1 << 16),
     "auto is 64, or the number of classes in the last layer"},
    {"layers.block", FOR_MESH, INTEGER(LAYER(block), "auto", 1, 256),
     "wires of each mesh; auto is 10 where that divides the outputs, or else 8"},

    {"masks.levels", OPTICS, INTEGER(AT(masks.levels), "0", 0, 1 << 16),
     "phase levels that a pixel can take; 0 for any phase"},
    {"masks.index", OPTICS, NUMBER(AT(masks.index), "0", 0, 100),
     "refractive index of printed or etched plates; 0 for none"},
    {"masks.extinction", OPTICS, NUMBER(AT(masks.extinction), "0", 0, 10),
     "the index's imaginary part, which makes thick pixels darker"},
    {"masks.response", OPTICS, KIND_RESPONSE, AT(masks.response), "none", 0, 0, NULL,
     "an SLM's measured table: a path, or [[grey, phase, amplitude], ...]"},
    {"input.size", FOR_MESH, INTEGER(AT(input.size), "12", 1, 256),
     "pixels a side that an image is reduced to"},
    {"input.size", FOR_DIFFRACTIVE, INTEGER(AT(input.size), "auto", 1, MOST_PIXELS),
     "pixels a side that an image is enlarged to; auto is 42% of the grid"},
    {"input.encoding", FOR_DIFFRACTIVE,
     CHOICE(AT(input.encoding), "intensity", NAME_LIST("amplitude", "intensity", "phase")),
     "a pixel x becomes the field x, sqrt(x) or exp(i pi x)"},

    {"readout.arms", OPTICS, CHOICE(AT(readout.arms), "combined", NAME_LIST("combined", "gated")),
     "combined sums all arms; gated opens only the task's own"},
    {"readout.detectors", FOR_DIFFRACTIVE,
     CHOICE(AT(readout.detectors), "shared", NAME_LIST("shared", "per_task")),
     "one set for all tasks, or one set each"},
    {"readout.differential", FOR_DIFFRACTIVE, FLAG(AT(readout.differential), "false"),
     "two detectors a class, scored (plus - minus) / (plus + minus)"},
    {"readout.size", FOR_DIFFRACTIVE, INTEGER(AT(readout.size), "auto", 1, MOST_PIXELS),
     "pixels a side of each detector; auto is a tenth of the grid, or less to fit"},
    {"readout.regions", FOR_DIFFRACTIVE, KIND_REGIONS, AT(readout.regions), "auto", 0, MOST_PIXELS,
     NULL, "detectors by hand, in class order: [[row, column, height, width], ...]"},

    {"mesh.topology", FOR_MESH, CHOICE(AT(mesh.topology), "reck", TOPOLOGY_NAMES),
     "francis is ROQ's order, and cannot be laid out flat"},

    {"control.bits", FOR_MESH, INTEGER(AT(control.bits), "4", 1, 16), "of each heater's DAC"},
    {"control.v_max", FOR_MESH, NUMBER(AT(control.v_max), "10.8", 1e-3, 1e4),
     "volts at the highest code"},
    {"control.v_pi", FOR_MESH, NUMBER(AT(control.v_pi), "4.36", 1e-3, 1e4),
     "volts for a phase of pi"},
    {"control.gain_bits", FOR_MESH | ADJUSTABLE, INTEGER(AT(control.gain_bits), "0", 0, 16),
     "of each gain's magnitude, up to its layer's largest; 0 for exact gains"},
    {"control.resistance", FOR_MESH | ADJUSTABLE, NUMBER(AT(control.resistance), "1000", 1e-3, 1e9),
     "ohms of a heater, for the reported power"},

    {"control.gammas", FOR_MESH | ADJUSTABLE, KIND_PATH, AT(control.gammas), "none", 0, 0, NULL,
     "a table of each heater's measured gamma"},
    {"tasks.name", FOR_ALL, KIND_NAME, TASK(name), NULL, 0, 0, NULL, "what results call the task"},
    {"tasks.data", FOR_ALL | ADJUSTABLE, KIND_DATA, TASK(data), NULL, 0, 0, NULL,
     "mnist, fashion-mnist, drawn-digits (generated), or a path"},
    {"tasks.decide", FOR_DIFFRACTIVE, CHOICE(TASK(decide), "max", NAME_LIST("max", "min")),
     "the brightest or the darkest detector wins"},
    {"tasks.weight", FOR_ALL, NUMBER(TASK(weight), "1", 1e-6, 1e6), "of this task's loss"},
    {"tasks.jitter", FOR_MESH, NUMBER(TASK(jitter), "auto", 0, 1),
     "training images move at random by up to this much of an input pixel; auto is 0.5 for direct "
     "on images, or else 0"},
    {"tasks.jitter", FOR_DIFFRACTIVE, NUMBER(TASK(jitter), "0", 0, 1e4),
     "training images move at random by up to this many grid pixels"},

    {"train.method", FOR_MESH,
     CHOICE(AT(train.method), "direct",
            NAME_LIST("direct", "roq", "roq_pgl", "iterative", "naive", "float")),
     "direct trains the phases; the others are those of Gu et al."},
    {"train.from", FOR_DIFFRACTIVE, KIND_PATH, AT(train.from), "none", 0, 0, NULL,
     "an earlier run whose masks are the start"},
    {"train.from", FOR_MESH, KIND_PATH, AT(train.from), "none", 0, 0, NULL,
     "an earlier run whose full-precision weights replace the first stage"},
    {"train.epochs", FOR_MESH, NUMBER(AT(train.epochs), "auto", 0, 1e6),
     "of the method's own stage; auto is 250 for direct, 100 for the two roq, or else 30"},
    {"train.float_epochs", FOR_MESH, NUMBER(AT(train.float_epochs), "auto", 0, 1e6),
     "of the full-precision stage before it; auto is 2 for direct and 20 for the others, or epochs "
     "if less"},
    {"train.batch", FOR_MESH, INTEGER(AT(train.batch), "256", 1, 1 << 20),
     "samples a step, of all tasks together"},
    {"train.rate", FOR_MESH, NUMBER(AT(train.rate), "auto", 1e-9, 100),
     "Adam's peak learning rate; auto is 0.025 for direct and 0.005 for the others"},
    {"train.float_rate", FOR_MESH, NUMBER(AT(train.float_rate), "0.005", 1e-9, 100),
     "the same for the full-precision stage"},
    {"train.shrink", FOR_MESH, NUMBER(AT(train.shrink), "auto", 0, 1),
     "direct: scales the starting phases, since small ones suffer less noise; auto is 0.3, or 1 "
     "with train.from"},
    {"train.lasso", FOR_MESH, NUMBER(AT(train.lasso), "0.0003", 0, 1e3),
     "roq_pgl: weight of the protective group lasso"},
    {"train.cooling", FOR_MESH, NUMBER(AT(train.cooling), "0.6", 0, 1),
     "roq_pgl: the share of the noise that is left in the last of four stages"},
    {"train.epochs", FOR_DIFFRACTIVE, NUMBER(AT(train.epochs), "10", 0, 1e6),
     "passes over the largest task; may be a fraction"},
    {"train.batch", FOR_DIFFRACTIVE, INTEGER(AT(train.batch), "64", 1, 1 << 20),
     "samples a step, of all tasks together"},
    {"train.rate", FOR_DIFFRACTIVE, NUMBER(AT(train.rate), "0.05", 1e-9, 100),
     "Adam's peak learning rate, which then falls linearly to zero"},
    {"train.seed", FOR_ALL, INTEGER(AT(train.seed), "0", 0, INT_MAX),
     "for the start, the order of samples and noise"},
    {"train.limit", FOR_ALL, INTEGER(AT(train.limit), "0", 0, INT_MAX),
     "training samples a task; 0 for all"},
    {"train.validation", FOR_ALL, NUMBER(AT(train.validation), "0.05", 0, 0.9),
     "share of the training data that is held out for the history"},
    {"train.loss", FOR_DIFFRACTIVE,
     CHOICE(AT(train.loss), "cross_entropy", NAME_LIST("cross_entropy", "paper")),
     "paper is the squared error of a log-softmax (Li et al., Eq. 5-6)"},
    {"train.temperature", FOR_DIFFRACTIVE, NUMBER(AT(train.temperature), "auto", 1e-6, 1e6),
     "scale from readings to logits; higher accepts a fainter contrast"},
    {"train.smoothing", FOR_DIFFRACTIVE, NUMBER(AT(train.smoothing), "0.02", 0, 0.9),
     "label smoothing"},
    {"train.efficiency", FOR_DIFFRACTIVE, NUMBER(AT(train.efficiency), "0.036", 0, 1),
     "cross-entropy: the share of the light that should reach a task's detectors"},
    {"train.light", FOR_DIFFRACTIVE, NUMBER(AT(train.light), "0.1", 0, 100),
     "weight of missing that share, as log(goal / efficiency)^2"},
    {"train.l2", FOR_DIFFRACTIVE, NUMBER(AT(train.l2), "0", 0, 1e6),
     "weight of the paper's adjusted L2 term on the per-task masks"},
    {"train.roughness", FOR_DIFFRACTIVE, NUMBER(AT(train.roughness), "1.5", 0, 3.2),
     "phases start uniform within this many radians of zero"},
    {"train.skip_easy", FOR_DIFFRACTIVE, FLAG(AT(train.skip_easy), "true"),
     "backpropagate only a reweighted sample of what is already well classified"},
    {"train.whiten", FOR_DIFFRACTIVE, INTEGER(AT(train.whiten), "0", 0, 64),
     "main directions of the data to damp in the gradient; 0 for the plain gradient"},
    {"train.fine_share", FOR_DIFFRACTIVE, NUMBER(AT(train.fine_share), "0.45", 0, 1),
     "faithful physics: share of the steps on corrected readings"},
    {"train.finest_share", FOR_DIFFRACTIVE, NUMBER(AT(train.finest_share), "0.001", 0, 1),
     "faithful physics: share of the steps, the last, at full oversampling"},

    {"noise.phase", OPTICS | RANDOM, NUMBER(AT(noise.phase), "0", 0, 100),
     "standard deviation of each mask pixel's phase, in radians"},
    {"noise.detector", READOUT | RANDOM, NUMBER(AT(noise.detector), "0", 0, 1e4),
     "standard deviation at each detector pixel, relative to the sample's mean there"},
    {"noise.detector_mean", READOUT, NUMBER(AT(noise.detector_mean), "0", -1e4, 1e4),
     "mean of that noise, on the same scale"},
    {"noise.photons", READOUT | RANDOM, NUMBER(AT(noise.photons), "0", 0, 1e30),
     "photons that enter with each image, for shot noise; 0 for none"},
    {"noise.reading", READOUT | RANDOM, NUMBER(AT(noise.reading), "0", 0, 1e4),
     "standard deviation of each reading, relative to the sample's mean reading"},
    {"noise.splitter", OPTICS, NUMBER(AT(noise.splitter), "0", -0.5, 0.5),
     "fixed offset of the first arm's share of the power"},
    {"noise.shift", OPTICS | RANDOM, LENGTH(AT(noise.shift), "0um", 0, 1),
     "each mask is displaced by up to this length, along both axes"},
    {"noise.gap", OPTICS | RANDOM, LENGTH(AT(noise.gap), "0um", 0, 1e6),
     "each gap is longer or shorter by up to this length"},
    {"noise.wavelength", OPTICS | RANDOM, LENGTH(AT(noise.wavelength), "0um", 0, 10),
     "the source drifts by up to this length, either way"},
    {"noise.crosstalk", OPTICS, NUMBER(AT(noise.crosstalk), "0", 0, 0.25),
     "share of a pixel's phase that each of its four neighbours replaces"},
    {"noise.gamma", CHIP_NOISE | RANDOM, NUMBER(AT(noise.gamma), "0", 0, 100),
     "standard deviation of each heater's gamma, in radians a volt squared"},
    {"noise.crosstalk", CHIP_NOISE, NUMBER(AT(noise.crosstalk), "0", 0, 1),
     "share of a heater's phase that reaches each neighbour"},
    {"noise.dead", CHIP_NOISE | RANDOM, NUMBER(AT(noise.dead), "0", 0, 1),
     "share of heaters that stay cold"},
    {"noise.gain", CHIP_NOISE | RANDOM, NUMBER(AT(noise.gain), "0", 0, 10),
     "relative standard deviation of each gain"},
    {"noise.bits", CHIP_NOISE, INTEGER(AT(noise.bits), "0", 0, 16),
     "of another DAC, that the trained voltages are rounded to; 0 for none"},
    {"slm.size", EXPORT, KIND_GRID, AT(slm.size), "auto", 1, 1 << 14, NULL,
     "the panel's [rows, columns]; auto just holds the mask"},
    {"slm.pitch", EXPORT, LENGTH(AT(slm.pitch), "auto", 1e-10, 10),
     "of the panel; optics.pitch must be a whole multiple of it, and auto is the same"},
    {"slm.position", EXPORT, KIND_GRID, AT(slm.position), "auto", 0, 1 << 14, NULL,
     "the panel's [row, column] of the mask's top left corner; auto is centred"},
    {"slm.bits", EXPORT, INTEGER(AT(slm.bits), "auto", 1, 16),
     "of a grey value; auto is 8, or what masks.response needs"},
    {"slm.grey_2pi", EXPORT, NUMBER(AT(slm.grey_2pi), "auto", 2, 1e6),
     "the grey that would give 2 pi; auto is one past the highest"},
    {"slm.direction", EXPORT, CHOICE(AT(slm.direction), "rising", NAME_LIST("rising", "falling")),
     "what the delay does as the grey rises"},
    {"slm.flatness", EXPORT, KIND_PATH, AT(slm.flatness), "none", 0, 0, NULL,
     "the vendor's flatness map, a PNG or BMP of the panel's size"},
    {"plate.base", EXPORT, LENGTH(AT(plate.base), "auto", 1e-9, 1),
     "stl: thickness under the steps; auto is a hundredth of the width"},
    {"plate.frame", EXPORT, LENGTH(AT(plate.frame), "auto", 1e-9, 1),
     "width of the border that holds the marks; auto is a sixteenth of the width"},
    {"plate.mask_set", EXPORT,
     CHOICE(AT(plate.mask_set), "binary", NAME_LIST("binary", "multilevel")),
     "gds: a layer for each etch, or for each depth"},
};

const int KEY_COUNT = COUNT_OF(KEYS);
_Static_assert(COUNT_OF(KEYS) <= MAX_KEYS, "raise MAX_KEYS");

static const ListSection LISTS[] = {
    {"tasks", FOR_ALL, AT(task_count), AT(tasks), sizeof(TaskSpec), MAX_TASKS,
     "[{name: digits, data: mnist}]"},
    {"layers", FOR_MESH, AT(mesh_layer_count), AT(mesh_layers), sizeof(MeshLayerSpec), MAX_LAYERS,
     "[{outputs: 64, block: 8}, {outputs: 10, block: 10}]"},
};

int key_section_length(const Key *key) {
    const char *dot = strchr(key->path, '.');
    return dot ? (int)(dot - key->path) : 0;
}

bool key_is_in(const Key *key, const char *section) {
    const size_t length = (size_t)key_section_length(key);
    return length > 0 && length == strlen(section) && strncasecmp(key->path, section, length) == 0;
}

const ListSection *key_list(const Key *key, Family family) {
    for (const ListSection *list = LISTS; list < LISTS + COUNT_OF(LISTS); list++)
        if (list->flags & (1 << family) && key_is_in(key, list->name))
            return list;
    return NULL;
}

const ListSection *list_section(const char *name, Family family) {
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (key_is_in(key, name))
            return key_list(key, family);
    return NULL;
}

void *key_field(const Key *key, const Spec *spec, int item) {
    const ListSection *list = key_list(key, spec->family);
    return (char *)spec + key->offset + (list ? list->offset + item * list->item_size : 0);
}

int *list_count(const ListSection *list, const Spec *spec) {
    return (int *)((char *)spec + list->count_offset);
}

const Key *key_find(const char *path, Family family) {
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (key_applies(key, family) && strcasecmp(key->path, path) == 0)
            return key;
    return NULL;
}

static int edit_distance(const char *typed, const char *name, int length) {
    int row[NAME_SIZE];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; typed[i] && i < NAME_SIZE; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int replaced = diagonal + (tolower((unsigned char)typed[i]) != name[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, 1 + MIN(row[j], row[j - 1]));
        }
    }
    return row[length];
}

void key_refuse_unknown(Context *context, const char *path, Family family) {
    const char *dot = strrchr(path, '.'), *last_part = dot ? dot + 1 : path, *nearest = "";
    int best = INT_MAX, nearest_length = 0;
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++) {
        if (!key_applies(key, family))
            continue;
        const int length = (int)strlen(key->path), section = key_section_length(key);
        const char *name = key->path + section + (section > 0);
        // A misspelt key, the right name in the wrong section, or a misspelt section.
        const int distances[] = {2 * edit_distance(path, key->path, length),
                                 2 * edit_distance(last_part, name, (int)strlen(name)) + 3,
                                 !dot && section ? 2 * edit_distance(path, key->path, section)
                                                 : INT_MAX};
        for (int i = 0; i < COUNT_OF(distances); i++)
            if (distances[i] < best) {
                best = distances[i];
                nearest = key->path;
                nearest_length = i == 2 ? section : length;
            }
    }
    context_set_error(context, STATUS_BAD_INPUT,
                      "unknown key '%.80s' for a %s model; did you mean '%.*s'?", path,
                      FAMILY_NAMES[family], nearest_length, nearest);
}

void spec_blame(Context *context, const Spec *spec, const char *key) {
    const Key *found = key_find(key, spec->family);
    const int line = found ? spec->lines[found - KEYS] : 0;
    if (line > 0)
        context_prefix_error(context, "%s:%d: %s", spec->source, line, key);
    else
        context_prefix_error(context, "%s: %s%s", spec->source, key, line ? " (as set)" : "");
}

bool spec_was_set(const Spec *spec, const char *key) {
    return spec->lines[key_find(key, spec->family) - KEYS] < 0;
}

Effect key_effect(const Key *key) {
    if (!(key->flags & ADJUSTABLE))
        return EFFECT_TRAINING;
    return key->flags & OF_EXPORT ? EFFECT_EXPORT
                                  : (key->flags & OF_READOUT ? EFFECT_READOUT : EFFECT_OPTICS);
}

bool spec_is_random(const Spec *spec, Effect effect) {
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (key->flags & RANDOM && key_effect(key) == effect &&
            *(const double *)key_field(key, spec, 0) != 0)
            return true;
    return false;
}

bool spec_find_task(Context *context, const Spec *spec, const char *name, int *task) {
    char names[MAX_TASKS * (NAME_SIZE + 2)] = "";
    size_t length = 0;
    for (*task = 0; *task < spec->task_count; ++*task) {
        if (strcasecmp(name, spec->tasks[*task].name) == 0)
            return true;
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", *task ? ", " : "",
                                   spec->tasks[*task].name);
    }
    return REFUSE(context, "there is no task '%.80s'; the tasks are: %s", name, names);
}
