// Stepped plates for a 3-D printer, as STL.
#include "base/numeric.h"
#include "formats/outline.h"
#include "formats/quantity.h"
#include "formats/stl.h"
#include "hardware/package.h"

#include <math.h>

constexpr double MM = 1e3;
constexpr double DRAFT = 1e-3; // of a pixel

// The pixels, with a cell of the frame on each side.
typedef struct {
    const Spec *spec;
    Relief relief;
    float *heights;
} Plate;

static bool plate_create(Arena *arena, const Spec *spec, Plate *plate) {
    const int *grid = spec->optics.grid;
    *plate = (Plate){.spec = spec,
                     .relief = {.size = {grid[0] + 2, grid[1] + 2},
                                .draft = MM * spec->optics.pitch * DRAFT *
                                         fmax(1, MAX(grid[0], grid[1]) / 2000.0)},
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
    for (int mask = 0; mask < network->bench.mask_count; mask++) {
        TRY(context_progress(network->base.context, "writing", mask, network->bench.mask_count));
        const float *phase = network->base.state + mask * network->mask_area;
        for (int row = 0; row < grid[0]; row++)
            for (int column = 0; column < grid[1]; column++)
                *height_at(&plate, row, column) = height_of(spec, phase_wrap(*phase++));
        const char *path = package_add(package, package_mask_file(package, mask, "stl"));
        TRY(path);
        TRY(stl_write_relief(network->base.context, path, &plate.relief));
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

// What a ray along z meets at a cell's centre.
typedef struct {
    double exits_less_entries; // the sum of the faces' heights, each signed by the way it faces
    float lowest, highest;
    int unmatched_faces;
} Probe;

typedef struct {
    float low[3], high[3]; // its bounds
    Lattice lattice;
    Probe *rays;
    // The face in hand: its height at the lattice's first point, and its slopes.
    double height, down, across;
    int facing;
} Solid;

static void widen_bounds(void *user, const float corners[3][3]) {
    Solid *solid = user;
    for (int i = 0; i < 9; i++) {
        solid->low[i % 3] = MIN(solid->low[i % 3], corners[i / 3][i % 3]);
        solid->high[i % 3] = MAX(solid->high[i % 3], corners[i / 3][i % 3]);
    }
}

static void cross_span(void *user, int row, int first, int end) {
    const Solid *solid = user;
    for (int column = first; column < end; column++) {
        Probe *ray = solid->rays + (size_t)row * solid->lattice.size[1] + column;
        const double z = solid->height + row * solid->down + column * solid->across;
        ray->exits_less_entries += solid->facing * z;
        ray->unmatched_faces += solid->facing;
        ray->lowest = MIN(ray->lowest, (float)z);
        ray->highest = MAX(ray->highest, (float)z);
    }
}

static void cross_face(void *user, const float corners[3][3]) {
    Solid *solid = user;
    double complex points[3];
    for (int i = 0; i < 3; i++)
        points[i] = corners[i][0] + I * (double)corners[i][1];
    const double complex u = points[1] - points[0], v = points[2] - points[0];
    const double area = creal(u) * cimag(v) - creal(v) * cimag(u), z = corners[0][2];
    if (area == 0)
        return;
    const double complex slope = I * ((corners[2][2] - z) * u - (corners[1][2] - z) * v) / area,
                         away = solid->lattice.first - points[0];
    solid->height = z - solid->low[2] + creal(slope) * creal(away) + cimag(slope) * cimag(away);
    solid->down = -cimag(slope) * solid->lattice.pitch;
    solid->across = creal(slope) * solid->lattice.pitch;
    solid->facing = area > 0 ? 1 : -1;
    outline_fill((Polygon){.count = 3, .points = points}, &solid->lattice, cross_span, solid);
}

// Light is delayed by the material that it crosses, so a tilt adds nothing and a hollow counts.
static bool measure_thickness(Context *context, Bytes bytes, Solid *solid, const Plate *plate) {
    SCOPED_ARENA(scratch, context);
    const int *size = plate->relief.size;
    const size_t cells = (size_t)size[0] * size[1];
    // A little off each centre, where the diagonals of a cell's faces run.
    const double pitch = MM * plate->spec->optics.pitch,
                 inset = MM * plate->spec->plate.frame - pitch / 2;
    solid->lattice = (Lattice){.size = {size[0], size[1]},
                               .first = solid->low[0] + inset + 0.017 * pitch +
                                        I * (solid->high[1] - inset + 0.007 * pitch),
                               .pitch = pitch};
    TRY(solid->rays = NEW(&scratch, Probe, cells));
    for (size_t i = 0; i < cells; i++)
        solid->rays[i].lowest = INFINITY;
    TRY(stl_visit(context, bytes, cross_face, solid));
    for (size_t i = 0; i < cells; i++) {
        const Probe *ray = solid->rays + i;
        if (ray->unmatched_faces)
            return REFUSE(
                context,
                "the solid is open, or a face is inside out, at row %d, column %d; repair the mesh",
                (int)(i / size[1]) - 1, (int)(i % size[1]) - 1);
        // Bodies that overlap count once.
        plate->heights[i] =
            fminf((float)fabs(ray->exits_less_entries), fmaxf(ray->highest - ray->lowest, 0));
    }
    return true;
}

static bool measure(Context *context, Bytes bytes, const Plate *plate) {
    const int *grid = plate->spec->optics.grid;
    Solid solid = {.low = {INFINITY, INFINITY, INFINITY},
                   .high = {-INFINITY, -INFINITY, -INFINITY}};
    TRY(stl_visit(context, bytes, widen_bounds, &solid));
    const double width = plate->relief.edges[1][grid[1] + 2], height = plate->relief.edges[0][0];
    const double found[2] = {solid.high[0] - solid.low[0], solid.high[1] - solid.low[1]};
    if (!(fabs(found[0] - width) + fabs(found[1] - height) < MM * plate->spec->optics.pitch / 4))
        return REFUSE(context,
                      "the plate is %g by %g, not %g by %g mm; keep its frame and scale, with the "
                      "steps along z",
                      found[0], found[1], width, height);
    TRY(measure_thickness(context, bytes, &solid, plate));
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
    TRY(delays);
    TRY(plate_create(package->arena, spec, &plate));
    for (int mask = 0; mask < network->bench.mask_count; mask++) {
        SCOPED_ARENA(scratch, context);
        const char *path = package_path(package, package_mask_file(package, mask, "stl"));
        Bytes bytes;
        TRY(path);
        TRY(context_progress(context, "reading", mask, network->bench.mask_count));
        TRY(file_map(&scratch, path, &bytes));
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

const Format FORMAT_STL = {.families = 1 << FAMILY_DIFFRACTIVE,
                           .settle = settle,
                           .write = write_plates,
                           .read = read_plates};
