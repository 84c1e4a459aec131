// One self-contained HTML page about a run.
#ifndef ONN_REPORT_REPORT_H
#define ONN_REPORT_REPORT_H

#include "run/run.h"

// Writes report.html and the folder report/ into the run. Returns their paths.
[[nodiscard]] json_t *report(Arena *arena, Run *run);

#endif
