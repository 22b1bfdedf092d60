/* Times a drill's commands, and a class's server under load. */
#include "tests/bench/bench.h"

#include "sim/input/units.h"
#include "tests/support/play.h"

#include <gsl/gsl_statistics.h>
#include <stdio.h>

#define DRILL_OF_64_RACKS "cluster.racks=64;jobs.pretrain.gpus=4096;jobs.pretrain.global_batch=4096"

/* Each look is of the whole site where it can be, with every GPU in one job, an hour into the run. */
static bool answer_commands(void) {
    static const char *const lines[] = {"alerts",
                                        "sinfo",
                                        "squeue",
                                        "dmesg",
                                        "nccl",
                                        "ncclras",
                                        "stragglers",
                                        "nvidia-smi rack*",
                                        "nvidia-smi nvlink -e rack[0-7]",
                                        "dcgmi dmon | sort -nrk 2",
                                        "dcgmi health",
                                        "fabric",
                                        "ports",
                                        "switches plane*",
                                        "lldp",
                                        "firmware",
                                        "cdu",
                                        "power",
                                        "racks",
                                        "chart temperature rack0",
                                        "wait 10 min",
                                        "cap 900 W",
                                        "checkpoint",
                                        "drain rack0/tray0",
                                        "restart",
                                        "stop",
                                        "nccl-test rack*",
                                        "dcgmi diag -r 2 rack*",
                                        "power-cycle rack*"};
    Play play = play_create("bad-nvlink", 1, DRILL_OF_64_RACKS);
    double times_s[COUNT_OF(lines)];
    for (size_t at = 0; at < COUNT_OF(lines); at++) {
        double runs_s[REPEATS];
        for (size_t i = 0; i < REPEATS; i++) {
            play_afresh(&play);
            play_type(&play, at + 3 < COUNT_OF(lines) ? "drain {link.tray};restart;wait 15 min" : "stop");
            const double start_s = shell_now_s();
            play_type(&play, lines[at]);
            runs_s[i] = shell_now_s() - start_s;
            REQUIRE(!play.drill->console->refused);
        }
        times_s[at] = gsl_stats_median(runs_s, 1, REPEATS);
    }
    play_destroy(&play);
    const size_t slowest = gsl_stats_max_index(times_s, 1, COUNT_OF(lines));
    const double slowest_s = times_s[slowest];
    printf("%-60s %9s\n", "A drill's command on 64 racks, the median",
           units_format(gsl_stats_median(times_s, 1, COUNT_OF(lines)), UNIT_TIME).text);
    printf("  the slowest, %-45s %9s %9s  about 50 ms: %s\n", lines[slowest], units_format(slowest_s, UNIT_TIME).text,
           "", verdict(slowest_s <= 2 * 0.05));
    return slowest_s <= 2 * 0.05;
}

static bool hold_class(void) {
    Shell shell = shell_create();
    const Outcome outcome = shell_run(&shell, "/usr/bin/python3 -B \"$ROOT\"/tests/cli/drill/classroom_load.py");
    char *rest;
    const double time_s = strtod(outcome.out, &rest), peak_bytes = strtod(rest, NULL);
    const bool met = outcome.status == 0 && time_s <= 0.1 && peak_bytes < 2e9;
    printf("%-60s %9s %9s  within 100 ms, under 2 GB: %s\n", "30 trainees on 64 racks, 95% of requests",
           units_format(time_s, UNIT_TIME).text, units_format(peak_bytes, UNIT_BYTES).text, verdict(met));
    shell_destroy(&shell);
    return met;
}

bool bench_drills(void) {
    const bool answers = answer_commands();
    return hold_class() && answers;
}
