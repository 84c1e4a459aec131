#include "plan/camera.h"

#include "base/numeric.h"
#include "optics/band.h"
#include "plan/passage.h"

enum { MOST_POINTS = 1 << 16 }; // along an axis

// The light on the last plane, along one axis.
typedef struct {
    double bandwidth; // of its intensity, in cycles a metre
    double reach;     // from the axis; next to none goes further
} Light;

// A run of the camera's pixels, and the points that stand for it.
typedef struct {
    double start, length;
    int count;
    bool evenly; // otherwise they are Gauss's
} Interval;

static Camera camera_of(const Plan *plan) {
    const Bench *bench = plan->bench;
    return plan->request.stop
               ? (Camera){.pitch = bench->pitch, .size = {bench->pixels[0], bench->pixels[1]}}
               : bench->camera;
}

double camera_half_width(const Plan *plan, int axis) {
    const Camera camera = camera_of(plan);
    const Regions *regions = plan->request.regions;
    const double middle = camera.size[axis] / 2.0;
    double pixels = regions ? 0 : middle;
    for (int i = 0; regions && i < regions->count; i++)
        pixels = fmax(pixels, fmax(middle - regions->boxes[i][axis],
                                   regions->boxes[i][axis] + regions->boxes[i][axis + 2] - middle));
    return plan->sampling.pixels[axis] > 1 ? pixels * camera.pitch : 0;
}

static Light find_light(const Plan *plan, int axis) {
    const RayBox band = passage_band(plan, axis);
    const double wavelength = plan->bench->wavelength;
    Light light = {};
    double steepest = 0;
    int legs = 0;
    for (const Leg *leg = plan->legs; leg < plan->legs + plan->leg_count; leg++) {
        if (leg->to != OUTPUT_PLANE)
            continue;
        const RaySystem system = passage_system(plan, &leg->passage, nullptr, axis);
        const RayBundle bundle = bundle_that_lands(band, &system, camera_half_width(plan, axis));
        steepest = fmax(steepest, bundle_extent(&bundle, &system).slope);
        light.reach = fmax(light.reach, fabs(system.a) * band.height + fabs(system.b) * band.slope);
        // The spread of the slopes at one point; between arms, any two slopes can beat.
        light.bandwidth =
            2 *
            (legs++ > 0 ? steepest
                        : fmin(band.height / fabs(system.b), band.slope / fabs(system.a))) /
            wavelength;
    }
    light.reach = 1.25 * light.reach + 8 / light.bandwidth;
    return light;
}

static int whole_number_above(double value) {
    return (int)fmax(1, fmin(ceil(value - 1e-9), 2 * MOST_POINTS));
}

static Interval interval_of(const Plan *plan, int axis, Light light, int first, int pixels) {
    const Camera camera = camera_of(plan);
    if (plan->sampling.pixels[axis] == 1)
        return (Interval){.length = plan->bench->pitch, .count = 1, .evenly = true};
    const double start = (first - camera.size[axis] / 2.0) * camera.pitch,
                 end = start + pixels * camera.pitch;
    const double lit_start = fmax(start, -light.reach),
                 lit_end = fmax(lit_start, fmin(end, light.reach));
    const int even =
        whole_number_above((double)pixels * whole_number_above(2 * camera.pitch * light.bandwidth));
    const int gauss = whole_number_above(PI / 2 * (lit_end - lit_start) * light.bandwidth + 3);
    return even <= gauss
               ? (Interval){.start = start, .length = end - start, .count = even, .evenly = true}
               : (Interval){.start = lit_start, .length = lit_end - lit_start, .count = gauss};
}

static void place_points(const Plan *plan, Interval interval, double *positions, double *weights) {
    for (int i = 0; i < interval.count; i++) {
        double node = (2 * i + 1.0) / interval.count - 1, weight = 2.0 / interval.count;
        if (!interval.evenly)
            gauss_legendre_node(interval.count, i, &node, &weight);
        positions[i] = interval.start + (node + 1) / 2 * interval.length;
        weights[i] = sqrt(weight / 2 * interval.length / plan_spacing(plan));
    }
}

static bool allocate_points(Arena *arena, OutputPlane *output, int axis) {
    TRY(output->size[axis] <= MOST_POINTS ||
        REFUSE(
            arena->context,
            "the light on the camera has too fine a grain to be found over all of it (the limit is "
            "%d points a side); use a smaller camera.size or camera.pitch",
            MOST_POINTS));
    TRY(output->positions[axis] = NEW(arena, double, output->size[axis]));
    return (output->weights[axis] = NEW(arena, double, output->size[axis]));
}

