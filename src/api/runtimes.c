#include "api/runtimes.h"

#include <cblas.h>
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int calls_in_progress, programs_blas_threads;
static bool lost_threads;

// Looked up at run time: PyTorch before 2.7 brings a libgomp without it, which then serves us too.
static typeof(omp_pause_resource_all) *pause_openmp;

// A forked child would wait for ever on threads that it does not have. So they end first, or else
// the child keeps to one thread.
static void before_fork() {
    if (pause_openmp)
        pause_openmp(omp_pause_soft);
    pthread_mutex_lock(&lock);
}

static void after_fork_in_parent() {
    pthread_mutex_unlock(&lock);
}

static void after_fork_in_child() {
    lost_threads = !pause_openmp;
    pthread_mutex_unlock(&lock);
}

// Only the runtime that we are bound to will do, and the program may hold another as well.
static void find_pause() {
    Dl_info runtime;
    void *library = dladdr((void *)omp_get_max_threads, &runtime)
                        ? dlopen(runtime.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : nullptr;
    pause_openmp = dlsym(library ? library : RTLD_DEFAULT, "omp_pause_resource_all");
}

static void prepare_once() {
    find_pause();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

void runtimes_prepare() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
}

// Returns the number that it had.
static int set_blas_threads(int threads) {
#ifdef OPENBLAS_VERSION
    const int before = openblas_get_num_threads();
    if (threads != before)
        openblas_set_num_threads(threads);
    return before;
#else
    return threads;
#endif
}

void runtimes_enter(Context *context) {
    pthread_mutex_lock(&lock);
    if (calls_in_progress++ == 0)
        programs_blas_threads = set_blas_threads(1);
    pthread_mutex_unlock(&lock);
    if (lost_threads)
        context->threads = 1;
}

void runtimes_leave() {
    pthread_mutex_lock(&lock);
    if (--calls_in_progress == 0)
        set_blas_threads(programs_blas_threads);
    pthread_mutex_unlock(&lock);
}
