#include "formats/quantity.h"

#include "base/numeric.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { WRITTEN_UNITS = 5 };

// The micro sign and the Greek letter look alike, and both are in use.
static const struct {
    const char *name;
    double metres;
} UNITS[] = {{"m", 1},     {"cm", 1e-2}, {"mm", 1e-3},      {"um", 1e-6},
             {"nm", 1e-9}, {"km", 1e3},  {"\u00b5m", 1e-6}, {"\u03bcm", 1e-6}};

const char *number_text(double value, char text[static 32]) {
    snprintf(text, 32, "%.14g", value);
    return text;
}

double number_settle(double value) {
    char text[32];
    return strtod(number_text(value, text), nullptr);
}

static bool leading_number(Context *context, const char *text, double *value, const char **rest) {
    char *end;
    *value = strtod(text, &end);
    *rest = end;
    if (end == text || !isfinite(*value))
        return REFUSE(context, "'%.40s' is not a finite number", text);
    if (*end == ',')
        return REFUSE(context,
                      "'%.40s' has a comma; write decimals with a point, and a list "
                      "in [brackets]",
                      text);
    static const char *const SPACES[] = {" ", "\u00a0", "\u2009", "\u202f"};
    for (int i = 0; i < COUNT_OF(SPACES); i++)
        while (strncmp(*rest, SPACES[i], strlen(SPACES[i])) == 0)
            *rest += strlen(SPACES[i]);
    return true;
}

bool number_parse(Context *context, const char *text, double *value) {
    const char *rest;
    TRY(leading_number(context, text, value, &rest));
    *value = number_settle(*value);
    return !*rest || REFUSE(context, "'%.40s' is not a plain number", text);
}

bool length_parse(Context *context, const char *text, double *metres) {
    const char *unit;
    TRY(leading_number(context, text, metres, &unit));
    for (int i = 0; i < COUNT_OF(UNITS); i++)
        if (strcasecmp(unit, UNITS[i].name) == 0) {
            *metres = number_settle(*metres * UNITS[i].metres);
            return true;
        }
    return (*metres == 0 && !*unit) ||
           REFUSE(context, "'%.40s' %s; write a length with nm, um, mm, cm or m, such as 532nm",
                  text, *unit ? "has an unknown unit" : "has no unit");
}

const char *length_text(double metres, char text[static 32]) {
    int unit = 0;
    while (unit < WRITTEN_UNITS - 1 && metres != 0 && fabs(metres) < UNITS[unit].metres)
        unit++;
    snprintf(text, 32, "%.14g%s", metres / UNITS[unit].metres, UNITS[unit].name);
    return text;
}

const char *rough_length_text(double metres, char text[static 32]) {
    snprintf(text, 32, "%.1e", metres);
    return length_text(strtod(text, nullptr), text);
}

static bool same_word(const char *typed, const char *name) {
    for (; *typed && *name; typed++, name++)
        if (tolower((unsigned char)*typed) != *name && !(*name == '_' && strchr("- ", *typed)))
            return false;
    return *typed == *name;
}

bool choice_parse(Context *context, const char *text, const char *const *names, int *choice) {
    char listed[256] = "";
    size_t length = 0;
    for (int i = 0; names[i]; i++) {
        if (same_word(text, names[i])) {
            *choice = i;
            return true;
        }
        length +=
            (size_t)snprintf(listed + length, sizeof listed - length, i ? ", %s" : "%s", names[i]);
    }
    return REFUSE(context, "'%.40s' is not one of: %s", text, listed);
}
