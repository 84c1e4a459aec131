// Stepped plates for a 3-D printer, as STL.
#include "base/numeric.h"
#include "formats/stl.h"
#include "hardware/package.h"
#include "spec/quantity.h"

#include <math.h>
#include <string.h>

constexpr double MM = 1e3;
constexpr double DRAFT = 1e-3; // of a pixel

// The pixels, with a cell of the frame on each side.
typedef struct {
    const Spec *spec;
    Relief relief;
    float *heights;
    float low[3], high[3]; // the bounds of a solid that is read
} Plate;

static bool plate_create(Arena *arena, const Spec *spec, Plate *plate) {
    const int *grid = spec->optics.grid;
    *plate = (Plate){
        spec,
        {{grid[0] + 2, grid[1] + 2},
         .draft = MM * spec->optics.pitch * DRAFT * fmax(1, MAX(grid[0], grid[1]) / 2000.0)},
        .heights = NEW(arena, float, (size_t)(grid[0] + 2) * (grid[1] + 2))};
    TRY(plate->relief.heights = plate->heights);
    for (int axis = 0; axis < 2; axis++) {
        const int cells = plate->relief.size[axis];
        double *edges = NEW(arena, double, cells + 1);
        TRY(plate->relief.edges[axis] = edges);
        for (int i = 0; i <= cells; i++)
            edges[axis ? i : cells - i] =
                MM * (MIN(MAX(i - 1, 0), grid[axis]) * spec->optics.pitch +
                      ((i > 0) + (i == cells)) * spec->plate.frame);
    }
    return true;
}

static float *height_at(const Plate *plate, int row, int column) {
    return plate->heights + (size_t)(row + 1) * plate->relief.size[1] + column + 1;
}

// In millimetres, as single precision will hold it.
static float height_of(const Spec *spec, double phase) {
    return (float)(MM * (spec->plate.base + phase * plate_radian(spec)));
}

static bool settle(Context *context, Spec *spec) {
    TRY(plate_settle(context, spec));
    TRY(spec->plate.frame <= 1000 * spec->optics.pitch ||
        REFUSE_KEY(context, spec, "plate.frame", "the limit is 1000 pixels"));
    return spec->plate.base <= 2e5 * plate_radian(spec) ||
           REFUSE_KEY(context, spec, "plate.base",
                      "STL's single precision cannot hold these steps on so thick a base");
}

static bool write_plates(const Package *package) {
    const Network *network = (const Network *)package->model;
    const Spec *spec = &network->base.spec;
    const int *grid = spec->optics.grid;
    Plate plate;
    TRY(plate_create(package->arena, spec, &plate));
    for (size_t i = 0; i < (size_t)plate.relief.size[0] * plate.relief.size[1]; i++)
        plate.heights[i] = height_of(spec, i <= (size_t)divide_up(grid[1], 8) ? 0 : 2 * PI);
    for (int mask = 0; mask < network->mask_count; mask++) {
        TRY(context_progress(network->base.context, "writing", mask, network->mask_count));
        const float *phase = network->base.state + mask * network->mask_area;
        for (int row = 0; row < grid[0]; row++)
            for (int column = 0; column < grid[1]; column++)
                *height_at(&plate, row, column) = height_of(spec, phase_wrap(*phase++));
        const char *path = package_add(package, package_mask_file(package, mask, "stl"));
        TRY(path && stl_write_relief(network->base.context, path, &plate.relief));
    }
    package_instruct(package,
                     "Each plate is %.6g mm wide and %.6g mm high, with a %.6g mm frame. Print it "
                     "at full scale, in millimetres, in a material of index %g.",
                     plate.relief.edges[1][grid[1] + 2], plate.relief.edges[0][0],
                     MM * spec->plate.frame, spec->masks.index);
    package_instruct(package, "Steps rise from a %.6g mm base by %.6g mm for 2 pi.",
                     MM * spec->plate.base, MM * 2 * PI * plate_radian(spec));
    package_instruct(package, "The steps face the source. Seen from there, the notch in the frame "
                              "runs from the top left corner along the top edge.");
    package_instruct(package,
                     "Cover the frames with something opaque. Distances are for thin masks, so add "
                     "%.3g mm to a gap for each base that it holds.",
                     MM * spec->plate.base * (1 - 1 / spec->masks.index));
    return true;
}

static void widen_bounds(void *user, const float corners[3][3]) {
    Plate *plate = user;
    for (int i = 0; i < 9; i++) {
        plate->low[i % 3] = MIN(plate->low[i % 3], corners[i / 3][i % 3]);
        plate->high[i % 3] = MAX(plate->high[i % 3], corners[i / 3][i % 3]);
    }
}