// The first detector with the same run of pixels along this axis.
static int first_alike(const Regions *regions, int index, int axis) {
    const int *box = regions->boxes[index];
    int first = 0;
    while (regions->boxes[first][axis] != box[axis] ||
           regions->boxes[first][axis + 2] != box[axis + 2])
        first++;
    return first;
}

static bool sample_regions(Arena *arena, Plan *plan, int axis) {
    const Regions *regions = plan->request.regions;
    OutputPlane *output = &plan->output;
    const Light light = find_light(plan, axis);
    for (int i = 0; i < regions->count && output->size[axis] <= MOST_POINTS; i++) {
        const int *box = regions->boxes[i], first = first_alike(regions, i, axis);
        Window *window = &output->windows[i];
        window->size[axis] = interval_of(plan, axis, light, box[axis], box[axis + 2]).count;
        window->start[axis] = first < i ? output->windows[first].start[axis] : output->size[axis];
        output->size[axis] += first < i ? 0 : window->size[axis];
    }
    TRY(allocate_points(arena, output, axis));
    for (int i = 0; i < regions->count; i++) {
        const int *box = regions->boxes[i], start = output->windows[i].start[axis];
        if (first_alike(regions, i, axis) == i)
            place_points(plan, interval_of(plan, axis, light, box[axis], box[axis + 2]),
                         output->positions[axis] + start, output->weights[axis] + start);
    }
    return true;
}

static bool sample_whole_camera(Arena *arena, Plan *plan) {
    const Camera *camera = &plan->bench->camera;
    OutputPlane *output = &plan->output;
    output->subsamples = 1;
    for (int axis = 0; axis < 2 && plan->sampling.physics == PHYSICS_FAITHFUL; axis++)
        if (plan->sampling.pixels[axis] > 1)
            output->subsamples =
                MAX(output->subsamples,
                    whole_number_above(camera->pitch * find_light(plan, axis).bandwidth));
    output->pitch = camera->pitch / output->subsamples;
    for (int axis = 0; axis < 2; axis++) {
        const int size = output->size[axis] =
            whole_number_above((double)camera->size[axis] * output->subsamples);
        TRY(allocate_points(arena, output, axis));
        for (int i = 0; i < size; i++) {
            output->positions[axis][i] = (i - (size - 1) / 2.0) * output->pitch;
            output->weights[axis][i] = 1;
        }
    }
    return true;
}

bool plan_sample_camera(Arena *arena, Plan *plan) {
    const Regions *regions = plan->request.regions;
    const int factor = plan->sampling.oversampling;
    OutputPlane *output = &plan->output;
    *output = (OutputPlane){
        .resampled = plan_ends_on_camera(plan), .subsamples = factor, .pitch = plan_spacing(plan)};
    for (const Leg *leg = plan->legs; regions && leg < plan->legs + plan->leg_count; leg++)
        output->resampled |= leg->to == OUTPUT_PLANE && passage_has_lens(plan, &leg->passage);
    if (regions) {
        TRY(camera_check_regions(arena->context, &plan->bench->camera, regions));
        TRY(output->windows = NEW(arena, Window, regions->count));
    }
    if (output->resampled && !regions)
        return sample_whole_camera(arena, plan);
    for (int axis = 0; axis < 2; axis++) {
        if (output->resampled) {
            TRY(sample_regions(arena, plan, axis));
            continue;
        }
        output->size[axis] = plan->sampling.pixels[axis] * factor;
        for (int i = 0; regions && i < regions->count; i++) {
            output->windows[i].start[axis] = regions->boxes[i][axis] * factor;
            output->windows[i].size[axis] = regions->boxes[i][axis + 2] * factor;
        }
    }
    return true;
}

bool camera_check_regions(Context *context, const Camera *camera, const Regions *regions) {
    const int *size = camera->size;
    for (int i = 0; i < regions->count; i++) {
        const int *box = regions->boxes[i];
        for (int axis = 0; axis < 2; axis++)
            if (box[axis] < 0 || box[axis + 2] < 1 || box[axis + 2] > size[axis] - box[axis])
                return REFUSE(context,
                              "detector %d, [%d, %d, %d, %d], is empty or lies off the "
                              "%dx%d %s; give [row, column, height, width] within it",
                              i, box[0], box[1], box[2], box[3], size[0], size[1],
                              camera->has_own_pixels ? "camera" : "grid");
        for (int j = 0; j < i; j++) {
            const int *other = regions->boxes[j];
            if (box[0] < other[0] + other[2] && other[0] < box[0] + box[2] &&
                box[1] < other[1] + other[3] && other[1] < box[1] + box[3])
                return REFUSE(
                    context,
                    "detectors %d and %d overlap, and would count the same light twice; move one",
                    j, i);
        }
    }
    return true;
}
