// Hardware files for a run, with a manifest. The folder appears whole or not at all.
#ifndef ONN_STUDY_EXPORT_H
#define ONN_STUDY_EXPORT_H

#include "run/run.h"

// Returns the manifest.
json_t *export_run(Arena *arena, Run *run, const char *format, const char *folder);

#endif
