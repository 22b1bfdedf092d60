/* make bench: times whole commands against their speed targets. A target of "about N s" is missed above 2N. */
#include "tests/bench/bench.h"

#include "sim/base/text.h"
#include "sim/input/units.h"

#include <gsl/gsl_statistics.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A command is not repeated once it has taken this long in all. */
static const double ENOUGH_S = 10;

typedef struct {
    const char *name, *arguments;
    double about_s, most_bytes; /* 0 for no target */
} Command;

#define FULL_SIZE "\"$ROOT\"/scenarios/full-size.json"
#define WATER_LOSS(target)                                                                                 \
    " --set 'faults.events=[{\"at\": \"10 min\", \"kind\": \"facility_water_loss\", \"target\": \"" target \
    "\", \"for\": \"8 min\"}]' --set checks=null"
#define FAULTS "run \"$ROOT\"/scenarios/full-size-faults.json "
#define QUARTER FAULTS "--set duration=90d"
#define BRINGUP "run \"$ROOT\"/scenarios/bringup.json"
#define SERVING "run \"$ROOT\"/scenarios/serving.json"
#define THREE_BUILDINGS                                                                                         \
    " --set 'halls={\"a\": {\"building\": \"a\"}, \"b\": {\"building\": \"b\"}, \"c\": {\"building\": \"c\"}}'" \
    " --set 'cluster.racks={\"a\": 600, \"b\": 600, \"c\": 592}' --set checks=null"
#define HISTORY "run \"$ROOT\"/tests/bench/history.json --set demand.history=history-"
#define GIB " -b 1G -e 1G --op "

static const Command commands[] = {
    {"512 GPUs, 8 h with a failed tray", "run \"$ROOT\"/scenarios/tray-failure.json", 0.05, 0},
    {"  with the result folder", "run \"$ROOT\"/scenarios/tray-failure.json --out small", 0, 0},
    {"129,024 GPUs, one job", "run \"$ROOT\"/scenarios/full-size.json", 1, 1e9},
    {"  with the result folder", "run \"$ROOT\"/scenarios/full-size.json --out large", 0, 0},
    {"  under ECMP", "run " FULL_SIZE " --set fabric.routing=ecmp", 0, 0},
    {"  an hour in which a CDU loses its water", "run " FULL_SIZE " --set duration=1h" WATER_LOSS("cdu0"), 3, 0},
    {"  an hour in which every CDU does", "run " FULL_SIZE " --set duration=1h" WATER_LOSS("cdu*"), 3, 0},
    {"  a year of hourly weather", "run " FULL_SIZE " --set duration=365d --set cooling.weather=hot", 10, 0},
    {"  90 days of random faults", QUARTER, 3, 2e9},
    {"    under ECMP", QUARTER " --set fabric.routing=ecmp", 60, 0},
    {"Llama 3's 54 days on 16,384 GPUs, one run", "run \"$ROOT\"/tests/bench/llama3.json --runs 1", 0.7, 0},
    {"--uncertain on 64 racks for 30 days, two cores",
     FAULTS "--set cluster.racks=64 --set jobs.pretrain.gpus=3840 --set duration=30d --uncertain --jobs 2", 60, 0},
    {"A week's queue of 1,000 jobs on 180 racks", "run queue-1000.json", 2, 0},
    {"  with the result folder", "run queue-1000.json --out queue", 0, 0},
    {"  of 100 jobs", "run queue-100.json", 0, 0},
    {"A year of a million jobs on 256 racks", HISTORY "1000000.csv --set duration=365d", 60, 2e9},
    {"Advice for 64 racks and 30 days, on every core", "advise \"$ROOT\"/examples/what-to-change/site.json", 20, 0},
    {"Bring-up of 64 racks", BRINGUP " --set jobs=null", 0.5, 0},
    {"  with a job that grows onto them", BRINGUP, 0, 0},
    {"  of 1,792 racks, 96 a week",
     BRINGUP " --set jobs=null --set cluster.racks=1792 --set bringup.delivery.racks=96 --set bringup.crews=null --set "
             "bringup.equipment=null --set duration=180d",
     20, 0},
    {"Plan of four phases, from 8 racks to 1,792", "plan \"$ROOT\"/examples/to-128k/site.json --runs 1", 2, 0},
    {"  with the 8 runs that it makes by itself", "plan \"$ROOT\"/examples/to-128k/site.json", 0, 0},
    {"A run through those phases, for two years", "run \"$ROOT\"/examples/to-128k/site.json", 10, 0},
    {"An hour of Azure's requests",
     SERVING " --set duration=1h --set checks=null --set jobs.chat.traffic='{\"trace\": \"azure.csv\"}'", 1, 0},
    {"A day of serving on 64 racks, at 80%",
     SERVING " --set checks=null --set cluster.racks=64 --set jobs.chat.replicas=all --set "
             "jobs.chat.traffic.rate=44000/s --set jobs.chat.traffic.daily_swing=20%",
     10, 0},
    {"A day of ten services", "run \"$ROOT\"/tests/bench/ten-services.json", 1, 0},
    {"30 days of twenty services, with faults", "run \"$ROOT\"/tests/bench/twenty-services.json", 10, 0},
    {"An RL job on 4,096 GPUs, 30 days with faults", "run \"$ROOT\"/tests/bench/rl.json", 5, 0},
    {"Layouts of Llama 405B on 4,096 GPUs",
     "layouts \"$ROOT\"/scenarios/tray-failure.json --set cluster.racks=64 --set jobs.pretrain.gpus=4096 --set "
     "jobs.pretrain.global_batch=2048 --set jobs.pretrain.model=llama3.1-405b",
     2, 0},
    {"The auto layout of a 10T MoE on 8,192 GPUs", "run \"$ROOT\"/tests/bench/ten-trillion.json", 5, 0},
    {"Layouts of a DeepSeek-R1 service for 24,000 users",
     "layouts \"$ROOT\"/examples/moe-serving/nvl72.json --set duration=20min", 5, 0},
    {"  for 300 requests a second, of varied lengths, over a day",
     "layouts \"$ROOT\"/scenarios/serving.json --set cluster.racks=8 --set jobs.chat.model=deepseek-r1 --set "
     "jobs.chat.traffic.rate=300/s",
     5, 0},
    {"A step of 20,000 micro-batches",
     "run \"$ROOT\"/scenarios/tray-failure.json --set jobs.pretrain.global_batch=160000 --set duration=30d", 1, 0},
    {"A trace of 1,024 ranks of 10,000 nodes",
     "run \"$ROOT\"/tests/bench/trace.json --set jobs.replay.files=large-trace", 10, 2e9},
    {"Import and audit of 129,024 GPUs' cables", "audit " FULL_SIZE " --set fabric.as_built=built.csv --out audit", 10,
     2e9},
    {"1 GiB all-reduce on 129,024 GPUs", "collective " FULL_SIZE GIB "all_reduce", 1, 0},
    {"  under ECMP", "collective " FULL_SIZE GIB "all_reduce --set fabric.routing=ecmp", 0, 0},
    {"1 GiB all-to-all on 129,024 GPUs", "collective " FULL_SIZE GIB "alltoall", 1, 0},
    {"  under ECMP", "collective " FULL_SIZE GIB "alltoall --set fabric.routing=ecmp", 0, 0},
};

