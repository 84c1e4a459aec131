// The subcommands. Each makes a few calls into the library and returns its JSON.
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "options.h"

#include <jansson.h>

// The caller releases `spec`, `run` and `own_json` after printing.
typedef struct {
    onn_context *context;
    const Options *options;
    onn_spec *spec;
    onn_run *run;
    onn_network *network;
    const char *json;
    char *own_json;
} Job;

typedef struct {
    const char *name; // may be two words
    const char *operands, *summary;
    int least_operands, most_operands;
    unsigned allowed, required;
    onn_status (*run)(Job *job);
    void (*print)(json_t *result);
    bool trains; // or may; such work is shared among the ranks of an MPI job
} Command;

// Ends with a nullptr name.
extern const Command COMMANDS[];

#endif
