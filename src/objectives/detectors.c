#include "objectives/detectors.h"

#include "base/numeric.h"

// In cycles a pixel: masks steer light this far with little loss.
constexpr double STEERING_FREQUENCY = 0.3;
// Of the room that each has, by default.
constexpr double LARGEST_SHARE = 0.7;

// Squares are spread evenly, with a like margin at the edges, or packed if that would not fit.
static int spread_start(int index, int count, int size, int extent) {
    const double step = fmax((double)extent / (count + 1), size);
    return (int)floor((extent - size) / 2.0 + (index - (count - 1) / 2.0) * step + 1e-9);
}

// A group is one class's detectors, which stay side by side.
static void lay_out(int groups, int each, int rows, int size, const int area[2], Regions *regions) {
    const int longer_rows = groups % rows, first_longer = (rows - longer_rows) / 2;
    regions->count = 0;
    for (int row = 0; row < rows; row++) {
        const int count =
            each * (groups / rows + (row >= first_longer && row < first_longer + longer_rows));
        for (int column = 0; column < count; column++) {
            int *box = regions->boxes[regions->count++];
            box[0] = spread_start(row, rows, size, area[0]);
            box[1] = spread_start(column, count, size, area[1]);
            box[2] = box[3] = size;
        }
    }
}

// The room that each detector has, in the best number of rows.
static double find_room(int count, int each, const int area[2], int *best_rows) {
    double room = 0;
    for (int rows = 1; rows <= count / each; rows++) {
        const int columns = each * divide_up(count / each, rows);
        const double own_room = fmin((double)area[0] / rows, (double)area[1] / columns);
        if (own_room > room) {
            room = own_room;
            *best_rows = rows;
        }
    }
    return room;
}

int detectors_largest(const Camera *camera, int count, int each) {
    int rows;
    return (int)find_room(count, each, camera->size, &rows);
}

// The last mask's own shadow, or what it can steer to if that is wider, as behind a lens.
static void find_lit_area(const Bench *bench, int area[2]) {
    int last = bench->element_count - 1;
    while (last >= 0 &&
           !(element_is_trained(&bench->elements[last]) && bench_on_way(bench, last, 0)))
        last--;
    const RaySystem system = bench_system_from(bench, last, 0);
    const double steered =
        2 * fabs(system.b) * bench->wavelength * STEERING_FREQUENCY / bench->pitch;
    for (int axis = 0; axis < 2; axis++) {
        const double width = fmax(fabs(system.a) * bench->pixels[axis] * bench->pitch, steered);
        area[axis] = (int)fmin(ceil(width / bench->camera.pitch - 1e-6), bench->camera.size[axis]);
    }
}

bool detectors_lay_out(const Bench *bench, int count, int each, int *size, Regions *regions) {
    const int *camera = bench->camera.size;
    int area[2], rows = 1;
    find_lit_area(bench, area);
    const bool fits = find_room(count, each, area, &rows) >= MAX(*size, 1);
    while (find_room(count, each, area, &rows) < MAX(*size, 1))
        for (int axis = 0; axis < 2; axis++)
            area[axis] = MIN(camera[axis], area[axis] + 1 + area[axis] / 16);
    if (*size == AUTOMATIC)
        *size = MAX(1, (int)fmin(round(MIN(area[0], area[1]) / 10.0),
                                 LARGEST_SHARE * find_room(count, each, area, &rows)));
    lay_out(count / each, each, rows, *size, area, regions);
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < 2; axis++)
            regions->boxes[i][axis] += (camera[axis] - area[axis]) / 2;
    return fits;
}
