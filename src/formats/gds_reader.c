#include "formats/gds.h"

#include "base/numeric.h"
#include "formats/gds_records.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

constexpr int DEEPEST = 64;
constexpr double MOST_ADDED_BYTES = 1 << 28; // by flattening; about four million boxes
// KLayout's record of the libraries that cells came from. It refers to them, but is no drawing.
static const char CONTEXT_CELL[] = "$$$CONTEXT_INFO$$$";

typedef struct {
    int type, size;
    const unsigned char *data;
} Record;

typedef struct {
    Record name;
    size_t start; // of its elements
    bool placed, surveyed;
    int height;        // of the hierarchy from here down
    double flat_bytes; // were it flattened
} Cell;

struct GdsLayout {
    Context *context;
    Bytes bytes;
    double unit;
    int cell_count;
    Cell *cells; // by name
    const Cell *top;
};

typedef struct {
    int kind; // zero for one that draws nothing
    int layer, datatype, path_type, flags, repeats[2];
    double width, extensions[2], magnification, degrees;
    Record name, points;
} Element;

// Takes z to offset + scale z, or the same of its conjugate.
typedef struct {
    double complex offset, scale;
    bool mirrored;
} Placement;

static uint64_t get(const unsigned char *at, int bytes) {
    uint64_t value = 0;
    memcpy(&value, at, bytes);
    return be64toh(value) >> (64 - 8 * bytes);
}

static double decode_real(const unsigned char *at) {
    return ldexp((double)get(at + 1, 7), 4 * ((*at & 127) - 64) - 56) * (*at & 128 ? -1 : 1);
}

// Value `index` of a record, or zero past its end. The type's low byte says how it is stored.
static double number_at(Record record, int index) {
    const int stored = record.type & 255, size = stored == 5 ? 8 : (stored == 3 ? 4 : 2);
    if (!record.data || (index + 1) * size > record.size)
        return 0;
    const unsigned char *at = record.data + index * size;
    return size == 8 ? decode_real(at)
                     : (size == 4 ? (double)(int32_t)get(at, 4) : (double)get(at, 2));
}

static double complex point_at(Record record, int index) {
    if (index >= record.size / 8)
        return 0;
    const unsigned char *at = record.data + 8 * index;
    return (int32_t)get(at, 4) + I * (double)(int32_t)get(at + 4, 4);
}

static inline bool next_record(const GdsLayout *layout, size_t *at, Record *record) {
    const size_t left = layout->bytes.size - *at;
    const unsigned char *head = layout->bytes.data + *at;
    const size_t length = left >= 4 ? get(head, 2) : 0;
    if (length < 4 || length > left)
        return REFUSE(layout->context, "byte %zu: the file is cut short or damaged", *at);
    *record = (Record){.type = (int)get(head + 2, 2), .size = (int)length - 4, .data = head + 4};
    if (record->type == STRNAME || record->type == SNAME)
        record->size = (int)strnlen((const char *)record->data, record->size);
    *at += length;
    return true;
}

// The kind is ENDSTR at the end of the cell.
static bool next_element(const GdsLayout *layout, size_t *at, Element *element) {
    *element = (Element){.repeats = {1, 1}, .magnification = 1};
    for (Record record = {}; record.type != ENDEL && record.type != ENDSTR;) {
        TRY(next_record(layout, at, &record));
        switch (record.type) {
        case BOUNDARY:
        case BOX:
        case PATH:
        case SREF:
        case AREF:
        case ENDSTR:
            TRY(!element->kind || REFUSE(layout->context, "byte %zu: an element has no end", *at));
            element->kind = record.type;
            break;
        case LAYER:
            element->layer = (int)number_at(record, 0);
            break;
        case DATATYPE:
        case BOXTYPE:
            element->datatype = (int)number_at(record, 0);
            break;
        case PATHTYPE:
            element->path_type = (int)number_at(record, 0);
            break;
        case WIDTH:
            element->width = number_at(record, 0);
            break;
        case BGNEXTN:
        case ENDEXTN:
            element->extensions[record.type == ENDEXTN] = number_at(record, 0);
            break;
        case STRANS:
            element->flags = (int)number_at(record, 0);
            break;
        case MAG:
            element->magnification = number_at(record, 0);
            break;
        case ANGLE:
            element->degrees = number_at(record, 0);
            break;
        case COLROW:
            element->repeats[0] = (int)number_at(record, 0);
            element->repeats[1] = (int)number_at(record, 1);
            break;
        case SNAME:
            element->name = record;
            break;
        case XY:
            if (element->points.data)
                return REFUSE(layout->context, "byte %zu: a shape has over %d points; split it",
                              *at, MOST_POLYGON_POINTS);
            element->points = record;
            break;
        default:
            break;
        }
    }
    return true;
}

