#include "cli/progress.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define FIRST_UPDATE_S 1.0
#define UPDATE_EVERY_S 0.2

static volatile sig_atomic_t interrupted; /* a signal handler has no other place to write */

static void on_signal(int number) {
    interrupted = number;
}

static double wall_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + clock_seconds(now.tv_nsec);
}

static bool report(void *listener, double share_done) {
    ProgressLine *line = listener;
    const double elapsed_s = line->visible ? wall_s() - line->started_s : 0;
    if (elapsed_s >= line->next_update_s && share_done > 0) {
        fprintf(stderr, "\r\033[KSimulating: %.0f%%, about %s left", 100 * share_done,
                units_format(ceil(elapsed_s * (1 - share_done) / share_done), UNIT_TIME).text);
        fflush(stderr);
        line->next_update_s = elapsed_s + UPDATE_EVERY_S;
        line->shown = true;
    }
    return !interrupted;
}

StudyProgress progress_begin(ProgressLine *line, bool quiet, bool catch_signals) {
    *line = (ProgressLine){
        .visible = !quiet && isatty(STDERR_FILENO), .started_s = wall_s(), .next_update_s = FIRST_UPDATE_S};
    if (catch_signals) {
        const struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
        sigaction(SIGINT, &action, NULL);
        sigaction(SIGTERM, &action, NULL);
    }
    return (StudyProgress){report, line};
}

void progress_end(const ProgressLine *line) {
    if (line->shown)
        fputs("\r\033[K", stderr);
    fflush(stderr);
}
