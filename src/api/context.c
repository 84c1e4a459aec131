#include "api/call.h"
#include "api/runtimes.h"
#include "base/module.h"
#include "base/numeric.h"
#include "formats/quantity.h"

#include <stdlib.h>
#include <strings.h>

static_assert((int)ONN_FAILURE == (int)STATUS_FAILURE &&
                  (int)ONN_BAD_INPUT == (int)STATUS_BAD_INPUT &&
                  (int)ONN_INTERRUPTED == (int)STATUS_INTERRUPTED,
              "statuses must agree");

const char *onn_version() {
    return ONN_VERSION;
}

Call call_begin(onn_context *context) {
    const Call call = {
        context, {&context->inner, nullptr}, context->results, uselocale(context->c_locale)};
    context->results.newest = nullptr;
    runtimes_enter(&context->inner);
    return call;
}

onn_status call_end(Call *call, bool succeeded) {
    arena_release(&call->scratch);
    arena_release(&call->earlier_results);
    runtimes_leave();
    uselocale(call->callers_locale);
    return succeeded ? ONN_OK : (onn_status)call->context->inner.status;
}

onn_status call_end_with_json(Call *call, const json_t *result, const char **json) {
    return call_end(call, result && (!json || (*json = arena_adopt(&call->context->results,
                                                                   json_dumps(result, 0), free))));
}

onn_status onn_context_create(onn_context **context) {
    runtimes_prepare();
    const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    onn_context *made = *context = c_locale ? calloc(1, sizeof *made) : nullptr;
    if (!made)
        return ONN_FAILURE;
    made->c_locale = c_locale;
    made->results.context = &made->inner;
    return context_init(&made->inner) ? ONN_OK : (onn_status)made->inner.status;
}

void onn_context_destroy(onn_context *context) {
    if (!context)
        return;
    arena_release(&context->results);
    freelocale(context->c_locale);
    free(context);
}

const char *onn_context_message(const onn_context *context) {
    return context ? context->inner.message : "out of memory";
}

onn_status onn_context_set_threads(onn_context *context, int threads) {
    Call call = call_begin(context);
    if (threads < 1 || threads > MAX_THREADS)
        return call_end(&call, REFUSE(&context->inner, "the number of threads must be from 1 to %d",
                                      MAX_THREADS));
    context->inner.threads = threads;
    context->inner.threads_chosen = true;
    return call_end(&call, true);
}

onn_status onn_context_set_device(onn_context *context, const char *device) {
    static const char *const NAMES[] = {"cpu", "reference", "cuda", nullptr};
    Call call = call_begin(context);
    Context *inner = &context->inner;
    Device chosen;
    const GpuOps *ops;
    const bool ready = choice_parse(inner, device, NAMES, (int *)&chosen) &&
                       (chosen != DEVICE_CUDA || inner->gpu ||
                        ((ops = module_load(inner, "cuda", "the CUDA toolkit")) &&
                         gpu_adopt(inner, ops, &context->gpu)));
    inner->device = ready ? chosen : inner->device;
    return call_end(&call, ready || BLAME(inner, "device"));
}

onn_status onn_context_join_mpi(onn_context *context, int *rank) {
    Call call = call_begin(context);
    Context *inner = &context->inner;
    const RanksModule *module = module_load(inner, "mpi", "Open MPI");
    if (!module)
        return call_end(&call,
                        BLAME(inner, "cannot share the work among ranks, so start only one"));
    module->join(&context->ranks);
    *rank = context->ranks.rank;
    inner->ranks = context->ranks.size > 1 ? &context->ranks : nullptr;
    if (!inner->threads_chosen)
        inner->threads = usual_threads(context->ranks.ranks_on_cores, context->ranks.local_size);
    return call_end(&call, true);
}

void onn_context_leave_mpi(onn_context *context, int exit_status) {
    if (context && context->ranks.leave)
        context->ranks.leave(context->ranks.size > 1 ? exit_status : 0);
}

void onn_context_set_progress(onn_context *context, onn_progress progress, void *user) {
    context->inner.progress = progress;
    context->inner.progress_user = user;
}