static int compare_cells(const void *first, const void *second) {
    const Record a = ((const Cell *)first)->name, b = ((const Cell *)second)->name;
    return a.size != b.size || a.size == 0 ? a.size - b.size : memcmp(a.data, b.data, a.size);
}

static Cell *find_cell(const GdsLayout *layout, Record name) {
    return bsearch(&(Cell){.name = name}, layout->cells, layout->cell_count, sizeof(Cell),
                   compare_cells);
}

static bool is_reference(const Element *element) {
    return element->kind == SREF || element->kind == AREF;
}

// Without room for the cells, only counts them.
static bool list_cells(GdsLayout *layout) {
    size_t at = 0;
    layout->cell_count = 0;
    for (Record record = {}; record.type != ENDLIB;) {
        TRY(next_record(layout, &at, &record));
        if (record.type == UNITS)
            layout->unit = number_at(record, 1);
        if (record.type != STRNAME || (record.size == sizeof CONTEXT_CELL - 1 &&
                                       memcmp(record.data, CONTEXT_CELL, record.size) == 0))
            continue;
        if (layout->cells)
            layout->cells[layout->cell_count] = (Cell){.name = record, .start = at};
        layout->cell_count++;
    }
    return layout->unit > 0 || REFUSE(layout->context, "the units are missing or damaged");
}

#define REFUSE_CELL(layout, name, text)                                                            \
    REFUSE((layout)->context, "the cell '%.*s' " text, MIN((name).size, 64),                       \
           (name).size ? (const char *)(name).data : "")

// Checks the references from a cell down, and finds what flattening it would take.
static bool survey(const GdsLayout *layout, Cell *cell, int depth) {
    constexpr int ABSOLUTE_FLAGS = 6;
    if (depth + cell->height > DEEPEST)
        return REFUSE_CELL(layout, cell->name, "contains itself, or is nested too deeply");
    Element element = {};
    for (size_t at = cell->start; !cell->surveyed;) {
        const size_t start = at;
        TRY(next_element(layout, &at, &element));
        cell->surveyed = element.kind == ENDSTR;
        if (!is_reference(&element)) {
            cell->flat_bytes += element.kind && !cell->surveyed ? (double)(at - start) : 0;
            continue;
        }
        Cell *child = find_cell(layout, element.name);
        TRY(child || REFUSE_CELL(layout, element.name, "is placed, but is not in the file"));
        TRY(!(element.flags & ABSOLUTE_FLAGS) ||
            REFUSE_CELL(layout, element.name,
                        "is placed with an absolute scale or angle; flatten it"));
        TRY(survey(layout, child, depth + 1));
        child->placed = true;
        cell->height = MAX(cell->height, child->height + 1);
        if (child->flat_bytes > 0)
            cell->flat_bytes +=
                (double)(at - start) + child->flat_bytes * element.repeats[0] * element.repeats[1];
    }
    return true;
}

static bool find_top(GdsLayout *layout) {
    Cell *const end = layout->cells + layout->cell_count;
    for (Cell *cell = layout->cells; cell < end; cell++) {
        TRY(cell == layout->cells || compare_cells(cell - 1, cell) != 0 ||
            REFUSE_CELL(layout, cell->name, "is defined twice"));
        TRY(survey(layout, cell, 0));
    }
    for (const Cell *cell = layout->cells; cell < end; cell++) {
        if (cell->placed || cell->flat_bytes == 0)
            continue;
        TRY(!layout->top ||
            REFUSE_CELL(layout, cell->name, "is one of several top cells; keep only the mask's"));
        layout->top = cell;
    }
    TRY(layout->top || REFUSE(layout->context, "the layout is empty"));
    return layout->top->flat_bytes <= (double)layout->bytes.size + MOST_ADDED_BYTES ||
           REFUSE_CELL(layout, layout->top->name,
                       "repeats over four million shapes, which is the limit");
}

