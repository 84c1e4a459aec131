#include "spec/response.h"

#include "base/numeric.h"
#include "formats/quantity.h"
#include "formats/table.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

constexpr double LARGEST_PHASE = 16 * PI;

bool response_add(Context *context, Response *response, ResponseRow row) {
    if (row.grey < 0 || row.grey > UINT16_MAX || row.grey != floor(row.grey))
        return REFUSE(context, "the grey %g is not a whole number from 0 to %d", row.grey,
                      UINT16_MAX);
    if (fabs(row.phase) > LARGEST_PHASE)
        return REFUSE(
            context,
            "a phase of %g rad is too large; for degrees, head a table's column 'phase (deg)'",
            row.phase);
    if (row.amplitude < 0 || row.amplitude > 1.001)
        return REFUSE(context, "the amplitude %g is not from 0 to 1; divide by the largest",
                      row.amplitude);
    if (response->count == MAX_RESPONSE_ROWS)
        return REFUSE(context, "the limit is %d rows", MAX_RESPONSE_ROWS);
    ResponseRow *place = response->rows + response->count;
    while (place > response->rows && place[-1].grey >= row.grey)
        if ((--place)->grey == row.grey)
            return REFUSE(context, "the grey %g is given twice", row.grey);
    memmove(place + 1, place, (size_t)(response->rows + response->count++ - place) * sizeof row);
    *place = (ResponseRow){.grey = row.grey,
                           .phase = number_settle(row.phase),
                           .amplitude = number_settle(row.amplitude)};
    return true;
}

bool response_check(Context *context, const Response *response) {
    for (int i = 1; i < response->count; i++)
        if (response->rows[i].amplitude > 0 &&
            phase_wrap(response->rows[i].phase) != phase_wrap(response->rows[0].phase))
            return true;
    return REFUSE(context,
                  "the table needs at least two greys that pass light with different phases");
}

typedef struct {
    int grey, phase, amplitude; // negative if absent
    double radians_a_unit;      // zero where the heading states no unit
    double full_amplitude;
    bool is_power;
} Columns;

static const char UNIT_HEADINGS[] = "'phase (rad)', 'phase (deg)', 'phase (pi)' or 'phase (waves)'";

static bool take_prefix(const char **text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (strncmp(*text, *prefixes, strlen(*prefixes)) == 0) {
            *text += strlen(*prefixes);
            return true;
        }
    return false;
}

// In radians, or zero unless all of the text names a unit.
static double unit_named(const char *text) {
    take_prefix(&text, NAME_LIST("in"));
    take_prefix(&text, NAME_LIST("unitsof", "x", "\u00d7", "*"));
    double unit = 0;
    if (take_prefix(&text, NAME_LIST("degrees", "degree", "deg", "\u00b0", "\u00ba")))
        unit = PI / 180;
    else if (take_prefix(&text, NAME_LIST("wavelengths", "waves", "wave", "lambda", "\u03bb",
                                          "turns", "cycles", "2pi", "2*pi", "2\u03c0")))
        unit = 2 * PI;
    else if (take_prefix(&text, NAME_LIST("pi", "\u03c0")))
        unit = PI;
    if (take_prefix(&text, NAME_LIST("radians", "radian", "rad")) && unit == 0)
        unit = 1;
    return *text ? 0 : unit;
}

typedef struct {
    bool is_phase;
    bool is_unclear; // it has remarks but no unit, or two units
    double radians_a_unit;
} Heading;

// Brackets and slashes divide a heading into its name, its unit and any remarks.
static Heading read_heading(const char *text) {
    Heading heading = {};
    bool remarks = false;
    for (bool first = true; first || *text; first = false) {
        char letters[32] = {};
        for (size_t used = 0; *text && !strchr("()[]/", *text); text++)
            if (!strchr(used ? " _-." : " _", *text) && used < sizeof letters - 1)
                letters[used++] = (char)tolower((unsigned char)*text);
        text += *text != '\0';
        const char *part = letters;
        const bool named =
            first && take_prefix(&part, NAME_LIST("phaseshift", "phasedelay", "phase"));
        const double unit = unit_named(part);
        if (first)
            heading.is_phase = named ? unit > 0 || !*part : unit > 0 && unit <= 1;
        remarks |= !first && *part && unit == 0;
        if (unit == 0)
            continue;
        // Multiples of pi are radians too, as in "phase/pi (rad)".
        const double other = heading.radians_a_unit;
        heading.is_unclear |= other > 0 && other != unit && fmin(other, unit) != 1;
        heading.radians_a_unit = fmax(other, unit);
    }
    heading.is_unclear |= remarks && heading.radians_a_unit == 0;
    return heading;
}

// A row of units under the header counts as part of it.
static const char *full_heading(Arena *arena, const Table *table, int column) {
    if (!table->units || *table->units->text == '#')
        return table->names[column];
    Table units = *table;
    units.lines = table->units;
    units.rows = 1;
    TableRow *row = table_row_create(arena, &units);
    TRY(row);
    TRY(table_row_load(arena->context, row, 0));
    return arena_format(arena, "%s (%s)", table->names[column], table_text(row, column));
}

static bool find_units(Context *context, const Table *table, Columns *columns) {
    SCOPED_ARENA(scratch, context);
    if (!table->names)
        return true;
    const char *phase = full_heading(&scratch, table, columns->phase),
               *amplitude =
                   columns->amplitude < 0 ? "" : full_heading(&scratch, table, columns->amplitude);
    TRY(phase && amplitude);
    const Heading heading = read_heading(phase);
    columns->radians_a_unit = heading.radians_a_unit;
    columns->full_amplitude = strchr(amplitude, '%') ? 100 : 1;
    return !heading.is_unclear ||
           REFUSE(context, "%s: the heading '%.60s' does not state one unit; write %s", table->path,
                  phase, UNIT_HEADINGS);
}

