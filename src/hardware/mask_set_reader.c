// Finds a mask in a layout by its alignment marks, and reads what is drawn over its pixels.
#include "hardware/mask_set.h"

#include "base/files.h"
#include "base/numeric.h"
#include "formats/gds.h"

#include <string.h>

typedef struct {
    double left, right, bottom, top;
} Bounds;

constexpr Bounds NOWHERE = {
    .left = INFINITY, .right = -INFINITY, .bottom = INFINITY, .top = -INFINITY};

typedef struct {
    Context *context;
    const EtchSet *set;
    const GdsLayout *layout;
    int layers;
    Bounds bounds[MOST_ETCH_LEVELS]; // of each layer, and at 0 of them all
    double complex centre;           // of the mask, in the layout
    GdsShape stray;                  // one over the pixels that is no etch, if `has_stray`
    bool has_stray;
} Reader;

static bool is_etch_layer(const Reader *reader, int layer) {
    return layer >= 1 && layer <= reader->layers;
}

static bool is_etch(const Reader *reader, const GdsShape *shape) {
    return is_etch_layer(reader, shape->layer) && shape->datatype == 0;
}

static void widen(Bounds *bounds, Polygon polygon) {
    for (int i = 0; i < polygon.count; i++) {
        bounds->left = MIN(bounds->left, creal(polygon.points[i]));
        bounds->right = MAX(bounds->right, creal(polygon.points[i]));
        bounds->bottom = MIN(bounds->bottom, cimag(polygon.points[i]));
        bounds->top = MAX(bounds->top, cimag(polygon.points[i]));
    }
}

static bool measure_shape(void *user, const GdsShape *shape) {
    Reader *reader = user;
    if (is_etch(reader, shape)) {
        widen(&reader->bounds[0], shape->polygon);
        widen(&reader->bounds[shape->layer], shape->polygon);
    }
    return true;
}

static bool is_drawn(const Reader *reader, int layer) {
    return reader->bounds[layer].left <= reader->bounds[layer].right;
}

// From pixels to the layout.
static double complex layout_point(const Reader *reader, double row, double column) {
    const int *grid = reader->set->grid;
    return reader->centre +
           reader->set->pitch * (column - grid[1] / 2.0 + I * (grid[0] / 2.0 - row));
}

static bool stays_on_the_pixels(const Reader *reader, Bounds bounds) {
    const int *grid = reader->set->grid;
    const double complex first = layout_point(reader, -0.25, -0.25),
                         last = layout_point(reader, grid[0] + 0.25, grid[1] + 0.25);
    return bounds.left >= creal(first) && bounds.right <= creal(last) &&
           bounds.top <= cimag(first) && bounds.bottom >= cimag(last);
}

// Points just inside and just outside each side of each mark's box.
constexpr int PROBES = 8 * MARK_BOXES;

typedef struct {
    const Reader *reader;
    double complex points[PROBES];
    bool wanted[PROBES], found[MOST_ETCH_LEVELS][PROBES];
} Probes;

static void place_probes(Probes *probes) {
    PixelBox marks[MARK_BOXES];
    mask_set_marks(probes->reader->set, marks);
    const double margin = fmin(0.1, (marks[0].bottom - marks[0].top) / 4);
    for (int i = 0; i < PROBES; i++) {
        const PixelBox box = marks[i / 8];
        const double step = i % 2 ? margin : -margin,
                     sides[] = {box.top, box.bottom, box.left, box.right};
        const int side = i / 2 % 4;
        const double row = side < 2 ? sides[side] + step : (box.top + box.bottom) / 2,
                     column = side < 2 ? (box.left + box.right) / 2 : sides[side] + step;
        probes->points[i] = layout_point(probes->reader, row, column);
        for (const PixelBox *mark = marks; mark < marks + MARK_BOXES; mark++)
            probes->wanted[i] |= row > mark->top && row < mark->bottom && column > mark->left &&
                                 column < mark->right;
    }
}

