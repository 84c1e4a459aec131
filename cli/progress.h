// Progress on standard error, and Ctrl-C.
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <optonn.h>

typedef struct {
    bool quiet, terminal, bar_shown;
    char activity[128];
    int64_t first_done, last_done;
    double started, shown;
} Meter;

// The first Ctrl-C asks the work to stop at a safe point, and a second one ends the process. In
// an MPI job only the rank that `leads` reports or stops, since it has the checkpoint to write.
void meter_attach(Meter *meter, onn_context *context, bool quiet, bool leads);
void meter_clear(Meter *meter);

#endif
