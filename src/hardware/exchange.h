// From a run to hardware files and back. Either folder appears whole or not at all.
#ifndef ONN_HARDWARE_EXCHANGE_H
#define ONN_HARDWARE_EXCHANGE_H

#include "run/run.h"

// With `scored`, reads the files back and scores them. Returns the manifest.
[[nodiscard]] json_t *export_run(Arena *arena, Run *run, const char *format, const char *folder,
                                 bool scored);

// Makes a run of an export's files. Returns its scores, if `scored` and the data is at hand.
[[nodiscard]] json_t *import_run(Arena *arena, const char *export_folder, const char *run_folder,
                                 bool scored);

#endif
