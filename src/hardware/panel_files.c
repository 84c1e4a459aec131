#include "hardware/panel_files.h"

#include "base/memory.h"
#include "base/numeric.h"
#include "formats/number_grid.h"
#include "formats/picture.h"
#include "formats/santec.h"

#include <string.h>

typedef enum { FORM_8_BITS, FORM_16_BITS, FORM_SANTEC, FORM_NUMBERED_GRID, FORM_NUMBERS } Form;

typedef struct {
    Form form;
    size_t area;
    double *values;
} PanelFile;

static size_t area_of(const Spec *spec) {
    return (size_t)spec->slm.size[0] * spec->slm.size[1];
}

// The first pixel in colour, or the area.
static size_t find_colour(const Array *pixels, size_t area) {
    const size_t width = (size_t)ELEMENTS[pixels->type].size, stride = pixels->shape[2] * width;
    const char *pixel = pixels->data;
    for (size_t i = 0; pixels->shape[2] >= 3 && i < area; i++, pixel += stride)
        if (memcmp(pixel, pixel + width, 2 * width) != 0)
            return i;
    return area;
}

static bool unpack_santec(const Array *pixels, PanelFile *file) {
    bool packed = pixels->type == TYPE_U8 && pixels->shape[2] >= 3;
    for (size_t i = 0; packed && i < file->area; i++) {
        file->values[i] = santec_grey((const uint8_t *)pixels->data + i * pixels->shape[2]);
        packed = file->values[i] >= 0;
    }
    return packed;
}

// A few greys are also valid Santec colours, and count as those only if `santec_first`.
static bool read_picture(Context *context, const char *path, const int size[2], bool santec_first,
                         PanelFile *file) {
    SCOPED_ARENA(scratch, context);
    Array pixels;
    TRY(picture_read(&scratch, path, &pixels));
    if (pixels.shape[0] != size[0] || pixels.shape[1] != size[1])
        return REFUSE(context, "%s has %d rows and %d columns, but slm.size is [%d, %d]", path,
                      pixels.shape[0], pixels.shape[1], size[0], size[1]);
    const size_t colour = find_colour(&pixels, file->area);
    file->form = FORM_SANTEC;
    if ((santec_first || colour < file->area) && unpack_santec(&pixels, file))
        return true;
    if (colour < file->area)
        return REFUSE(context,
                      "%s: the pixel at row %zu, column %zu is not grey, and the picture is not in "
                      "Santec's 10-bit colours",
                      path, colour / size[1], colour % size[1]);
    TRY(array_check_finite(context, &pixels) || BLAME(context, "%s", path));
    file->form = pixels.type == TYPE_U8    ? FORM_8_BITS
                 : pixels.type == TYPE_U16 ? FORM_16_BITS
                                           : FORM_NUMBERS;
    for (size_t i = 0; i < file->area; i++)
        file->values[i] = creal(array_value(&pixels, i * pixels.shape[2]));
    return true;
}

static bool read_file(Arena *arena, const Spec *spec, const char *path, bool santec_first,
                      PanelFile *file) {
    Context *context = arena->context;
    Bytes bytes;
    file->area = area_of(spec);
    TRY(file_map(arena, path, &bytes));
    TRY(memory_check(context, (double)file->area * sizeof(double), path, "check slm.size"));
    TRY(file->values = NEW(arena, double, file->area));
    if (picture_recognise(bytes))
        return read_picture(context, path, spec->slm.size, santec_first, file);
    bool numbered;
    TRY(number_grid_read(context, path, spec->slm.size, file->values, &numbered));
    file->form = numbered ? FORM_NUMBERED_GRID : FORM_NUMBERS;
    return true;
}

static bool bitmap_create(Arena *arena, const Spec *spec, ElementType type, Array *bitmap) {
    *bitmap = (Array){.type = type,
                      .rank = 2,
                      .shape = {spec->slm.size[0], spec->slm.size[1]},
                      .data = arena_allocate(arena, area_of(spec), (size_t)ELEMENTS[type].size)};
    return bitmap->data != nullptr;
}

bool greys_create(Arena *arena, const Spec *spec, Array *greys) {
    return bitmap_create(arena, spec, spec->slm.bits > 8 ? TYPE_U16 : TYPE_U8, greys);
}