static void note_covered(void *covered, int, int, int) {
    *(bool *)covered = true;
}

static bool probe_shape(void *user, const GdsShape *shape) {
    Probes *probes = user;
    Bounds bounds = NOWHERE;
    widen(&bounds, shape->polygon);
    if (!is_etch(probes->reader, shape) || stays_on_the_pixels(probes->reader, bounds))
        return true;
    for (int i = 0; i < PROBES; i++)
        outline_fill(shape->polygon,
                     &(Lattice){.size = {1, 1}, .first = probes->points[i], .pitch = 1},
                     note_covered, &probes->found[shape->layer][i]);
    return true;
}

// Gives the first layer that does not fit a mask at the reader's centre, or 0. A layer fits if its
// marks are in place, or if it has only pixels.
static bool find_misplaced(const Reader *reader, int *misplaced) {
    Probes probes = {.reader = reader};
    place_probes(&probes);
    TRY(gds_visit(reader->layout, probe_shape, &probes));
    const bool marked = !stays_on_the_pixels(reader, reader->bounds[0]);
    *misplaced = !marked && reader->centre != 0; // only marks can show a move
    for (int layer = reader->layers; layer >= 1; layer--)
        if (!stays_on_the_pixels(reader, reader->bounds[layer]) &&
            memcmp(probes.found[layer], probes.wanted, sizeof probes.wanted) != 0)
            *misplaced = layer;
    return true;
}

// The mask is either where it was written, or in the middle of all that is etched.
static bool locate(Reader *reader) {
    for (int layer = 0; layer <= reader->layers; layer++)
        reader->bounds[layer] = NOWHERE;
    TRY(gds_visit(reader->layout, measure_shape, reader));
    if (!is_drawn(reader, 0))
        return REFUSE(reader->context,
                      "nothing is drawn on layers 1 to %d with datatype 0, which are the etches",
                      reader->layers);
    int in_place, moved;
    TRY(find_misplaced(reader, &in_place));
    if (!in_place)
        return true;
    const Bounds all = reader->bounds[0];
    reader->centre = (all.left + all.right) / 2 + I * (all.bottom + all.top) / 2;
    TRY(find_misplaced(reader, &moved));
    return !moved ||
           REFUSE(reader->context,
                  "the alignment marks of layer %d are not as exported. The mask may be moved "
                  "whole, if nothing is etched beyond its marks, but not turned, mirrored, scaled "
                  "or repeated",
                  MAX(in_place, moved));
}

// Each pixel is read at its centre, and a quarter of a pixel toward two opposite corners.
static const double SAMPLE_OFFSETS[] = {0, -0.25, 0.25};
constexpr int SAMPLES = COUNT_OF(SAMPLE_OFFSETS);

typedef struct {
    Reader *reader;
    Lattice lattices[SAMPLES];
    uint8_t *depths[SAMPLES];
    const GdsShape *shape;
    int sample;
    double visits_left;
    int64_t overlap; // a pixel that two layers of a multilevel set cover, or negative
} Coverage;

static void etch_span(void *user, int row, int first, int end) {
    Coverage *coverage = user;
    Reader *reader = coverage->reader;
    const bool central = coverage->sample == 0;
    coverage->visits_left -= end - first;
    if (!is_etch(reader, coverage->shape)) {
        if (central && !is_etch_layer(reader, reader->stray.layer)) {
            reader->stray = *coverage->shape;
            reader->has_stray = true;
        }
        return;
    }
    const int depth = mask_set_depth(reader->set, coverage->shape->layer);
    const int64_t start = (int64_t)row * reader->set->grid[1];
    uint8_t *depths = coverage->depths[coverage->sample];
    for (int64_t i = start + first; i < start + end; i++) {
        if (central && !reader->set->binary && depths[i] && depths[i] != depth)
            coverage->overlap = i;
        depths[i] |= (uint8_t)depth;
    }
}

