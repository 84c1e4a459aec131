#include "hardware/panel.h"

#include "base/numeric.h"
#include "formats/quantity.h"
#include "hardware/panel_files.h"

#include <string.h>

static int bin_of(const Spec *spec) {
    return (int)fmin(round(spec->optics.pitch / spec->slm.pitch), 1 << 15);
}

static bool settle_geometry(Context *context, Spec *spec) {
    if (spec->slm.pitch == AUTOMATIC)
        spec->slm.pitch = spec->optics.pitch;
    const int bin = bin_of(spec), *grid = spec->optics.grid;
    char text[2][32];
    if (fabs(bin * spec->slm.pitch / spec->optics.pitch - 1) > 1e-6)
        return REFUSE_KEY(context, spec, "slm.pitch",
                          "the design's pitch of %s is not a whole number of panel pixels; train "
                          "with optics.pitch %s",
                          length_text(spec->optics.pitch, text[0]),
                          length_text(MAX(bin, 1) * spec->slm.pitch, text[1]));
    const double needed[2] = {(double)grid[0] * bin, (double)grid[1] * bin};
    int *size = spec->slm.size, *position = spec->slm.position;
    for (int axis = 0; axis < 2; axis++)
        if (size[axis] == AUTOMATIC)
            size[axis] = (int)fmin(needed[axis] + MAX(position[axis], 0), 1 << 14);
    if (needed[0] > size[0] || needed[1] > size[1])
        return REFUSE_KEY(
            context, spec, "slm.size",
            "the panel has %d rows and %d columns, too few for the mask's %.0f and %.0f", size[0],
            size[1], needed[0], needed[1]);
    for (int axis = 0; axis < 2; axis++) {
        if (position[axis] == AUTOMATIC)
            position[axis] = (size[axis] - (int)needed[axis]) / 2;
        if (position[axis] + needed[axis] > size[axis])
            return REFUSE_KEY(context, spec, "slm.position",
                              "the mask would leave the panel; use at most [%.0f, %.0f]",
                              size[0] - needed[0], size[1] - needed[1]);
    }
    return true;
}

bool panel_settle(Context *context, Spec *spec) {
    const Response *response = &spec->masks.response;
    TRY(spec->masks.extinction == 0 ||
        REFUSE_KEY(context, spec, "masks.extinction",
                   "an SLM does not absorb like a plate; set it to 0"));
    const int needed =
        response->count ? (int)ceil(log2(response->rows[response->count - 1].grey + 1)) : 0;
    if (spec->slm.bits == AUTOMATIC)
        spec->slm.bits = MAX(8, needed);
    TRY(spec->slm.bits >= needed ||
        REFUSE_KEY(context, spec, "slm.bits", "masks.response has greys of %d bits", needed));
    if (response->count && spec->slm.grey_2pi != AUTOMATIC)
        return REFUSE_KEY(context, spec, "masks.response",
                          "the table already says what each grey does; leave out slm.grey_2pi");
    if (!response->count && spec->slm.grey_2pi == AUTOMATIC)
        spec->slm.grey_2pi = 1 << spec->slm.bits;
    return settle_geometry(context, spec);
}

static GreyDirection measured_direction(const Response *response) {
    double rise = 0;
    for (int i = 1; i < response->count; i++)
        rise += remainder(response->rows[i].phase - response->rows[i - 1].phase, 2 * PI);
    return rise < 0 ? GREY_FALLING : GREY_RISING;
}

// Format 1 wrote `rising` into every spec, whether or not anyone had chosen it.
static GreyDirection stated_direction(const Spec *spec) {
    const bool filled_in = spec->format == 1 && spec->slm.direction == GREY_RISING &&
                           !spec_was_set(spec, "slm.direction");
    return filled_in ? GREY_UNSTATED : spec->slm.direction;
}

static bool refuse_unstated(Context *context, const Spec *spec) {
    return REFUSE_KEY(context, spec, "slm.direction",
                      "%ssay whether the panel's delay rises or falls as the grey rises, since the "
                      "wrong sign ruins a design: --set slm.direction=rising or falling, or give "
                      "masks.response",
                      spec->slm.direction == GREY_RISING ? "format 1 filled this in, so " : "");
}