bool greys_read(Arena *arena, const Spec *spec, const char *path, Array *greys) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    const int bits = spec->slm.bits, columns = spec->slm.size[1];
    PanelFile file;
    TRY(read_file(&scratch, spec, path, bits == SANTEC_BITS, &file));
    if (file.form == FORM_8_BITS && bits > 8)
        return REFUSE(context, "%s was saved with 8 bits, but the panel has %d", path, bits);
    if (file.form == FORM_SANTEC && bits != SANTEC_BITS)
        return REFUSE(context, "%s is in colour, but the panel takes greys of %d bits", path, bits);
    TRY(greys_create(arena, spec, greys));
    for (size_t i = 0; i < file.area; i++) {
        const double grey = file.values[i];
        if (grey < 0 || grey >= 1 << bits || grey != floor(grey))
            return REFUSE(
                context, "%s: the grey at row %zu, column %zu is %g, not a whole number of %d bits",
                path, i / columns, i % columns, grey, bits);
        grey_set(greys, i, (int)grey);
    }
    return true;
}

// A map's full scale is a turn. That is plain from an 8-bit or a Santec file. Wider files hold
// maps of any depth, so there it must show in the values.
static bool find_turn(Context *context, const Spec *spec, const PanelFile *file, double *turn) {
    constexpr double MOST_OF_12_BITS = 1 << 12;
    double least = INFINITY, most = -INFINITY;
    bool greys = true;
    for (size_t i = 0; i < file->area; i++) {
        least = fmin(least, file->values[i]);
        most = fmax(most, file->values[i]);
        greys &= file->values[i] >= 0 && file->values[i] == floor(file->values[i]);
    }
    const double panel_scale = 1 << spec->slm.bits;
    const bool santec_grid = file->form == FORM_NUMBERED_GRID && spec->slm.bits == SANTEC_BITS;
    if (file->form == FORM_8_BITS)
        *turn = 1 << 8;
    else if (file->form == FORM_SANTEC)
        *turn = 1 << SANTEC_BITS;
    else if (greys && most < panel_scale && (most >= panel_scale / 2 || most == 0 || santec_grid))
        *turn = panel_scale;
    else if (file->form == FORM_16_BITS && most > MOST_OF_12_BITS)
        *turn = 1 << 16;
    else
        return REFUSE(context,
                      "%s runs from %g to %g, which does not show its scale on a panel of %d bits; "
                      "set slm.flatness_2pi to its value for one turn, such as 1024 or 6.2832",
                      spec->slm.flatness, least, most, spec->slm.bits);
    return true;
}

static bool scale_flatness(Arena *arena, const Spec *spec, const PanelFile *file, double turn,
                           Array *flatness) {
    TRY(bitmap_create(arena, spec, TYPE_U16, flatness));
    for (size_t i = 0; i < file->area; i++)
        grey_set(flatness, i, (int)lround(fmod(file->values[i], turn) / turn * FLATNESS_TURN));
    return true;
}

bool flatness_read(Arena *arena, const Spec *spec, Array *flatness) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    *flatness = (Array){};
    if (!*spec->slm.flatness)
        return true;
    PanelFile file;
    double turn = spec->slm.flatness_2pi;
    if (read_file(&scratch, spec, spec->slm.flatness, false, &file) &&
        (turn != AUTOMATIC || find_turn(context, spec, &file, &turn)))
        return scale_flatness(arena, spec, &file, turn, flatness);
    spec_blame(context, spec, "slm.flatness");
    return false;
}

bool flatness_read_copy(Arena *arena, const Spec *spec, const char *path, int turn,
                        Array *flatness) {
    SCOPED_ARENA(scratch, arena->context);
    *flatness = (Array){};
    if (!*spec->slm.flatness)
        return true;
    PanelFile file;
    TRY(read_file(&scratch, spec, path, false, &file));
    TRY(file.form == FORM_8_BITS || file.form == FORM_16_BITS ||
        REFUSE(arena->context, "%s must stay a grey picture of 8 or 16 bits", path));
    return scale_flatness(arena, spec, &file, file.form == FORM_8_BITS ? 1 << 8 : turn, flatness);
}
