#include "base/parallel.h"

#include "base/numeric.h"

#include <locale.h>
#include <omp.h>

enum { ITEMS_BETWEEN_REPORTS = 256 }; // for each thread

bool parallel_items(Context *context, const char *activity, int count, ItemJob *job, void *user) {
    const int chunk = ITEMS_BETWEEN_REPORTS * context->threads;
    const Context quiet = {.threads = 1, .device = context->device, .isa = context->isa};
    const locale_t locale = uselocale((locale_t)0); // other threads start in the program's own
    int failed = count;
    for (int first = 0; first < count && failed == count; first += chunk) {
        TRY(context_progress(context, activity, first, count));
#pragma omp parallel num_threads(context->threads)
        {
            Context own = quiet;
            const locale_t usual = uselocale(locale);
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
            uselocale(usual);
        }
    }
    return failed == count;
}