static bool find_columns(Context *context, const Table *table, Columns *columns) {
    *columns = (Columns){.phase = 1, .amplitude = table->columns > 2 ? 2 : -1, .full_amplitude = 1};
    if (!table->names)
        return table->columns <= 3 ||
               REFUSE(context, "%s: %d columns and no header; name them grey, phase and amplitude",
                      table->path, table->columns);
    columns->grey = table_find(table, NAME_LIST("grey", "gray", "grey_level", "gray_level",
                                                "grey_value", "gray_value", "level"));
    columns->phase = -1;
    for (int column = 0; column < table->columns; column++) {
        if (!read_heading(table->names[column]).is_phase)
            continue;
        if (columns->phase >= 0)
            return REFUSE(context, "%s: both '%.60s' and '%.60s' are phases; keep one", table->path,
                          table->names[columns->phase], table->names[column]);
        columns->phase = column;
    }
    columns->amplitude = table_find(table, NAME_LIST("amplitude", "amp"));
    if (columns->amplitude < 0)
        columns->is_power =
            (columns->amplitude = table_find(table, NAME_LIST("intensity", "power"))) >= 0;
    // An unknown third column may well be the amplitude, and must not be dropped.
    if (columns->grey < 0 || columns->phase < 0 || (columns->amplitude < 0 && table->columns > 2))
        return REFUSE(context, "%s: name the columns grey, phase, and amplitude or intensity",
                      table->path);
    return find_units(context, table, columns);
}

// A panel spans about one turn. With no unit stated, a span under 3 is as likely to count pi or
// turns as radians. Only a heading in radians is believed past three turns.
static bool check_span(Context *context, const Table *table, double radians_a_unit,
                       const Response *response) {
    double least = INFINITY, most = -INFINITY;
    for (int i = 0; i < response->count; i++) {
        least = fmin(least, response->rows[i].phase);
        most = fmax(most, response->rows[i].phase);
    }
    const double span = most - least;
    const bool too_wide = span > 6.1 * PI && radians_a_unit != 1;
    if (radians_a_unit == 0 && span > 0 && (span < 3 || too_wide))
        return REFUSE(
            context,
            "%s: the phase runs from %g to %g, which may not be radians; head its column %s",
            table->path, least, most, UNIT_HEADINGS);
    if (span > 0 && (span < 0.25 || too_wide))
        return REFUSE(context,
                      "%s: in the unit of its heading the phase spans %.3g rad, which is unlike "
                      "any panel; check the heading, which may be %s",
                      table->path, span, UNIT_HEADINGS);
    return true;
}

static bool add_rows(Context *context, const Table *table, Columns columns, Response *response) {
    SCOPED_ARENA(scratch, context);
    TableRow *row = table_row_create(&scratch, table);
    TRY(row);
    for (int i = 0; i < table->rows; i++) {
        ResponseRow found = {.amplitude = 1};
        TRY(table_row_load(context, row, i));
        TRY(table_number(context, row, columns.grey, &found.grey));
        TRY(columns.phase < 0 || table_number(context, row, columns.phase, &found.phase));
        TRY(columns.amplitude < 0 ||
            table_number(context, row, columns.amplitude, &found.amplitude));
        found.phase *= columns.radians_a_unit > 0 ? columns.radians_a_unit : 1;
        found.amplitude /= columns.full_amplitude;
        if (columns.is_power && found.amplitude > 0)
            found.amplitude = sqrt(found.amplitude);
        TRY(response_add(context, response, found) || table_blame(context, row));
    }
    return check_span(context, table, columns.radians_a_unit, response);
}

static bool read_pair(Arena *arena, const char *phase_path, const char *amplitude_path,
                      Response *response) {
    Context *context = arena->context;
    Table phases, amplitudes;
    Response *second = NEW(arena, Response, 1);
    TRY(second);
    TRY(table_read(arena, phase_path, &phases));
    TRY(table_read(arena, amplitude_path, &amplitudes));
    Columns columns = {.phase = phases.columns - 1, .amplitude = -1, .full_amplitude = 1};
    TRY(find_units(context, &phases, &columns));
    TRY(add_rows(context, &phases, columns, response));
    columns = (Columns){.phase = -1, .amplitude = amplitudes.columns - 1, .full_amplitude = 1};
    TRY(add_rows(context, &amplitudes, columns, second));
    for (int i = 0; i < MAX(response->count, second->count); i++) {
        if (response->count != second->count || response->rows[i].grey != second->rows[i].grey)
            return REFUSE(context, "%s and %s must list the same greys", phase_path,
                          amplitude_path);
        response->rows[i].amplitude = second->rows[i].amplitude;
    }
    return true;
}

bool response_read(Context *context, const char *path, Response *response) {
    SCOPED_ARENA(scratch, context);
    const bool folder = path_is_folder(path);
    TRY(!folder || (path = arena_format(&scratch, "%s/phase.csv", path)));
    const char *beside =
        arena_format(&scratch, "%.*sintensity.csv", (int)(path_name(path) - path), path);
    Table table;
    Columns columns;
    TRY(beside);
    if (folder || (strcasecmp(path_name(path), "phase.csv") == 0 && path_exists(beside))) {
        TRY(read_pair(&scratch, path, beside, response));
    } else {
        TRY(table_read(&scratch, path, &table));
        TRY(find_columns(context, &table, &columns));
        TRY(add_rows(context, &table, columns, response));
    }
    return response_check(context, response) || BLAME(context, "%s", path);
}
