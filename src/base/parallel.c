#include "base/parallel.h"

#include "base/numeric.h"

#include <omp.h>

enum { ITEMS_BETWEEN_REPORTS = 256 }; // for each thread

bool parallel_items(Context *context, const char *activity, int count, ItemJob *job, void *user) {
    const int chunk = ITEMS_BETWEEN_REPORTS * context->threads;
    const Context quiet = {.threads = 1, .device = context->device, .isa = context->isa};
    int failed = count;
    for (int first = 0; first < count && failed == count; first += chunk) {
        TRY(context_progress(context, activity, first, count));
#pragma omp parallel num_threads(context->threads)
        {
            Context own = quiet;
            bool going = true;
#pragma omp for schedule(dynamic, 8)
            for (int item = first; item < MIN(count, first + chunk); item++) {
                if (!going || (going = job(&own, user, omp_get_thread_num(), item)))
                    continue;
#pragma omp critical
                if (item < failed) {
                    failed = item;
                    context_set_error(context, own.status, "%s", own.message);
                }
            }
        }
    }
    return failed == count;
}
