#include "spec/response.h"

#include "base/numeric.h"
#include "formats/table.h"
#include "spec/quantity.h"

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
            "the phase %g is too large for radians; name the columns grey, phase and amplitude, "
            "with 'phase (deg)' for degrees",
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
    *place = (ResponseRow){row.grey, number_settle(row.phase), number_settle(row.amplitude)};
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
    double radians_a_unit, full_amplitude;
    bool is_power;
} Columns;

static double phase_unit(const char *heading) {
    if (strstr(heading, "deg") || strstr(heading, "\u00b0"))
        return PI / 180;
    if (strstr(heading, "wave") || strstr(heading, "2pi") || strstr(heading, "2\u03c0"))
        return 2 * PI;
    return strstr(heading, "pi") || strstr(heading, "\u03c0") ? PI : 1;
}

static bool find_columns(Context *context, const Table *table, Columns *columns) {
    *columns = (Columns){0, 1, table->columns > 2 ? 2 : -1, 1, 1, false};
    if (!table->names)
        return table->columns <= 3 ||
               REFUSE(context, "%s: %d columns and no header; name them grey, phase and amplitude",
                      table->path, table->columns);
    columns->grey = table_find(table, NAME_LIST("grey", "gray", "grey_level", "gray_level",
                                                "grey_value", "gray_value", "level"));
    columns->phase =
        table_find(table, NAME_LIST("phase", "phase_rad", "phase_deg", "phase_shift", "radians"));
    columns->amplitude = table_find(table, NAME_LIST("amplitude", "amp"));
    if (columns->amplitude < 0)
        columns->is_power =
            (columns->amplitude = table_find(table, NAME_LIST("intensity", "power"))) >= 0;
    // An unknown third column may well be the amplitude, and must not be dropped.
    if (columns->grey < 0 || columns->phase < 0 || (columns->amplitude < 0 && table->columns > 2))
        return REFUSE(context, "%s: name the columns grey, phase, and amplitude or intensity",
                      table->path);
    columns->radians_a_unit = phase_unit(table->names[columns->phase]);
    if (columns->amplitude >= 0 && strchr(table->names[columns->amplitude], '%'))
        columns->full_amplitude = 100;
    return true;
}

static bool add_rows(Context *context, const Table *table, Columns columns, Response *response) {
    SCOPED_ARENA(scratch, context);
    TableRow *row = table_row_create(&scratch, table);
    TRY(row);
    for (int i = 0; i < table->rows; i++) {
        ResponseRow found = {.amplitude = 1};
        TRY(table_row_load(context, row, i) &&
            table_number(context, row, columns.grey, &found.grey));
        TRY(columns.phase < 0 || table_number(context, row, columns.phase, &found.phase));
        TRY(columns.amplitude < 0 ||
            table_number(context, row, columns.amplitude, &found.amplitude));
        found.phase *= columns.radians_a_unit;
        found.amplitude /= columns.full_amplitude;
        if (columns.is_power && found.amplitude > 0)
            found.amplitude = sqrt(found.amplitude);
        TRY(response_add(context, response, found) || table_blame(context, row));
    }
    return true;
}

static bool read_pair(Arena *arena, const char *phase_path, const char *amplitude_path,
                      Response *response) {
    Context *context = arena->context;
    Table phases, amplitudes;
    Response *second = NEW(arena, Response, 1);
    TRY(second && table_read(arena, phase_path, &phases) &&
        table_read(arena, amplitude_path, &amplitudes));
    TRY(add_rows(context, &phases,
                 (Columns){0, phases.columns - 1, -1,
                           phases.names ? phase_unit(phases.names[phases.columns - 1]) : 1, 1,
                           false},
                 response));
    TRY(add_rows(context, &amplitudes, (Columns){0, -1, amplitudes.columns - 1, 1, 1, false},
                 second));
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
    if (folder || (strcasecmp(path_name(path), "phase.csv") == 0 && path_exists(beside)))
        TRY(read_pair(&scratch, path, beside, response));
    else
        TRY(table_read(&scratch, path, &table) && find_columns(context, &table, &columns) &&
            add_rows(context, &table, columns, response));
    return response_check(context, response) || BLAME(context, "%s", path);
}