bool panel_check_direction(Context *context, const Spec *spec) {
    const GreyDirection stated = stated_direction(spec);
    const Response *response = &spec->masks.response;
    if (!response->count)
        return stated != GREY_UNSTATED || refuse_unstated(context, spec);
    // A step of over pi may be a wrap or a coarse table, so either reading may agree.
    const bool ends_higher = response->rows[response->count - 1].phase > response->rows[0].phase;
    return stated == GREY_UNSTATED || stated == measured_direction(response) ||
           ends_higher == (stated == GREY_RISING) ||
           REFUSE_KEY(context, spec, "slm.direction",
                      "the phase in masks.response %s with the grey; correct the table's sign, or "
                      "set this to none",
                      stated == GREY_RISING ? "falls" : "rises");
}

static bool describes_a_panel(const Spec *spec) {
    return spec->family == FAMILY_DIFFRACTIVE &&
           (spec->slm.size[0] != AUTOMATIC || spec->slm.position[0] != AUTOMATIC ||
            spec->slm.pitch != AUTOMATIC || spec->slm.bits != AUTOMATIC ||
            spec->slm.grey_2pi != AUTOMATIC || *spec->slm.flatness ||
            stated_direction(spec) != GREY_UNSTATED);
}

bool panel_check_before_training(Context *context, const Spec *spec) {
    if (!describes_a_panel(spec))
        return true;
    SCOPED_ARENA(scratch, context);
    Spec *settled = NEW(&scratch, Spec, 1);
    TRY(settled);
    *settled = *spec;
    TRY(panel_settle(context, settled));
    TRY(stated_direction(spec) == GREY_UNSTATED || panel_check_direction(context, spec));
    Array flatness;
    return flatness_read(&scratch, settled, &flatness);
}

bool panel_create(Arena *arena, const Spec *spec, Panel *panel) {
    const Response *response = &spec->masks.response;
    const GreyDirection direction =
        response->count ? measured_direction(response) : spec->slm.direction;
    TRY(direction != GREY_UNSTATED || refuse_unstated(arena->context, spec));
    const int count = 1 << spec->slm.bits;
    *panel = (Panel){.spec = spec,
                     .bin = bin_of(spec),
                     .direction = direction == GREY_RISING ? 1 : -1,
                     .greys = NEW(arena, ResponseRow, count),
                     .choices = NEW(arena, ResponseRow, count)};
    TRY(panel->greys && panel->choices);
    const double step = panel->direction * 2 * PI / spec->slm.grey_2pi;
    for (int grey = 0; grey < count; grey++)
        panel->greys[grey] =
            response->count ? response_at(response, grey)
                            : (ResponseRow){.grey = grey, .phase = grey * step, .amplitude = 1};
    const int usable =
        response->count ? response->count : (int)fmin(count, ceil(spec->slm.grey_2pi));
    memcpy(panel->choices, response->count ? response->rows : panel->greys,
           usable * sizeof(ResponseRow));
    panel->choice_count = response_sort_by_phase(panel->choices, usable);
    return true;
}

int panel_nearest_grey(const Panel *panel, double phase) {
    const ResponseRow *choices = panel->choices;
    const int count = panel->choice_count;
    phase = phase_wrap(phase);
    int above = 0;
    for (int end = count; above < end;) {
        const int middle = (above + end) / 2;
        if (choices[middle].phase <= phase)
            above = middle + 1;
        else
            end = middle;
    }
    const ResponseRow *high = &choices[above % count], *low = &choices[(above + count - 1) % count];
    const double to_high = high->phase - phase + (above == count) * 2 * PI,
                 to_low = phase - low->phase + (above == 0) * 2 * PI;
    return (int)(to_high < to_low ? high : low)->grey;
}

// The map counts in the direction of rising grey.
double panel_correction(const Panel *panel, size_t pixel) {
    return panel->flatness.data
               ? panel->direction * 2 * PI / FLATNESS_TURN * grey_at(&panel->flatness, pixel)
               : 0;
}
