#include "base/context.h"

#include "base/cgroup.h"
#include "base/numeric.h"

#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const ISA_NAMES[ISA_COUNT] = {"generic", "avx2", "avx512"};

bool isa_is_supported(Isa isa) {
#ifdef ONN_HAS_AVX
    if (isa == ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
    if (isa == ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return isa == ISA_GENERIC;
}

int usual_threads(int ranks_on_cores, int ranks_on_machine) {
    const int openmp_threads = MIN(omp_get_max_threads(), MAX_THREADS);
    if (getenv("OMP_NUM_THREADS") && ranks_on_machine == 1)
        return openmp_threads;
    const double cores = fmin((double)omp_get_num_procs() / ranks_on_cores,
                              ceil(cgroup_limits().cores) / ranks_on_machine);
    return (int)fmax(1, fmin(openmp_threads, cores));
}

bool context_init(Context *context) {
    *context = (Context){.threads = usual_threads(1, 1)};
    const char *forced = getenv("OPTONN_ISA");
    const bool automatic = !forced || !*forced;
    for (int isa = ISA_COUNT - 1; isa >= 0; isa--) {
        if (automatic ? !isa_is_supported(isa) : strcasecmp(forced, ISA_NAMES[isa]) != 0)
            continue;
        context->isa = isa;
        return isa_is_supported(isa) ||
               REFUSE(context, "OPTONN_ISA: this processor cannot run %s", ISA_NAMES[isa]);
    }
    return REFUSE(context, "OPTONN_ISA is '%s'; use generic, avx2 or avx512", forced);
}

// NOLINTBEGIN(clang-analyzer-security.VAList): the analyser doesn't know C23's va_start
void context_set_error(Context *context, Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->message, sizeof context->message, format, arguments);
    va_end(arguments);
    context->status = status;
}

void context_prefix_error(Context *context, const char *format, ...) {
    char place[MESSAGE_SIZE / 2], cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    memcpy(cause, context->message, sizeof cause);
    context_set_error(context, context->status, "%s: %s", place, cause);
}

bool context_progress(Context *context, const char *activity, int64_t done, int64_t total) {
    if (!context->progress ||
        !context->progress(context->progress_user, activity, done, total, nullptr))
        return true;
    context_set_error(context, STATUS_INTERRUPTED, "interrupted");
    return false;
}

void context_note(Context *context, const char *format, ...) {
    if (!context->progress)
        return;
    char note[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    context->progress(context->progress_user, "", 0, 0, note);
}
// NOLINTEND(clang-analyzer-security.VAList)