// The cells whose centres may lie between the least and the most of three coordinates.
static void cells_between(const Plate *plate, int axis, const double at[3], int *first, int *last) {
    const double *edges = plate->relief.edges[axis], scale = 1 / (edges[2] - edges[1]),
                 top = plate->relief.size[axis] - 1;
    const double a = (at[0] - edges[1]) * scale + 0.5, b = (at[1] - edges[1]) * scale + 0.5,
                 c = (at[2] - edges[1]) * scale + 0.5;
    const double least = MIN(a, MIN(b, c)), most = MAX(a, MAX(b, c));
    *first = (int)MAX(0, MIN(top, least + 0.999));
    *last = (int)MAX(0, MIN(top, most));
}

// Keeps the highest surface above each cell's centre.
static void raise_cells(void *user, const float corners[3][3]) {
    const Plate *plate = user;
    double x[3], y[3];
    for (int i = 0; i < 3; i++) {
        x[i] = (double)corners[i][0] - plate->low[0];
        y[i] = (double)corners[i][1] - plate->low[1];
    }
    const double area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]);
    if (area == 0 || MAX(corners[0][2], MAX(corners[1][2], corners[2][2])) == plate->low[2])
        return;
    int first[2], last[2];
    cells_between(plate, 0, y, &first[0], &last[0]);
    cells_between(plate, 1, x, &first[1], &last[1]);
    const double *const *edges = plate->relief.edges;
    for (int row = first[0]; row <= last[0]; row++)
        for (int column = first[1]; column <= last[1]; column++) {
            const double px = (edges[1][column] + edges[1][column + 1]) / 2 - x[0],
                         py = (edges[0][row] + edges[0][row + 1]) / 2 - y[0];
            const double b = (px * (y[2] - y[0]) - py * (x[2] - x[0])) / area,
                         c = (py * (x[1] - x[0]) - px * (y[1] - y[0])) / area;
            if (b < -1e-9 || c < -1e-9 || b + c > 1 + 1e-9)
                continue;
            float *height = height_at(plate, row - 1, column - 1);
            *height = fmaxf(*height, (float)((double)corners[0][2] - plate->low[2] +
                                             b * (corners[1][2] - corners[0][2]) +
                                             c * (corners[2][2] - corners[0][2])));
        }
}

static bool measure(Context *context, Bytes bytes, Plate *plate) {
    const int *grid = plate->spec->optics.grid;
    for (int axis = 0; axis < 3; axis++)
        plate->high[axis] = -(plate->low[axis] = INFINITY);
    TRY(stl_visit(context, bytes, widen_bounds, plate));
    const double width = plate->relief.edges[1][grid[1] + 2], height = plate->relief.edges[0][0];
    const double found[2] = {plate->high[0] - plate->low[0], plate->high[1] - plate->low[1]};
    if (!(fabs(found[0] - width) + fabs(found[1] - height) < MM * plate->spec->optics.pitch / 4))
        return REFUSE(context,
                      "the plate is %g by %g, not %g by %g mm; keep its frame and scale, with the "
                      "steps along z",
                      found[0], found[1], width, height);
    memset(plate->heights, 0, sizeof(float) * plate->relief.size[0] * plate->relief.size[1]);
    TRY(stl_visit(context, bytes, raise_cells, plate));
    const float others =
        fminf(fminf(*height_at(plate, -1, grid[1]), *height_at(plate, 0, -1)),
              fminf(*height_at(plate, grid[0], -1), *height_at(plate, grid[0], grid[1])));
    return *height_at(plate, -1, 0) < others ||
           REFUSE(
               context,
               "the plate is turned or mirrored: seen from +z, its notch must be at the top left");
}

static bool read_plates(const Package *package) {
    Network *network = (Network *)package->model;
    Context *context = network->base.context;
    const Spec *spec = &network->base.spec;
    const int columns = spec->optics.grid[1];
    float *delays = NEW(package->arena, float, network->mask_area);
    Plate plate;
    TRY(delays && plate_create(package->arena, spec, &plate));
    for (int mask = 0; mask < network->mask_count; mask++) {
        SCOPED_ARENA(scratch, context);
        const char *path = package_path(package, package_mask_file(package, mask, "stl"));
        Bytes bytes;
        TRY(path && context_progress(context, "reading", mask, network->mask_count) &&
            file_map(&scratch, path, &bytes));
        TRY(measure(context, bytes, &plate) || BLAME(context, "%s", path));
        for (size_t i = 0; i < network->mask_area; i++) {
            const float height = *height_at(&plate, (int)(i / columns), (int)(i % columns));
            delays[i] = (float)(((double)height - height_of(spec, 0)) / MM / plate_radian(spec));
            TRY(isfinite(delays[i]) || REFUSE(context, "%s: a step is absurdly high", path));
        }
        plate_adopt(network, mask, delays);
    }
    return true;
}

const Format FORMAT_STL = {1 << FAMILY_DIFFRACTIVE, settle, write_plates, read_plates};
