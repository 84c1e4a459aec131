// The command line, parsed.
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <optonn.h>
#include <stdio.h>

typedef enum {
    OPTION_OUT,
    OPTION_RESUME,
    OPTION_OVERWRITE,
    OPTION_DATA,
    OPTION_TASK,
    OPTION_AT,
    OPTION_WAVELENGTH,
    OPTION_PITCH,
    OPTION_DISTANCE,
    OPTION_PHYSICS,
    OPTION_METHOD,
    OPTION_KEYS,
    OPTION_VARY,
    OPTION_DRAWS,
    OPTION_ABOVE,
    OPTION_LAYER_COST,
    OPTION_DETECTOR_COST,
    OPTION_FORMAT,
    OPTION_NO_SCORE,
    OPTION_TOPOLOGY,
    OPTION_MIRROR,
    OPTION_SET,
    OPTION_THREADS,
    OPTION_DEVICE,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_COUNT
} Option;

#define WITH(option) (1U << OPTION_##option)

typedef struct {
    const char *values[OPTION_COUNT]; // "" for a flag that is given
    onn_pair *sets, *pairs;           // `pairs` are those of --data or --vary
    int set_count, pair_count;
    const char *const *operands;
    int operand_count;
    char problem[512];
} Options;

// `allowed` and `required` are sets of WITH(...). Splits KEY=VALUE arguments in place.
[[nodiscard]] bool options_parse(int count, char **arguments, unsigned allowed, unsigned required,
                                 Options *options);
// Negative unless the text is a whole number from 1 up.
int count_from_text(const char *text);
void options_release(Options *options);
void options_print_help(FILE *stream, unsigned allowed);

#endif
