#include "sweep/grid.h"

#include "formats/quantity.h"

#include <math.h>
#include <string.h>
#include <strings.h>

// The ends are both plain numbers or both lengths.
static bool add_range(Context *context, char *text, json_t *values) {
    const char *start = strsep(&text, ":"), *stop = strsep(&text, ":");
    double low, high, count;
    if (!text)
        return REFUSE(context, "a range is start:stop:count");
    const bool plain = number_parse(context, start, &low) && number_parse(context, stop, &high);
    if (!plain) {
        TRY(length_parse(context, start, &low));
        TRY(length_parse(context, stop, &high));
    }
    TRY(number_parse(context, text, &count));
    if (count < 1 || count > MAX_POINTS || count != floor(count))
        return REFUSE(context, "a range's count must be a whole number from 1 to %d", MAX_POINTS);
    if ((count == 1) != (low == high))
        return REFUSE(context,
                      count == 1
                          ? "a range of one point cannot reach both ends; it is start:stop:count"
                          : "the range is empty, since it stops where it starts");
    for (int i = 0; i < count; i++) {
        char value[32];
        const double at = count == 1 ? low : (low * (count - 1 - i) + high * i) / (count - 1);
        json_array_append_new(values,
                              json_string(plain ? number_text(at, value) : length_text(at, value)));
    }
    return true;
}

// Commas within brackets belong to one value.
static bool add_list(Context *context, const char *text, json_t *values) {
    int depth = 0;
    for (const char *end = text;; end++) {
        depth += (*end == '[') - (*end == ']');
        if (*end && (*end != ',' || depth > 0))
            continue;
        text += strspn(text, " ");
        TRY(json_array_append_new(values, json_stringn(text, (size_t)(end - text))) == 0 ||
            REFUSE(context, "a value is not UTF-8"));
        if (!*end)
            return true;
        text = end + 1;
    }
}

static bool add_axis(Arena *arena, const Spec *spec, Override varied, Grid *grid) {
    Context *context = arena->context;
    Axis *axis = &grid->axes[grid->axis_count++];
    *axis = (Axis){.key = varied.key,
                   .effect = spec_key_effect(spec, varied.key),
                   .values = json_hold(arena, json_array()),
                   .stride = 1};
    char *text = arena_format(arena, "%s", varied.value);
    TRY(text && axis->values);
    for (const Axis *other = grid->axes; other < axis; other++)
        if (strcasecmp(axis->key, other->key) == 0)
            return REFUSE(context, "it is given twice");
    const bool reads_data = strncasecmp(axis->key, "tasks.", strlen("tasks.")) == 0 &&
                            axis->effect == EFFECT_OPTICS &&
                            strchr(axis->key + strlen("tasks."), '.');
    if (reads_data || path_ends_with(axis->key, ".data") || path_ends_with(axis->key, ".name"))
        return REFUSE(context,
                      "the tasks must stay the same; to score other data, use eval --data");
    if (axis->effect == EFFECT_EXPORT)
        return REFUSE(context, "it changes only what export writes");
    TRY(strchr(text, ':') ? add_range(context, text, axis->values)
                          : add_list(context, text, axis->values));
    if ((double)grid->point_count * (double)json_array_size(axis->values) > MAX_POINTS)
        return REFUSE(context, "the sweep has more than %d points", MAX_POINTS);
    axis->count = (int)json_array_size(axis->values);
    grid->point_count *= axis->count;
    for (Axis *other = grid->axes; other < axis; other++)
        other->stride *= axis->count;
    return true;
}

bool grid_read(Arena *arena, const Spec *spec, const Override *varied, int count, Grid *grid) {
    *grid = (Grid){.point_count = 1};
    if (count < 1 || count > MAX_AXES)
        return REFUSE(arena->context, "a sweep varies 1 to %d keys", MAX_AXES);
    for (int i = 0; i < count; i++)
        TRY(add_axis(arena, spec, varied[i], grid) ||
            BLAME(arena->context, "varying %.80s", varied[i].key));
    return true;
}

const char *grid_value(const Grid *grid, int axis, int point) {
    const Axis *own = &grid->axes[axis];
    return json_string_value(json_array_get(own->values, point / own->stride % own->count));
}

int grid_leader(const Grid *grid, int point, Effect effect) {
    for (const Axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++)
        if (axis->effect > effect)
            point -= point / axis->stride % axis->count * axis->stride;
    return point;
}

bool grid_apply(Context *context, const Grid *grid, int point, Effect effect, Spec *spec) {
    for (int axis = 0; axis < grid->axis_count; axis++)
        if (grid->axes[axis].effect == effect)
            TRY(spec_set(context, spec, grid->axes[axis].key, grid_value(grid, axis, point),
                         effect != EFFECT_TRAINING));
    return true;
}

json_t *grid_describe(const Grid *grid, int point) {
    Context unused = {};
    json_t *set = json_object();
    for (int axis = 0; axis < grid->axis_count; axis++) {
        const char *text = grid_value(grid, axis, point);
        double number;
        json_t *value = nullptr;
        if (number_parse(&unused, text, &number))
            value = number == floor(number) && fabs(number) < 1e15
                        ? json_integer((json_int_t)number)
                        : json_real(number);
        json_object_set_new(set, grid->axes[axis].key, value ? value : json_string(text));
    }
    return set;
}

bool grid_value_number(const json_t *value, double *number) {
    *number = json_number_value(value);
    if (json_is_string(value))
        return length_parse(&(Context){}, json_string_value(value), number);
    return json_is_number(value);
}
