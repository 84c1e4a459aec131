// How much memory a job may take.
#ifndef ONN_BASE_MEMORY_H
#define ONN_BASE_MEMORY_H

#include "base/context.h"

// The bytes that this process may use: the least of the machine's, its cgroup's and its rlimit's.
double memory_limit();
// Refuses a job that cannot fit before it starts, rather than have the kernel kill it.
[[nodiscard]] bool memory_check(Context *context, double bytes, const char *job,
                                const char *advice);

#endif
