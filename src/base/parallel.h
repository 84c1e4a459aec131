// Work on many items that may each fail.
#ifndef ONN_BASE_PARALLEL_H
#define ONN_BASE_PARALLEL_H

#include "base/context.h"

// `context` is the thread's own, and reports no progress.
typedef bool ItemJob(Context *context, void *user, int thread, int item);

// Stops soon after a failure, and leaves the message of the first item that failed.
[[nodiscard]] bool parallel_items(Context *context, const char *activity, int count, ItemJob *job,
                                  void *user);

#endif
