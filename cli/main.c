// The optonn command: finds the subcommand, runs it, and prints its result or its error.
#include "commands.h"
#include "launcher.h"
#include "progress.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_INTERRUPTED = 130 };

static void print_overview(FILE *stream) {
    fputs("optonn trains optical neural networks that still work once built.\n\n", stream);
    for (const Command *command = COMMANDS; command->name; command++)
        fprintf(stream, "  optonn %s %-*s%s\n", command->name, 36 - (int)strlen(command->name),
                command->operands, command->summary);
    fputs("\n`optonn COMMAND --help` lists a command's options.\n", stream);
}

// Sets `words` to the number of arguments that name the command.
static const Command *find_command(int count, char **arguments, int *words) {
    char both[64];
    snprintf(both, sizeof both, "%s %s", arguments[1], count > 2 ? arguments[2] : "");
    for (const Command *command = COMMANDS; command->name; command++) {
        *words = strchr(command->name, ' ') ? 2 : 1;
        if (strcmp(command->name, *words == 2 ? both : arguments[1]) == 0)
            return command;
    }
    return nullptr;
}

static int report_error(const Options *options, const char *message, int status) {
    fprintf(stderr, "optonn: %s\n", message);
    if (options->values[OPTION_JSON]) {
        json_t *error = json_pack("{s:o?}", "error", json_string(message));
        json_dumpf(error, stdout, 0);
        putchar('\n');
        json_decref(error);
    }
    return status;
}

static onn_status configure(onn_context *context, const Options *options) {
    const char *threads = options->values[OPTION_THREADS], *device = options->values[OPTION_DEVICE];
    onn_status status = device ? onn_context_set_device(context, device) : ONN_OK;
    if (status == ONN_OK && threads)
        status = onn_context_set_threads(context, count_from_text(threads));
    return status;
}

static int run_command(const Command *command, const Options *options) {
    Job job = {.options = options};
    Meter meter;
    int rank = 0, status = onn_context_create(&job.context);
    if (status == ONN_OK && command->trains)
        status = launcher_join(job.context, &rank);
    if (status == ONN_OK)
        status = configure(job.context, options);
    if (status == ONN_OK) {
        meter_attach(&meter, job.context, options->values[OPTION_QUIET], rank == 0);
        status = command->run(&job);
        meter_clear(&meter);
    }
    if (status != ONN_OK) {
        if (rank > 0) { // a fault that all ranks share is reported once, by the first
            sleep(1);
            fprintf(stderr, "rank %d: ", rank);
        }
        status = report_error(options, onn_context_message(job.context),
                              status == ONN_INTERRUPTED ? EXIT_INTERRUPTED : status);
    } else if (rank == 0 && options->values[OPTION_JSON]) {
        puts(job.json);
    } else if (rank == 0) {
        json_t *result = json_loads(job.json, 0, nullptr);
        command->print(result);
        json_decref(result);
    }
    if (status != ONN_OK)
        fflush(stdout);
    onn_context_leave_mpi(job.context, status);
    free(job.own_json);
    onn_run_close(job.run);
    onn_network_destroy(job.network);
    onn_spec_destroy(job.spec);
    onn_context_destroy(job.context);
    return status;
}

static int dispatch(const Command *command, int count, char **arguments) {
    Options options;
    const bool parsed =
        options_parse(count, arguments, command->allowed, command->required, &options);
    int status = EXIT_SUCCESS;
    if (options.values[OPTION_HELP]) {
        printf("optonn %s %s: %s\n\n", command->name, command->operands, command->summary);
        options_print_help(stdout, command->allowed);
    } else if (!parsed || options.operand_count < command->least_operands ||
               options.operand_count > command->most_operands) {
        char message[1024];
        snprintf(message, sizeof message, "%s; usage: optonn %s %s (see --help)",
                 parsed ? "wrong number of arguments" : options.problem, command->name,
                 command->operands);
        status = report_error(&options, message, ONN_BAD_INPUT);
    } else {
        status = run_command(command, &options);
    }
    options_release(&options);
    return status;
}

int main(int count, char **arguments) {
    int words = 0, status = EXIT_SUCCESS;
    const Command *command = count > 1 ? find_command(count, arguments, &words) : nullptr;
    const char *last = count > 1 ? arguments[count - 1] : "";
    if (command) {
        status = dispatch(command, count - words, arguments + words);
    } else if (strcmp(last, "--version") == 0) {
        printf("optonn %s\n", onn_version());
    } else if (strcmp(last, "--help") == 0 || strcmp(last, "-h") == 0 ||
               strcmp(last, "help") == 0) {
        print_overview(stdout);
    } else {
        if (count > 1)
            fprintf(stderr, "optonn: unknown command '%s'\n\n", arguments[1]);
        print_overview(stderr);
        status = ONN_BAD_INPUT;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "optonn: cannot write the result: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
