// Settings that OpenMP reads once, as it starts. The command links it statically, so that this
// constructor can come before OpenMP's own.
#include "launcher.h"

#include <stdlib.h>

[[gnu::constructor(101)]] static void prepare_for_openmp() {
    // Idle threads otherwise spin for milliseconds, which makes short steps several times slower
    // once the cores have other work.
    if (!getenv("OMP_WAIT_POLICY"))
        setenv("GOMP_SPINCOUNT", "2000", false);
    launcher_undo_default_binding();
}
