// A bench seen from the side, to scale along the beam and across it.
#ifndef ONN_REPORT_BENCH_DRAWING_H
#define ONN_REPORT_BENCH_DRAWING_H

#include "elements/bench.h"

#include <stdio.h>

// A FileWriter of a Bench, as SVG.
[[nodiscard]] bool bench_write_svg(Context *context, FILE *stream, const void *bench);

#endif
