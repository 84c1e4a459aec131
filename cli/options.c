#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CODE = 256 }; // above every short option
constexpr unsigned EVERYWHERE =
    WITH(THREADS) | WITH(DEVICE) | WITH(JSON) | WITH(QUIET) | WITH(HELP);

static const struct {
    const char *name, *argument, *help;
} TABLE[OPTION_COUNT] = {
    [OPTION_OUT] = {"out", "FOLDER", "where to write"},
    [OPTION_RESUME] = {"resume", nullptr, "go on from the folder's checkpoint"},
    [OPTION_OVERWRITE] = {"overwrite", nullptr, "replace the run that is in the folder"},
    [OPTION_DATA] = {"data", "TASK=PATH", "score this data set instead; repeatable"},
    [OPTION_TASK] = {"task", "NAME", "the inputs' task; predict can tell it from the readings"},
    [OPTION_AT] = {"at", "MASK", "take the field just before this mask, not at the end"},
    [OPTION_WAVELENGTH] = {"wavelength", "LENGTH", "such as 532nm"},
    [OPTION_PITCH] = {"pitch", "LENGTH", "between samples, such as 36um"},
    [OPTION_DISTANCE] = {"distance", "LENGTH", "such as 30cm; negative goes back"},
    [OPTION_PHYSICS] = {"physics", "NAME", "sampled (default) or periodic"},
    [OPTION_METHOD] = {"method", "NAME", "auto (default), fresnel or exact"},
    [OPTION_KEYS] = {"keys", nullptr, "print the table of all spec keys instead"},
    [OPTION_VARY] = {"vary", "KEY=VALUES", "0,0.1,0.2 or start:stop:count; repeatable"},
    [OPTION_DRAWS] = {"draws", "N", "devices to draw at each point; default 10, or 100 for meshes"},
    [OPTION_ABOVE] =
        {"above", "ACCURACY",
         "for the yield: 0.95, or 0.96,0.84 by task; default a point below noise-free"},
    [OPTION_LAYER_COST] = {"layer-cost", "X", "of one mask; default 1"},
    [OPTION_DETECTOR_COST] = {"detector-cost", "X", "of one detector; default 1"},
    [OPTION_FORMAT] = {"format", "NAME",
                       "slm, stl, gds or npz for masks; dac, netlist or npz for meshes"},
    [OPTION_NO_SCORE] = {"no-score", nullptr, "do not score the files"},
    [OPTION_TOPOLOGY] = {"topology", "NAME", "reck (default), clements or francis"},
    [OPTION_MIRROR] = {"mirror", "URL", "a server's folder that holds the four files"},
    [OPTION_SET] = {"set", "KEY=VALUE",
                    "change a spec key, such as tasks.digits.weight=2; repeatable"},
    [OPTION_THREADS] = {"threads", "N", "default: every core"},
    [OPTION_DEVICE] = {"device", "NAME",
                       "cpu (default), cuda, or reference for slow double precision"},
    [OPTION_JSON] = {"json", nullptr, "print one JSON object and nothing else"},
    [OPTION_QUIET] = {"quiet", nullptr, "show no progress"},
    [OPTION_HELP] = {"help", nullptr, "show this"},
};

// Keeps the first problem, but reads on, since --json and --help still count.
#define COMPLAIN(options, ...)                                                                     \
    (void)(!*(options)->problem &&                                                                 \
           snprintf((options)->problem, sizeof(options)->problem, __VA_ARGS__))

static void add_pair(Options *options, Option option, char *text, onn_pair *pairs, int *count) {
    char *equals = strchr(text, '=');
    if (!equals) {
        COMPLAIN(options, "--%s takes %s, not '%.200s'", TABLE[option].name, TABLE[option].argument,
                 text);
        return;
    }
    *equals = '\0';
    pairs[(*count)++] = (onn_pair){text, equals + 1};
}

bool options_parse(int count, char **arguments, unsigned allowed, unsigned required,
                   Options *options) {
    struct option known[OPTION_COUNT + 1] = {};
    for (int i = 0, used = 0; i < OPTION_COUNT; i++)
        if ((allowed | EVERYWHERE) & 1U << i)
            known[used++] = (struct option){TABLE[i].name, TABLE[i].argument != nullptr, nullptr,
                                            FIRST_CODE + i};
    *options = (Options){.sets = calloc(2 * (size_t)count, sizeof(onn_pair))};
    if (!options->sets) {
        COMPLAIN(options, "out of memory");
        return false;
    }
    options->pairs = options->sets + count;
    for (int code; (code = getopt_long(count, arguments, ":h", known, nullptr)) != -1;) {
        const int option = code == 'h' ? OPTION_HELP : code - FIRST_CODE;
        if (option < 0)
            COMPLAIN(options, code == ':' ? "%.200s needs a value" : "unknown option %.200s",
                     arguments[optind - 1]);
        else
            options->values[option] = optarg ? optarg : "";
        if (option == OPTION_SET && optarg)
            add_pair(options, option, optarg, options->sets, &options->set_count);
        if ((option == OPTION_DATA || option == OPTION_VARY) && optarg)
            add_pair(options, option, optarg, options->pairs, &options->pair_count);
    }
    options->operands = (const char *const *)arguments + optind;
    options->operand_count = count - optind;
    for (int i = 0; i < OPTION_COUNT; i++)
        if (required & 1U << i && !options->values[i])
            COMPLAIN(options, "--%s %s is required", TABLE[i].name, TABLE[i].argument);
    if (options->values[OPTION_RESUME] && options->values[OPTION_OVERWRITE])
        COMPLAIN(options, "give --resume or --overwrite, not both");
    return !*options->problem;
}

int count_from_text(const char *text) {
    char *end;
    const long count = strtol(text, &end, 10);
    return *end || count < 1 || count > INT_MAX ? -1 : (int)count;
}

void options_release(Options *options) {
    free(options->sets);
}

void options_print_help(FILE *stream, unsigned allowed) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if ((allowed | EVERYWHERE) & 1U << i)
            fprintf(stream, "  --%s %-*s%s\n", TABLE[i].name, 20 - (int)strlen(TABLE[i].name),
                    TABLE[i].argument ? TABLE[i].argument : "", TABLE[i].help);
}
