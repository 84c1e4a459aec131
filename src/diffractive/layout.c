#include "diffractive/layout.h"

#include "base/numeric.h"
#include "formats/quantity.h"

#include <string.h>
#include <strings.h>

static Element *add_element(Bench *bench, const ElementKind *kind, int split, int arm) {
    Element *element = &bench->elements[bench->element_count++];
    *element = (Element){.kind = kind, .split = split, .arm = arm, .task = NO_ARM};
    return element;
}

static void add_gap(Bench *bench, const Lengths *distance, int index, int split, int arm) {
    add_element(bench, &GAP, split, arm)->lengths[0] =
        distance->metres[distance->count == 1 ? 0 : index];
}

static bool settle_layers(Context *context, Spec *spec) {
    const int depth = spec->layers.shared + spec->layers.per_task;
    if (depth < 1 || depth > MAX_LAYERS)
        return REFUSE_KEY(context, spec, "layers.shared",
                          "shared and per_task add up to %d masks; use 1 to %d", depth, MAX_LAYERS);
    if (spec->task_count == 0 && spec->layers.per_task > 0)
        return REFUSE_KEY(
            context, spec, "layers.per_task",
            "there are no tasks; the key 'tasks' is required, unless this is 0 or a path is given");
    Lengths *distance = &spec->optics.distance;
    const int side = MIN(spec->optics.grid[0], spec->optics.grid[1]);
    if (distance->count == 0) // light then spreads over the same share of the grid as at 30 cm
        *distance = (Lengths){
            .count = 1,
            .metres = {number_settle(0.3 * side / 200 * square(spec->optics.pitch / 36e-6) *
                                     532e-9 / spec->optics.wavelength)}};
    return distance->count == 1 || distance->count == depth + 1 ||
           REFUSE_KEY(context, spec, "optics.distance",
                      "%d lengths are given, but %d masks in a row have %d gaps; give one, or %d",
                      distance->count, depth, depth + 1, depth + 1);
}

// The arms share the gap before their first masks, and the one after their last.
static bool expand_layers(Arena *arena, const Spec *spec, Bench *bench) {
    const Lengths *distance = &spec->optics.distance;
    const int shared = spec->layers.shared, own = spec->layers.per_task;
    add_gap(bench, distance, 0, NO_ELEMENT, NO_ARM);
    for (int i = 0; i < shared; i++) {
        TRY(add_element(bench, &MASK, NO_ELEMENT, NO_ARM)->text =
                arena_format(arena, "shared.%d", i));
        add_gap(bench, distance, i + 1, NO_ELEMENT, NO_ARM);
    }
    const int split = bench->element_count;
    for (int task = 0; task < spec->task_count && own > 0; task++) {
        add_element(bench, &SPLIT, split, task)->text = spec->tasks[task].name;
        for (int i = 0; i < own; i++) {
            if (i > 0)
                add_gap(bench, distance, shared + i, split, task);
            TRY(add_element(bench, &MASK, split, task)->text =
                    arena_format(arena, "%s.%d", spec->tasks[task].name, i));
        }
    }
    if (own > 0)
        add_gap(bench, distance, shared + own, NO_ELEMENT, NO_ARM);
    return true;
}

static void copy_path(const LightPath *path, Bench *bench) {
    const int first = bench->element_count;
    for (const PathItem *item = path->items; item < path->items + path->count; item++) {
        Element *element =
            add_element(bench, item->kind,
                        item->split == NO_ELEMENT ? NO_ELEMENT : first + item->split, item->arm);
        memcpy(element->lengths, item->lengths, sizeof element->lengths);
        element->text = item->kind->value == VALUE_FILE ? path->files[item->file] : item->name;
    }
}

// An arm belongs to the task of its name.
static bool assign_arms(Context *context, const Spec *spec, Bench *bench) {
    int task = NO_ARM;
    for (Element *element = bench->elements; element < bench->elements + bench->element_count;
         element++) {
        if (element->split == NO_ELEMENT)
            continue;
        for (int i = element->split;
             i < bench->element_count && bench->elements[i].split == element->split; i++)
            element->arm_count = bench->elements[i].arm + 1;
        for (task = element->kind == &SPLIT ? spec->task_count - 1 : task;
             element->kind == &SPLIT && task >= 0 &&
             strcasecmp(spec->tasks[task].name, element->text) != 0;)
            task--;
        element->task = task;
        if (spec->readout.arms == ARMS_GATED &&
            (task == NO_ARM || element->arm_count != spec->task_count))
            return REFUSE_KEY(context, spec, "readout.arms",
                              "to be gated, a split needs one arm for each task, named like it");
    }
    return true;
}