/* The median time, and the peak memory. Both are NaN if the command fails, which misses any target. */
static Outcome measure(Shell *shell, const char *arguments) {
    double times_s[REPEATS], total_s = 0;
    Outcome outcome = {0};
    size_t count = 0;
    while (count < REPEATS && total_s < ENOUGH_S) {
        outcome = shell_run(shell, "rackcast %s", arguments);
        if (outcome.status != 0) {
            printf("rackcast %s\nfailed with status %d: %s", arguments, outcome.status, outcome.err);
            return (Outcome){.wall_s = NAN, .peak_bytes = NAN};
        }
        times_s[count++] = outcome.wall_s;
        total_s += outcome.wall_s;
    }
    outcome.wall_s = gsl_stats_median(times_s, 1, count);
    return outcome;
}

const char *verdict(bool met) {
    return met ? "met" : "MISSED";
}

static bool scales(Shell *shell, const char *op) {
    const Outcome small =
        measure(shell, label_format("collective %s%s%s --set cluster.racks=179", FULL_SIZE, GIB, op).text);
    const Outcome large =
        measure(shell, label_format("collective %s%s%s --set cluster.racks=1790", FULL_SIZE, GIB, op).text);
    const double time = large.wall_s / small.wall_s, memory = large.peak_bytes / small.peak_bytes;
    printf("%-60s %8.1fx %8.1fx  at most 25x and 12x: %s\n", label_format("%s, 128,880 over 12,888 GPUs", op).text,
           time, memory, verdict(time <= 25 && memory <= 12));
    return time <= 25 && memory <= 12;
}

