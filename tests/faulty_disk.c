// Preloaded into the command. The FAULT_AT-th file that it completes meets FAULT: "kill" or "full".
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

[[gnu::visibility("default")]] int fsync(int descriptor) {
    static long calls;
    const char *fault = getenv("FAULT"), *at = getenv("FAULT_AT");
    if (!fault || !at || ++calls != strtol(at, nullptr, 10))
        return descriptor < 0 ? -1 : 0;
    if (strcmp(fault, "kill") == 0)
        raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}
