// What every call needs: where to run, how to report progress, and where to leave an error.
#ifndef ONN_BASE_CONTEXT_H
#define ONN_BASE_CONTEXT_H

#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// A list of names that ends with nullptr.
#define NAME_LIST(...) ((const char *const[]){__VA_ARGS__, nullptr})

enum { MAX_THREADS = 1024, MESSAGE_SIZE = 2048 };

typedef enum { STATUS_OK, STATUS_FAILURE, STATUS_BAD_INPUT, STATUS_INTERRUPTED } Status;
typedef enum { DEVICE_CPU, DEVICE_REFERENCE, DEVICE_CUDA } Device;
typedef enum { ISA_GENERIC, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;

typedef struct Ranks Ranks;
typedef struct Gpu Gpu;

// `note` is a line worth keeping, or nullptr. A non-zero return asks the work to stop.
typedef int (*ProgressCallback)(void *user, const char *activity, int64_t done, int64_t total,
                                const char *note);

typedef struct {
    int threads;
    bool threads_chosen; // by the user, rather than from the machine
    Device device;
    Isa isa;
    Gpu *gpu;           // for DEVICE_CUDA
    const Ranks *ranks; // nullptr while this process works alone
    ProgressCallback progress;
    void *progress_user;
    Status status;
    char message[MESSAGE_SIZE];
} Context;

// Functions that can fail return false or nullptr, and leave the cause in the context.
#define TRY(succeeded)                                                                             \
    do {                                                                                           \
        if (!(succeeded))                                                                          \
            return 0;                                                                              \
    } while (0)
#define REFUSE(context, ...) (context_set_error(context, STATUS_BAD_INPUT, __VA_ARGS__), false)
#define FAIL(context, ...) (context_set_error(context, STATUS_FAILURE, __VA_ARGS__), false)
// Puts a place, such as a file and line, before the message that a callee left.
#define BLAME(context, ...) (context_prefix_error(context, __VA_ARGS__), false)

extern const char *const ISA_NAMES[ISA_COUNT];

// One process's share of the cores that it is bound to, and of its cgroup's quota.
int usual_threads(int ranks_on_cores, int ranks_on_machine);
// Takes every core and the best kernel set, or the one that OPTONN_ISA names.
[[nodiscard]] bool context_init(Context *context);
bool isa_is_supported(Isa isa);

void context_set_error(Context *context, Status status, const char *format, ...) PRINTF_LIKE(3);
void context_prefix_error(Context *context, const char *format, ...) PRINTF_LIKE(2);

// Returns false, with STATUS_INTERRUPTED, once the user has asked to stop.
[[nodiscard]] bool context_progress(Context *context, const char *activity, int64_t done,
                                    int64_t total);
void context_note(Context *context, const char *format, ...) PRINTF_LIKE(2);

#endif
