// A ranks of processes under mpirun. MPI's default handler ends the job on any error of its own.
#include "base/numeric.h"
#include "base/ranks.h"

#include <mpi.h>
#include <sched.h>

enum { LONGEST_MESSAGE = 1 << 24 }; // elements, since MPI counts in int and copies what it sums

static void sum(void *values, size_t count, size_t size, MPI_Datatype type) {
    for (size_t first = 0; first < count; first += LONGEST_MESSAGE)
        MPI_Allreduce(MPI_IN_PLACE, (char *)values + first * size,
                      (int)MIN(count - first, LONGEST_MESSAGE), type, MPI_SUM, MPI_COMM_WORLD);
}

static void sum_floats(float *values, size_t count) {
    sum(values, count, sizeof *values, MPI_FLOAT);
}

static void sum_doubles(double *values, size_t count) {
    sum(values, count, sizeof *values, MPI_DOUBLE);
}

static void broadcast(void *bytes, size_t size) {
    for (size_t first = 0; first < size; first += LONGEST_MESSAGE)
        MPI_Bcast((char *)bytes + first, (int)MIN(size - first, LONGEST_MESSAGE), MPI_BYTE, 0,
                  MPI_COMM_WORLD);
}

static void leave(int status) {
    if (status != 0)
        MPI_Abort(MPI_COMM_WORLD, status);
    MPI_Finalize();
}

static int count_ranks_on_cores(MPI_Comm machine, int local_size) {
    cpu_set_t own = {};
    sched_getaffinity(0, sizeof own, &own);
    int count = 0;
    for (int rank = 0; rank < local_size; rank++) {
        cpu_set_t shared = own;
        MPI_Bcast(&shared, sizeof shared, MPI_BYTE, rank, machine);
        CPU_AND(&shared, &shared, &own);
        count += CPU_COUNT(&shared) > 0;
    }
    return MAX(1, count);
}

static void join(Ranks *ranks) {
    int started, provided;
    MPI_Comm machine;
    MPI_Initialized(&started);
    if (!started)
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    *ranks = (Ranks){.sum_floats = sum_floats,
                     .sum_doubles = sum_doubles,
                     .broadcast = broadcast,
                     .leave = leave};
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks->size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &ranks->local_rank);
    MPI_Comm_size(machine, &ranks->local_size);
    ranks->ranks_on_cores = count_ranks_on_cores(machine, ranks->local_size);
    MPI_Comm_free(&machine);
}

[[gnu::visibility("default")]] const RanksModule ONN_MODULE = {join};
