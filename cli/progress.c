#include "progress.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 20 };

static volatile sig_atomic_t stop_asked;

static void on_signal(int) {
    stop_asked = 1;
}

static double now() {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void meter_clear(Meter *meter) {
    if (meter->bar_shown)
        fputs("\r\033[K", stderr);
    meter->bar_shown = false;
}

static void show(Meter *meter, int64_t done, int64_t total) {
    const double part = (double)done / (double)total;
    const double rate = (double)(done - meter->first_done) / (now() - meter->started);
    const long left = (long)((double)(total - done) / rate);
    const int filled = (int)(part * BAR_WIDTH);
    meter_clear(meter);
    fputs(meter->activity, stderr);
    if (meter->terminal)
        fprintf(stderr, " [%.*s%*s]", filled, "####################", BAR_WIDTH - filled, "");
    fprintf(stderr, " %3.0f%%  %.*f/s  %ld:%02ld left%s", 100 * part, rate < 10 ? 2 : 0, rate,
            left / 60, left % 60, meter->terminal ? "" : "\n");
    meter->bar_shown = meter->terminal;
    meter->shown = now();
}

static int on_progress(void *user, const char *activity, int64_t done, int64_t total,
                       const char *note) {
    Meter *meter = user;
    if (meter->quiet)
        return stop_asked;
    if (note) {
        meter_clear(meter);
        fprintf(stderr, "%s\n", note);
        return stop_asked;
    }
    if (strcmp(activity, meter->activity) != 0 || done < meter->last_done) {
        snprintf(meter->activity, sizeof meter->activity, "%s", activity);
        meter->first_done = done;
        meter->started = meter->shown = now();
    } else if (done > meter->first_done && now() - meter->shown > (meter->terminal ? 0.2 : 10)) {
        show(meter, done, total);
    }
    meter->last_done = done;
    return stop_asked;
}

void meter_attach(Meter *meter, onn_context *context, bool quiet, bool leads) {
    *meter = (Meter){.quiet = quiet, .terminal = isatty(STDERR_FILENO)};
    const struct sigaction action = {.sa_handler = on_signal,
                                     .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    signal(SIGXFSZ, SIG_IGN); // so that a file-size limit is an ordinary write error
    onn_context_set_progress(context, leads ? on_progress : nullptr, meter);
}
