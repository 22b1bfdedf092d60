/* make bench: times the program against its speed targets. A target of "about N s" is missed above 2N. */
#include "tests/support/shell.h"

#include "sim/units.h"

#include <gsl/gsl_statistics.h>
#include <stdio.h>

enum { REPEATS = 5 };

typedef struct {
    const char *name, *arguments;
    double about_s, most_bytes; /* 0 for no target */
} Benchmark;

static const Benchmark benchmarks[] = {
    {"512 GPUs, 8 h with a failed tray", "run \"$ROOT\"/scenarios/tray-failure.json", 0.05, 0},
    {"  with the result folder", "run \"$ROOT\"/scenarios/tray-failure.json --out small", 0, 0},
    {"129,024 GPUs, one job", "run \"$ROOT\"/scenarios/full-size.json", 1, 1e9},
    {"  with the result folder", "run \"$ROOT\"/scenarios/full-size.json --out large", 0, 0},
};

/* The median time, and the peak memory. */
static Outcome measure(Shell *shell, const char *arguments) {
    double times_s[REPEATS];
    Outcome outcome;
    for (size_t i = 0; i < REPEATS; i++) {
        outcome = shell_run(shell, "rackcast %s", arguments);
        REQUIRE(outcome.status == 0);
        times_s[i] = outcome.wall_s;
    }
    outcome.wall_s = gsl_stats_median(times_s, 1, REPEATS);
    return outcome;
}

int main(void) {
    Shell shell = shell_create();
    bool all_met = true;
    printf("%-44s %9s %9s  %s\n", "Whole command, median of 5", "Time", "Memory", "Target");
    for (const Benchmark *benchmark = benchmarks; benchmark < benchmarks + COUNT_OF(benchmarks); benchmark++) {
        const Outcome outcome = measure(&shell, benchmark->arguments);
        const bool met = (benchmark->about_s == 0 || outcome.wall_s <= 2 * benchmark->about_s) &&
                         (benchmark->most_bytes == 0 || outcome.peak_bytes < benchmark->most_bytes);
        printf("%-44s %9s %9s", benchmark->name, units_format(outcome.wall_s, UNIT_TIME).text,
               units_format(outcome.peak_bytes, UNIT_BYTES).text);
        if (benchmark->about_s > 0)
            printf("  about %s%s: %s", units_format(benchmark->about_s, UNIT_TIME).text,
                   benchmark->most_bytes > 0
                       ? label_format(", under %s", units_format(benchmark->most_bytes, UNIT_BYTES).text).text
                       : "",
                   met ? "met" : "MISSED");
        putchar('\n');
        all_met = all_met && met;
    }
    shell_destroy(&shell);
    return all_met ? 0 : 1;
}
