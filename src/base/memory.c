#include "base/memory.h"

#include "base/cgroup.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

double memory_limit() {
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0)
        bytes = fmin(bytes, (double)address_space.rlim_cur);
    return fmin(bytes, cgroup_limits().bytes);
}

bool memory_check(Context *context, double bytes, const char *job, const char *advice) {
    const double usable = 0.85 * memory_limit();
    return bytes <= usable ||
           REFUSE(context, "%s needs %.1f GB of memory, and %.1f GB is usable; %s", job,
                  bytes / 1e9, usable / 1e9, advice);
}
