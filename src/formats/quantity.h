// Numbers and lengths as people type them.
#ifndef ONN_SPEC_QUANTITY_H
#define ONN_SPEC_QUANTITY_H

#include "base/context.h"

[[nodiscard]] bool number_parse(Context *context, const char *text, double *value);
// Refuses a bare number other than zero, since its unit would be a guess.
[[nodiscard]] bool length_parse(Context *context, const char *text, double *metres);
// Rounds to the digits that a spec is written with, so that writing and reading change nothing.
double number_settle(double value);
const char *number_text(double value, char text[static 32]);
const char *length_text(double metres, char text[static 32]);
// To two digits, for advice.
const char *rough_length_text(double metres, char text[static 32]);
// `names` ends with nullptr. Letter case, and '-' for '_', make no difference.
[[nodiscard]] bool choice_parse(Context *context, const char *text, const char *const *names,
                                int *choice);

#endif
