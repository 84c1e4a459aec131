#include "diffractive/detectors.h"

#include "base/numeric.h"

#include <math.h>

OutputRange detectors_of(const Model *model, int task) {
    const int each = model->spec.readout.differential ? 2 : 1;
    OutputRange range = {0, each * model->shapes[task].classes};
    for (int earlier = 0; earlier < task; earlier++)
        if (model->spec.readout.detectors == DETECTORS_PER_TASK)
            range.first += each * model->shapes[earlier].classes;
    return range;
}

int detectors_decide(const Model *model, int task, const float *all_readings) {
    const float *reading = all_readings + detectors_of(model, task).first;
    const double sign = model->spec.tasks[task].decide == DECIDE_MIN ? -1 : 1;
    double best_score = -INFINITY;
    int best = 0;
    for (int label = 0; label < model->shapes[task].classes; label++) {
        double score = *reading++;
        if (model->spec.readout.differential) {
            const double minus = *reading++, sum = score + minus;
            score = sum > 0 ? (score - minus) / sum : 0;
        }
        if (sign * score > best_score) {
            best_score = sign * score;
            best = label;
        }
    }
    return best;
}

bool detectors_adopt(Network *network) {
    Context *context = network->base.context;
    const Regions *regions = &network->detectors;
    const int *grid = network->base.spec.optics.grid;
    network->detector_area = 0;
    for (int i = 0; i < regions->count; i++) {
        const int *box = regions->boxes[i];
        for (int axis = 0; axis < 2; axis++)
            if (box[axis] < 0 || box[axis + 2] < 1 || box[axis + 2] > grid[axis] - box[axis])
                return REFUSE(context,
                              "detector %d, [%d, %d, %d, %d], is empty or lies off the "
                              "%dx%d grid; give [row, column, height, width] within it",
                              i, box[0], box[1], box[2], box[3], grid[0], grid[1]);
        network->detector_area += (double)box[2] * box[3];
        for (int j = 0; j < i; j++) {
            const int *other = regions->boxes[j];
            if (box[0] < other[0] + other[2] && other[0] < box[0] + box[2] &&
                box[1] < other[1] + other[3] && other[1] < box[1] + box[3])
                return REFUSE(context,
                              "detectors %d and %d overlap, and would count the same light "
                              "twice; move one",
                              j, i);
        }
    }
    return true;
}

// Squares are spread evenly, with a like margin at the edges, or packed if that would not fit.
static int spread_start(int index, int count, int size, int extent) {
    const double step = fmax((double)extent / (count + 1), size);
    return (int)floor((extent - size) / 2.0 + (index - (count - 1) / 2.0) * step + 1e-9);
}

// A group is one class's detectors, which stay side by side.
static void lay_out(int groups, int each, int rows, int size, const int grid[2], Regions *regions) {
    const int longer_rows = groups % rows, first_longer = (rows - longer_rows) / 2;
    regions->count = 0;
    for (int row = 0; row < rows; row++) {
        const int count =
            each * (groups / rows + (row >= first_longer && row < first_longer + longer_rows));
        for (int column = 0; column < count; column++) {
            int *box = regions->boxes[regions->count++];
            box[0] = spread_start(row, rows, size, grid[0]);
            box[1] = spread_start(column, count, size, grid[1]);
            box[2] = box[3] = size;
        }
    }
}

bool detectors_place(Network *network) {
    Model *model = &network->base;
    Context *context = model->context;
    Spec *spec = &model->spec;
    const int *grid = spec->optics.grid, each = spec->readout.differential ? 2 : 1;
    int count = 0;
    for (int task = 0; task < spec->task_count; task++)
        count = MAX(count, detectors_of(model, task).first + detectors_of(model, task).count);
    if (count > MAX_DETECTORS)
        return REFUSE_KEY(context, spec, "readout.detectors",
                          "the tasks need %d detectors; the limit is %d", count, MAX_DETECTORS);
    model->output_count = count;
    if (spec->readout.regions.count > 0) {
        network->detectors = spec->readout.regions;
        if (network->detectors.count != count)
            return REFUSE_KEY(context, spec, "readout.regions",
                              "%d regions are given, but the tasks' classes need %d",
                              network->detectors.count, count);
        return detectors_adopt(network) || (spec_blame(context, spec, "readout.regions"), false);
    }
    int best_rows = 1;
    double room = 0;
    for (int rows = 1; rows <= count / each; rows++) {
        const int columns = each * divide_up(count / each, rows);
        const double own_room = fmin((double)grid[0] / rows, (double)grid[1] / columns);
        if (own_room > room) {
            room = own_room;
            best_rows = rows;
        }
    }
    if (room < 1)
        return REFUSE_KEY(context, spec, "optics.grid", "%d detectors do not fit on a %dx%d grid",
                          count, grid[0], grid[1]);
    if (spec->readout.size == AUTOMATIC)
        spec->readout.size = MAX(1, (int)fmin(round(MIN(grid[0], grid[1]) / 10.0), 0.7 * room));
    if (spec->readout.size > room)
        return REFUSE_KEY(context, spec, "readout.size",
                          "%d detectors of size %d do not fit on a %dx%d grid; use at most %d",
                          count, spec->readout.size, grid[0], grid[1], (int)room);
    lay_out(count / each, each, best_rows, spec->readout.size, grid, &network->detectors);
    return detectors_adopt(network);
}
