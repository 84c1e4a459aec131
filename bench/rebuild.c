// Prints the seconds for one noisy rebuild of a mesh run's weights, which no command does alone.
// Usage: bench_rebuild RUN THREADS
#include "mesh/blocks.h"
#include "run/run.h"

#include <omp.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    Context context;
    SCOPED_ARENA(arena, &context);
    Run run;
    Blocks blocks;
    float *weights;
    if (!context_init(&context) || count != 3 ||
        !run_open(&arena, arguments[1], nullptr, 0, &run) ||
        !blocks_create(&arena, (Chip *)run.model, &blocks) ||
        !(weights = NEW(&arena, float, chip_weight_count(blocks.chip)))) {
        fprintf(stderr, "usage: bench_rebuild RUN THREADS. %s\n", context.message);
        return EXIT_FAILURE;
    }
    context.threads = (int)strtol(arguments[2], nullptr, 10);
    const double start = omp_get_wtime();
    int draws = 0;
    while (omp_get_wtime() - start < 1)
        blocks_build_drawn(&blocks, ++draws, weights);
    printf("%g\n", (omp_get_wtime() - start) / draws);
    return EXIT_SUCCESS;
}