GdsLayout *gds_open(Arena *arena, Bytes bytes) {
    TRY((bytes.size >= 4 && get(bytes.data + 2, 2) == HEADER) ||
        REFUSE(arena->context, "not a GDSII file"));
    GdsLayout *layout = NEW(arena, GdsLayout, 1);
    TRY(layout);
    *layout = (GdsLayout){.context = arena->context, .bytes = bytes};
    TRY(list_cells(layout));
    TRY(layout->cells = NEW(arena, Cell, layout->cell_count + 1));
    TRY(list_cells(layout));
    qsort(layout->cells, layout->cell_count, sizeof(Cell), compare_cells);
    return find_top(layout) ? layout : nullptr;
}

typedef struct {
    const GdsLayout *layout;
    GdsVisitor *visit;
    void *user;
    double complex *points;
    GdsShape shape;
} Flattening;

static double complex place(Placement placement, double complex point) {
    return placement.offset + placement.scale * (placement.mirrored ? conj(point) : point);
}

static bool visit_polygon(void *user, Polygon polygon) {
    Flattening *flattening = user;
    flattening->shape.polygon = polygon;
    return flattening->visit(flattening->user, &flattening->shape);
}

static bool visit_shape(Flattening *flattening, const Element *element, Placement placement) {
    enum { ROUND_ENDS = 1, SQUARE_ENDS = 2, STATED_ENDS = 4 };
    double complex *points = flattening->points;
    Polygon polygon = {.points = points};
    for (int i = 0; i < element->points.size / 8; i++) {
        points[polygon.count] = place(placement, point_at(element->points, i));
        polygon.count += i == 0 || points[polygon.count] != points[polygon.count - 1];
    }
    flattening->shape = (GdsShape){.layer = element->layer, .datatype = element->datatype};
    if (element->kind != PATH)
        return visit_polygon(flattening, polygon);
    const double scale = cabs(placement.scale); // a negative width is one that is never magnified
    Stroke stroke = {.width =
                         element->width * (element->width < 0 ? -flattening->layout->unit : scale),
                     .round = element->path_type == ROUND_ENDS};
    for (int end = 0; end < 2; end++)
        if (element->path_type == SQUARE_ENDS)
            stroke.extensions[end] = stroke.width / 2;
        else if (element->path_type == STATED_ENDS)
            stroke.extensions[end] = element->extensions[end] * scale;
    TRY(polygon.count > 1 || element->path_type == 0 ||
        REFUSE(flattening->layout->context,
               "a path on layer %d has one point; draw it as a polygon", element->layer));
    return outline_stroke(polygon, stroke, visit_polygon, flattening);
}

static bool visit_cell(Flattening *flattening, const Cell *cell, Placement placement);

static bool visit_reference(Flattening *flattening, const Element *element, Placement outer) {
    constexpr int MIRROR_FLAG = 0x8000;
    const Cell *cell = find_cell(flattening->layout, element->name);
    const double complex origin = point_at(element->points, 0),
                         scale = element->magnification * cexp(I * element->degrees * PI / 180);
    Placement inner = {.scale = outer.scale * (outer.mirrored ? conj(scale) : scale),
                       .mirrored = outer.mirrored != ((element->flags & MIRROR_FLAG) != 0)};
    const int columns = element->repeats[0],
              rows = cell->flat_bytes > 0 && columns > 0 ? element->repeats[1] : 0;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            inner.offset =
                place(outer, origin + (point_at(element->points, 1) - origin) * column / columns +
                                 (point_at(element->points, 2) - origin) * row / rows);
            TRY(visit_cell(flattening, cell, inner));
        }
    return true;
}

static bool visit_cell(Flattening *flattening, const Cell *cell, Placement placement) {
    for (size_t at = cell->start;;) {
        Element element;
        TRY(next_element(flattening->layout, &at, &element));
        if (element.kind == ENDSTR)
            return true;
        if (is_reference(&element))
            TRY(visit_reference(flattening, &element, placement));
        else if (element.kind)
            TRY(visit_shape(flattening, &element, placement));
    }
}

bool gds_visit(const GdsLayout *layout, GdsVisitor *visit, void *user) {
    SCOPED_ARENA(scratch, layout->context);
    Flattening flattening = {.layout = layout,
                             .visit = visit,
                             .user = user,
                             .points = NEW(&scratch, double complex, MOST_POLYGON_POINTS)};
    TRY(flattening.points);
    return visit_cell(&flattening, layout->top, (Placement){.scale = layout->unit});
}
