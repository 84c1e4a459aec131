#include "diffractive/tasks.h"

#include "base/numeric.h"
#include "objectives/detectors.h"
#include "plan/camera.h"

// How each objective takes its settings from a spec, in the order of the choices of
// tasks.objective.
typedef struct {
    int (*outputs)(const Network *network, int task);
    Objective *(*create)(Arena *arena, Network *network, int task, int first_output);
} ObjectiveMaker;

// The share of the power that the masks in a row pass, on average, into the orders that are used.
static double transmission_of(const Network *network) {
    const MaskDevice *device = &network->device;
    const double each =
        square((1 - device->unmodulated) * device->fill_factor) * device->modulator.mean_power +
        square(device->unmodulated);
    double transmission = 1;
    for (int i = 0; i < network->bench.element_count; i++)
        if (element_is_trained(&network->bench.elements[i]) && bench_on_way(&network->bench, i, 0))
            transmission *= each;
    return transmission;
}

static Classification classification_of(const Network *network, int task) {
    const Spec *spec = &network->base.spec;
    return (Classification){.classes = network->base.shapes[task].classes,
                            .decide = spec->tasks[task].decide,
                            .differential = spec->readout.differential,
                            .has_light = true,
                            .loss = spec->train.loss,
                            .temperature = spec->train.temperature,
                            .smoothing = spec->train.smoothing,
                            .efficiency_goal = spec->train.efficiency * transmission_of(network),
                            .light_weight = spec->train.light,
                            .full_power = square(spec->input.size)};
}

static int classify_outputs(const Network *network, int task) {
    const Classification settings = classification_of(network, task);
    return classification_outputs(&settings);
}

static Objective *create_classify(Arena *arena, Network *network, int task, int first_output) {
    Model *model = &network->base;
    Classification settings = classification_of(network, task);
    if (settings.temperature == AUTOMATIC)
        settings.temperature = model->spec.train.temperature =
            classification_temperature(&settings, model_most_classes(model));
    return classify_create(arena, &settings, first_output, model->output_count);
}

static const ObjectiveMaker OBJECTIVES[] = {
    {.outputs = classify_outputs, .create = create_classify}};

static bool place_detectors(Network *network) {
    Context *context = network->base.context;
    Spec *spec = &network->base.spec;
    const Camera *camera = &network->bench.camera;
    const char *plane = camera->has_own_pixels ? "camera" : "grid";
    const int count = network->base.output_count, each = spec->readout.differential ? 2 : 1;
    network->detectors_are_lit = true;
    if (count > MAX_DETECTORS)
        return REFUSE_KEY(context, spec, "readout.detectors",
                          "the tasks need %d detectors; the limit is %d", count, MAX_DETECTORS);
    if (spec->readout.regions.count > 0) {
        network->detectors = spec->readout.regions;
        if (network->detectors.count != count)
            return REFUSE_KEY(context, spec, "readout.regions",
                              "%d regions are given, but the tasks' classes need %d",
                              network->detectors.count, count);
        return camera_check_regions(context, camera, &network->detectors) ||
               BLAME_KEY(context, spec, "readout.regions");
    }
    if (count == 0)
        return true;
    const int largest = detectors_largest(camera, count, each);
    if (largest < 1)
        return REFUSE_KEY(context, spec, camera->has_own_pixels ? "camera.size" : "optics.grid",
                          "%d detectors do not fit on a %dx%d %s", count, camera->size[0],
                          camera->size[1], plane);
    if (spec->readout.size > largest)
        return REFUSE_KEY(context, spec, "readout.size",
                          "%d detectors of size %d do not fit on a %dx%d %s; use at most %d", count,
                          spec->readout.size, camera->size[0], camera->size[1], plane, largest);
    network->detectors_are_lit =
        detectors_lay_out(&network->bench, count, each, &spec->readout.size, &network->detectors);
    return true;
}

static bool check_inputs(const Network *network, int task) {
    const Spec *spec = &network->base.spec;
    const TaskShape *shape = &network->base.shapes[task];
    const int *size = shape->image_size, *grid = network->bench.pixels;
    if (shape->is_table)
        return REFUSE_KEY(
            network->base.context, spec, "tasks.data",
            "task %s is a table of %d features, and masks need images; use model: mesh, "
            "or name the columns pixel0, pixel1, ...",
            spec->tasks[task].name, size[1]);
    return !shape->has_fields || (size[0] <= grid[0] && size[1] <= grid[1]) ||
           REFUSE_KEY(
               network->base.context, spec, "optics.grid",
               "task %s has fields of %dx%d, with a value a pixel; use a grid at least that large",
               spec->tasks[task].name, size[0], size[1]);
}

bool network_set_tasks(Arena *arena, Network *network) {
    Model *model = &network->base;
    const Spec *spec = &model->spec;
    int firsts[MAX_TASKS] = {};
    model->output_count = spec->task_count == 0 ? spec->readout.regions.count : 0;
    for (int task = 0; task < spec->task_count; task++) {
        TRY(check_inputs(network, task));
        firsts[task] = spec->readout.detectors == DETECTORS_PER_TASK ? model->output_count : 0;
        const int end =
            firsts[task] + OBJECTIVES[spec->tasks[task].objective].outputs(network, task);
        model->output_count = MAX(model->output_count, end);
    }
    for (int task = 0; task < spec->task_count; task++)
        TRY(model->objectives[task] =
                OBJECTIVES[spec->tasks[task].objective].create(arena, network, task, firsts[task]));
    return place_detectors(network);
}

void network_move_detectors(Network *network, const Network *trained) {
    const Camera *camera = &network->bench.camera, *old = &trained->bench.camera;
    network->detectors = trained->detectors;
    for (int i = 0; i < network->detectors.count && (camera->has_own_pixels || old->has_own_pixels);
         i++)
        for (int axis = 0; axis < 2; axis++) {
            int *box = network->detectors.boxes[i];
            const double scale = old->pitch / camera->pitch, middle = camera->size[axis] / 2.0;
            const double start = middle + (box[axis] - old->size[axis] / 2.0) * scale;
            const double end = fmin(round(start + box[axis + 2] * scale), INT_MAX / 2);
            box[axis] = (int)fmax(fmin(round(start), INT_MAX / 2), INT_MIN / 2);
            box[axis + 2] = (int)fmax(1, end - box[axis]);
        }
}