static bool settle_camera(Context *context, const Spec *spec, Bench *bench) {
    Camera *camera = &bench->camera;
    camera->has_own_pixels = spec->camera.pitch != AUTOMATIC || spec->camera.size[0] != AUTOMATIC;
    camera->pitch = spec->camera.pitch == AUTOMATIC ? bench->pitch : spec->camera.pitch;
    for (int axis = 0; axis < 2; axis++) {
        const double covering =
            bench->pixels[axis] == 1
                ? 1
                : fmax(1, floor(bench->pixels[axis] * bench->pitch / camera->pitch + 1e-9));
        const double size =
            spec->camera.size[axis] == AUTOMATIC ? covering : spec->camera.size[axis];
        if (camera->has_own_pixels && size > 1 << 16)
            return REFUSE_KEY(
                context, spec, "camera.size",
                "it would take %.0f pixels a side to cover the grid; give the camera's size", size);
        if (bench->pixels[axis] == 1 && size > 1)
            return REFUSE_KEY(context, spec, "camera.size",
                              "the grid is a line, so the camera must be one too");
        camera->size[axis] = (int)size;
    }
    return true;
}

static bool settle_input(Context *context, Spec *spec) {
    const int side = MIN(spec->optics.grid[0], spec->optics.grid[1]);
    if (spec->input.size == AUTOMATIC)
        spec->input.size = usual_input_size(spec->optics.grid);
    return spec->input.size <= side ||
           REFUSE_KEY(context, spec, "input.size", "%d is larger than the grid; use at most %d",
                      spec->input.size, side);
}

bool network_lay_out(Arena *arena, Network *network) {
    Context *context = arena->context;
    Spec *spec = &network->base.spec;
    Bench *bench = &network->bench;
    TRY(spec->path.count > 0 || settle_layers(context, spec));
    TRY(settle_input(context, spec));
    const int most = spec->path.count +
                     2 * (spec->layers.shared + (spec->layers.per_task + 1) * spec->task_count) + 3;
    *bench = (Bench){.wavelength = spec->optics.wavelength,
                     .pitch = spec->optics.pitch,
                     .pixels = {spec->optics.grid[0], spec->optics.grid[1]},
                     .method = spec->optics.method};
    TRY(bench->elements = NEW(arena, Element, most));
    if (spec->beam.waist > 0)
        add_element(bench, &SOURCE, NO_ELEMENT, NO_ARM)->lengths[0] = spec->beam.waist;
    if (spec->path.count > 0)
        copy_path(&spec->path, bench);
    else
        TRY(expand_layers(arena, spec, bench));
    TRY(assign_arms(context, spec, bench));
    bench_number_elements(bench);
    for (Element *element = bench->elements; element < bench->elements + bench->element_count;
         element++) {
        element->device = &network->device;
        if (element->kind->read_file)
            TRY(element->values = NEW(arena, float complex, bench_pixels(bench)));
    }
    network->mask_area = bench_pixels(bench);
    return settle_camera(context, spec, bench);
}

static const float complex *values_from(const Network *network, const char *file) {
    for (int i = 0; network && i < network->bench.element_count; i++)
        if (network->bench.elements[i].values && strcmp(network->bench.elements[i].text, file) == 0)
            return network->bench.elements[i].values;
    return nullptr;
}

bool network_read_plates(Network *network, const Network *known) {
    const Bench *bench = &network->bench;
    Context *context = network->base.context;
    for (const Element *element = bench->elements; element < bench->elements + bench->element_count;
         element++) {
        const float complex *values = element->values ? values_from(known, element->text) : nullptr;
        if (values)
            memcpy(element->values, values, bench_pixels(bench) * sizeof *values);
        else if (element->values)
            TRY(element->kind->read_file(context, element, bench->pixels) ||
                BLAME_KEY(context, &network->base.spec, "path"));
    }
    return true;
}

bool network_check_noise(const Network *network) {
    Context *context = network->base.context;
    const Spec *spec = &network->base.spec;
    const Bench *bench = &network->bench;
    if (spec->noise.shift > bench->pitch * MIN(bench->pixels[0], bench->pixels[1]))
        return REFUSE_KEY(context, spec, "noise.shift", "it is wider than the masks");
    if (spec->noise.wavelength > bench->wavelength / 2)
        return REFUSE_KEY(context, spec, "noise.wavelength", "it is more than half the wavelength");
    for (const Element *gap = bench->elements; gap < bench->elements + bench->element_count; gap++)
        if (gap->kind->has_length && gap->lengths[0] > 0 && spec->noise.gap >= gap->lengths[0])
            return REFUSE_KEY(context, spec, "noise.gap", "it is longer than gap %d", gap->index);
    const int arms = bench_arm_count(bench);
    if (spec->noise.splitter != 0 && arms == 1)
        return REFUSE_KEY(context, spec, "noise.splitter",
                          "this network has one arm, and so no splitter");
    return 1.0 / arms + spec->noise.splitter >= 0 ||
           REFUSE_KEY(context, spec, "noise.splitter",
                      "the first arm has less power than that to lose");
}
