#include "cli/terminal/progress.h"

#include "sim/engine/clock.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FIRST_DRAWN_S 1.0
#define UPDATE_EVERY_S 0.2
#define SAME_SIGNAL_S 1.0 /* timeout(1) signals the process and then its group, which is one request */

enum { LONGEST_LINE = 79 };

static _Atomic double interrupted_s; /* or 0; a signal handler has no other place to write */

static double wall_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + clock_seconds(now.tv_nsec);
}

static void on_signal(int number) {
    double first_s = 0;
    if (atomic_compare_exchange_strong(&interrupted_s, &first_s, wall_s()) || wall_s() - first_s < SAME_SIGNAL_S)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

/* "12%, about 3 min left" */
static Label describe(const ProgressLine *line) {
    const double percent = floor(100 * line->left.latest.share_done), left_s = time_left_s(&line->left);
    if (isnan(left_s))
        return label_format("%.0f%%", percent);
    return label_format("%.0f%%, %s %s left", percent, line->may_end_early ? "up to" : "about",
                        units_format(left_s, UNIT_TIME).text);
}

static void redraw(ProgressLine *line) {
    const Label text =
        label_format("Simulating: %s%s%s", describe(line).text, *line->note.text ? "; " : "", line->note.text);
    fprintf(stderr, "\r\033[K%.*s", (int)text_valid_length(text.text, strnlen(text.text, LONGEST_LINE)), text.text);
    fflush(stderr);
    line->shown = true;
}

static bool report(void *listener, double share_done) {
    ProgressLine *line = listener;
    const double elapsed_s = line->is_quiet ? 0 : wall_s() - line->started_s;
    if (elapsed_s >= line->next_update_s) {
        line->next_update_s = elapsed_s + UPDATE_EVERY_S;
        time_left_note(&line->left, (Milestone){.at_s = elapsed_s, .share_done = share_done});
        if (line->visible && elapsed_s >= FIRST_DRAWN_S)
            redraw(line);
        else if (!line->visible && time_left_warns(&line->left))
            fprintf(stderr, "Simulating: %s at the present pace\n", describe(line).text);
    }
    return interrupted_s == 0;
}

RunProgress progress_begin(ProgressLine *line, bool quiet, bool catch_signals) {
    *line = (ProgressLine){.is_quiet = quiet,
                           .visible = !quiet && isatty(STDERR_FILENO),
                           .started_s = wall_s(),
                           .next_update_s = UPDATE_EVERY_S};
    if (catch_signals) {
        const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
        sigaction(SIGINT, &action, NULL);
        sigaction(SIGTERM, &action, NULL);
    }
    return (RunProgress){.report = report, .listener = line};
}

void progress_end(const ProgressLine *line) {
    if (line->shown)
        fputs("\r\033[K", stderr);
    fflush(stderr);
}
