// An SLM's measured response, from a lab's files.
#ifndef ONN_SPEC_RESPONSE_H
#define ONN_SPEC_RESPONSE_H

#include "optics/modulator.h"

// `path` is one table of grey, phase and amplitude; or phase.csv and intensity.csv, named by their
// folder or by the first, each with the grey in its first column and the value in its last.
[[nodiscard]] bool response_read(Context *context, const char *path, Response *response);
// Checks a row, and keeps the rows in order.
[[nodiscard]] bool response_add(Context *context, Response *response, ResponseRow row);
// Checks the whole.
[[nodiscard]] bool response_check(Context *context, const Response *response);

#endif