static bool etch_shape(void *user, const GdsShape *shape) {
    Coverage *coverage = user;
    coverage->shape = shape;
    for (coverage->sample = 0; coverage->sample < SAMPLES; coverage->sample++)
        outline_fill(shape->polygon, &coverage->lattices[coverage->sample], etch_span, coverage);
    return coverage->visits_left >= 0 ||
           REFUSE(coverage->reader->context,
                  "its shapes cover the mask over a thousand times; merge them");
}

// The simulation knows only whole pixels, so it would flatter a pattern that lies across them.
static bool check_on_grid(const Coverage *coverage, size_t area) {
    for (int sample = 1; sample < SAMPLES; sample++) {
        size_t split = 0;
        for (size_t i = 0; i < area; i++)
            split += coverage->depths[sample][i] != coverage->depths[0][i];
        if (split > area / 5)
            return REFUSE(coverage->reader->context,
                          "edges cut through %zu of the %zu pixels; was the pattern moved without "
                          "its alignment marks?",
                          split, area);
    }
    return true;
}

static bool read_depths(Arena *arena, Reader *reader, uint8_t *depths) {
    const int *grid = reader->set->grid;
    const size_t area = (size_t)grid[0] * grid[1];
    Coverage coverage = {
        .reader = reader, .visits_left = 1e3 * SAMPLES * (double)area, .overlap = -1};
    for (int sample = 0; sample < SAMPLES; sample++) {
        const double inset = 0.5 + SAMPLE_OFFSETS[sample];
        coverage.lattices[sample] = (Lattice){.size = {grid[0], grid[1]},
                                              .first = layout_point(reader, inset, inset),
                                              .pitch = reader->set->pitch};
        TRY(coverage.depths[sample] = NEW(arena, uint8_t, area));
    }
    TRY(gds_visit(reader->layout, etch_shape, &coverage));
    if (coverage.overlap >= 0)
        return REFUSE(reader->context,
                      "two layers cover the pixel at row %d, column %d; those of a multilevel set "
                      "must not overlap",
                      (int)(coverage.overlap / grid[1]), (int)(coverage.overlap % grid[1]));
    memcpy(depths, coverage.depths[0], area);
    return check_on_grid(&coverage, area);
}

// Other layers hold outlines and notes, unless an etch may have been moved to them.
static bool check_stray(const Reader *reader, const char *path) {
    if (!reader->has_stray)
        return true;
    const GdsShape *stray = &reader->stray;
    if (is_etch_layer(reader, stray->layer))
        return REFUSE(reader->context,
                      "layer %d has shapes of datatype %d over the pixels; give them datatype 0 if "
                      "they are etched, or else a layer above %d",
                      stray->layer, stray->datatype, reader->layers);
    for (int layer = 1; layer <= reader->layers; layer++)
        if (!is_drawn(reader, layer))
            return REFUSE(reader->context,
                          "layer %d is missing, and layer %d is drawn over the pixels; keep the "
                          "etches' numbers",
                          layer, stray->layer);
    context_note(reader->context, "%s: layer %d is not one of the etches, and is left out", path,
                 stray->layer);
    return true;
}

static bool read_layout(Arena *arena, Reader *reader, Bytes bytes, const char *path,
                        uint8_t *depths) {
    TRY(reader->layout = gds_open(arena, bytes));
    TRY(locate(reader));
    TRY(read_depths(arena, reader, depths));
    return check_stray(reader, path);
}

bool mask_set_read(Context *context, const EtchSet *set, const char *path, uint8_t *depths) {
    SCOPED_ARENA(scratch, context);
    Reader reader = {.context = context, .set = set, .layers = mask_set_layers(set)};
    Bytes bytes;
    TRY(file_map(&scratch, path, &bytes));
    return read_layout(&scratch, &reader, bytes, path, depths) || BLAME(context, "%s", path);
}
