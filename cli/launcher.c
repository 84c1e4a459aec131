#include "launcher.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

constexpr long UNSET = -1;

// The first of these variables that is set.
static long number_in(const char *const *names) {
    for (; *names; names++) {
        const char *text = getenv(*names);
        if (text)
            return strtol(text, nullptr, 10);
    }
    return UNSET;
}

#define NUMBER_IN(...) number_in((const char *const[]){__VA_ARGS__, nullptr})

onn_status launcher_join(onn_context *context, int *rank) {
    const long own_rank = NUMBER_IN("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK");
    const long ranks = NUMBER_IN("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS");
    if (own_rank == UNSET || ranks == 1)
        return ONN_OK;
    const onn_status status = onn_context_join_mpi(context, rank);
    // Without the module, the first rank may still be the only one. Any other rank will refuse.
    return own_rank == 0 && ranks == UNSET ? ONN_OK : status;
}

void launcher_undo_default_binding() {
    const bool bound = NUMBER_IN("OMPI_MCA_orte_bound_at_launch") == 1;
    const bool asked =
        NUMBER_IN("OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_set",
                  "OMPI_MCA_hwloc_base_cpu_list", "OMPI_MCA_orte_rankfile",
                  "OMPI_MCA_rmaps_rank_file_path", "OMPI_MCA_rmaps_base_mapping_policy") != UNSET;
    if (!bound || asked || NUMBER_IN("OMPI_COMM_WORLD_SIZE") > 2)
        return;
    cpu_set_t all;
    memset(&all, 0xff, sizeof all); // the kernel keeps to the job's own cpuset
    sched_setaffinity(0, sizeof all, &all);
}