static bool compare(Shell *shell, const char *name, const char *first, const char *second, double least, double most) {
    const double ratio = measure(shell, first).wall_s / measure(shell, second).wall_s;
    printf("%-60s %8.2fx %9s  at %s %gx: %s\n", name, ratio, "", least > 0 ? "least" : "most", least > 0 ? least : most,
           verdict(ratio >= least && ratio <= most));
    return ratio >= least && ratio <= most;
}

static bool open_report(Shell *shell) {
    const Outcome size = shell_run(shell, "rackcast " QUARTER " --quiet --out quarter && wc -c <quarter/report.html");
    const Outcome times = shell_run(
        shell, "PYTHONPATH=\"$ROOT\"/tests/support /usr/bin/python3 -B \"$ROOT\"/tests/bench/open_report.py quarter");
    REQUIRE(size.status == 0 && times.status == 0);
    char *rest;
    const double bytes = strtod(size.out, NULL), opening_s = strtod(times.out, &rest);
    const bool met = opening_s <= 2 * 2 && bytes < 10e6;
    printf("%-60s %9s %9s  about 2 s, a file under 10 MB: %s\n", "Opening the report of 90 days at full size",
           units_format(opening_s, UNIT_TIME).text, units_format(bytes, UNIT_BYTES).text, verdict(met));
    printf("%-60s %9s\n", "  a move of its slider", units_format(strtod(rest, NULL), UNIT_TIME).text);
    return met;
}

static bool time_command(Shell *shell, const Command *command) {
    const Outcome outcome = measure(shell, command->arguments);
    const bool met = !isnan(outcome.wall_s) && (command->about_s == 0 || outcome.wall_s <= 2 * command->about_s) &&
                     (command->most_bytes == 0 || outcome.peak_bytes < command->most_bytes);
    printf("%-60s %9s %9s", command->name, units_format(outcome.wall_s, UNIT_TIME).text,
           units_format(outcome.peak_bytes, UNIT_BYTES).text);
    if (command->about_s > 0) {
        printf("  about %s", units_format(command->about_s, UNIT_TIME).text);
        if (command->most_bytes > 0)
            printf(", under %s", units_format(command->most_bytes, UNIT_BYTES).text);
        printf(": %s", verdict(met));
    }
    putchar('\n');
    return met;
}

static bool time_commands(Shell *shell, const char *word) {
    bool all_met = true;
    printf("%-60s %9s %9s  %s\n", "Whole command, median of up to 5", "Time", "Memory", "Target");
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++)
        if (strstr(command->name, word) || strstr(command->arguments, word))
            all_met &= time_command(shell, command);
    return all_met;
}

static bool check_growth(Shell *shell) {
    bool all_met = scales(shell, "all_reduce");
    all_met &= scales(shell, "alltoall");
    all_met &= compare(shell, "Random faults, 90 days over 9", QUARTER, FAULTS "--set duration=9d", 0, 12);
    all_met &= compare(shell, "A million jobs over 100,000", HISTORY "1000000.csv --set duration=365d",
                       HISTORY "100000.csv --set duration=36.5d", 0, 12);
    all_met &= compare(shell, "Three buildings over one", "run " FULL_SIZE THREE_BUILDINGS, "run " FULL_SIZE, 0, 1.5);
    all_met &= compare(shell, "  with 90 days of random faults", QUARTER THREE_BUILDINGS, QUARTER, 0, 1.5);
    all_met &= compare(shell, "90 days with 32,256 named hosts, over none",
                       QUARTER " --set 'cluster.names.hosts=r[0001-1792]-c[01-18]'", QUARTER, 0, 1.2);
    all_met &= compare(shell, "Two runs of 90 days, one worker over two", QUARTER " --runs 2 --jobs 1",
                       QUARTER " --runs 2 --jobs 2", 1.7, INFINITY);
    return all_met;
}

/* With a word, only the commands that hold it are timed; or with "drills", only the drills. */
int main(int argc, char **argv) {
    const char *word = argc > 1 ? argv[1] : "";
    setlinebuf(stdout);
    if (strcmp(word, "drills") == 0)
        return bench_drills() ? 0 : 1;
    Shell shell = shell_create();
    bench_write_inputs(&shell);
    bool all_met = time_commands(&shell, word);
    if (!*word) {
        all_met &= check_growth(&shell);
        all_met &= open_report(&shell);
        all_met &= bench_kernels();
        all_met &= bench_drills();
    }
    shell_destroy(&shell);
    return all_met ? 0 : 1;
}
