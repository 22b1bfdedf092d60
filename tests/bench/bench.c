/* make bench: times the program against its speed targets. A target of "about N s" is missed above 2N. */
#include "tests/support/built_site.h"
#include "tests/support/network.h"
#include "tests/support/play.h"
#include "tests/support/shell.h"
#include "tests/support/trace_files.h"

#include "models/jobs/training/training_job.h"
#include "sim/input/units.h"
#include "tests/support/trial.h"

#include <gsl/gsl_statistics.h>
#include <stdio.h>

enum { REPEATS = 5 };

typedef struct {
    const char *name, *arguments;
    double about_s, most_bytes; /* 0 for no target */
} Command;

#define FULL_SIZE "\"$ROOT\"/scenarios/full-size.json"
#define WATER_LOSS(target)                                                                                 \
    " --set 'faults.events=[{\"at\": \"10 min\", \"kind\": \"facility_water_loss\", \"target\": \"" target \
    "\", \"for\": \"8 min\"}]'"
#define FAULTS "run \"$ROOT\"/scenarios/full-size-faults.json "
#define QUARTER FAULTS "--set duration=90d"
#define BRINGUP "run \"$ROOT\"/scenarios/bringup.json"
#define DRILL_OF_64_RACKS "cluster.racks=64;jobs.pretrain.gpus=4096;jobs.pretrain.global_batch=4096"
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
    {"  90 days of random faults", QUARTER, 10, 2e9},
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

static const char *verdict(bool met) {
    return met ? "met" : "MISSED";
}

static bool scales(Shell *shell, const char *op) {
    const Outcome small =
        measure(shell, label_format("collective %s%s%s --set cluster.racks=179", FULL_SIZE, GIB, op).text);
    const Outcome large =
        measure(shell, label_format("collective %s%s%s --set cluster.racks=1790", FULL_SIZE, GIB, op).text);
    const double time = large.wall_s / small.wall_s, memory = large.peak_bytes / small.peak_bytes;
    printf("%-44s %8.1fx %8.1fx  at most 25x and 12x: %s\n", label_format("%s, 128,880 over 12,888 GPUs", op).text,
           time, memory, verdict(time <= 25 && memory <= 12));
    return time <= 25 && memory <= 12;
}

static bool compare(Shell *shell, const char *name, const char *first, const char *second, double least, double most) {
    const double ratio = measure(shell, first).wall_s / measure(shell, second).wall_s;
    printf("%-44s %8.2fx %9s  at %s %gx: %s\n", name, ratio, "", least > 0 ? "least" : "most", least > 0 ? least : most,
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
    printf("%-44s %9s %9s  about 2 s, a file under 10 MB: %s\n", "Opening the report of 90 days at full size",
           units_format(opening_s, UNIT_TIME).text, units_format(bytes, UNIT_BYTES).text, verdict(met));
    printf("%-44s %9s\n", "  a move of its slider", units_format(strtod(rest, NULL), UNIT_TIME).text);
    return met;
}

/* The median time of a fresh solver, which remembers nothing. */
static double solve(SolverKind kind, const FlowSet *set, const double *capacity_Bps, double *finish_s) {
    double times_s[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) {
        Solver *solver = solver_create(kind);
        const double start_s = shell_now_s();
        REQUIRE(solver_run(solver, set, capacity_Bps, finish_s));
        times_s[i] = shell_now_s() - start_s;
        solver_destroy(solver);
    }
    return gsl_stats_median(times_s, 1, REPEATS);
}

static bool race_solvers(void) {
    FlowSet set = {0};
    double *capacity_Bps = network_permutation(18432, &set), *ours_s = NEW(double, set.flows.count),
           *theirs_s = NEW(double, set.flows.count), worst = 0;
    const double native_s = solve(SOLVER_NATIVE, &set, capacity_Bps, ours_s),
                 simgrid_s = solve(SOLVER_SIMGRID, &set, capacity_Bps, theirs_s);
    for (size_t flow = 0; flow < set.flows.count; flow++)
        worst = set.flows.items[flow].copies ? fmax(worst, fabs(ours_s[flow] / theirs_s[flow] - 1)) : worst;
    const bool met = native_s <= 2 * 0.03 && worst <= 1e-9;
    printf("%-44s %9s %9s  about 30 ms: %s\n", "18,432 ECMP flows to completion, native",
           units_format(native_s, UNIT_TIME).text, "", verdict(met));
    printf("%-44s %9s %9s  %.0f times as long; they differ by at most %.0e\n", "  SimGrid",
           units_format(simgrid_s, UNIT_TIME).text, "", simgrid_s / native_s, worst);
    free(capacity_Bps);
    free(ours_s);
    free(theirs_s);
    flows_destroy(&set);
    return met;
}

/* Every GPU is given a new speed; the step is then told of each, and priced. */
static bool price_uneven_step(void) {
    Trial trial = trial_create("{'cluster': {'platform': 'vera-rubin-nvl72', 'racks': 1792}}", (WorldOptions){0}, "%s",
                               "jobs.j={'model': 'llama3.1-405b', 'gpus': 'all', 'precision': 'fp8', 'tp': 4, 'cp': 2, "
                               "'pp': 8, 'vp': 8, 'batch_per_replica': 16, 'sequence': 8192}");
    trial_run(&trial);
    const Job *job = trial.world->operations->jobs.all.items[0];
    RandomStream stream = random_stream(1, "bench", "speeds");
    double times_s[REPEATS], step_s = job->pace.actual_s;
    for (size_t i = 0; i < REPEATS; i++) {
        for (uint32_t gpu = 0; gpu < job->pace.gpus; gpu++)
            conditions_add(job->spec.pool, PART_GPU, gpu, 1 - 0.05 * ((double)i + random_uniform(&stream)));
        const double start_s = shell_now_s(), before_s = step_s;
        for (uint32_t rank = 0; rank < job->pace.gpus; rank++)
            step_note_speed(training_job_step(job), rank);
        step_s = step_price(training_job_step(job)).actual_s;
        times_s[i] = shell_now_s() - start_s;
        REQUIRE(step_s > before_s);
    }
    trial_destroy(&trial);
    const double time_s = gsl_stats_median(times_s, 1, REPEATS);
    printf("%-44s %9s %9s  about 20 ms: %s\n", "One step, 129,024 GPUs at their own speeds",
           units_format(time_s, UNIT_TIME).text, "", verdict(time_s <= 2 * 0.02));
    return time_s <= 2 * 0.02;
}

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
    printf("%-44s %9s\n", "A drill's command on 64 racks, the median",
           units_format(gsl_stats_median(times_s, 1, COUNT_OF(lines)), UNIT_TIME).text);
    printf("  the slowest, %-29s %9s %9s  about 50 ms: %s\n", lines[slowest], units_format(slowest_s, UNIT_TIME).text,
           "", verdict(slowest_s <= 2 * 0.05));
    return slowest_s <= 2 * 0.05;
}

static bool hold_class(void) {
    Shell shell = shell_create();
    const Outcome outcome = shell_run(&shell, "/usr/bin/python3 -B \"$ROOT\"/tests/cli/drill/classroom_load.py");
    char *rest;
    const double time_s = strtod(outcome.out, &rest), peak_bytes = strtod(rest, NULL);
    const bool met = outcome.status == 0 && time_s <= 0.1 && peak_bytes < 2e9;
    printf("%-44s %9s %9s  within 100 ms, under 2 GB: %s\n", "30 trainees on 64 racks, 95% of requests",
           units_format(time_s, UNIT_TIME).text, units_format(peak_bytes, UNIT_BYTES).text, verdict(met));
    shell_destroy(&shell);
    return met;
}

static bool measure_drills(void) {
    const bool answers = answer_commands();
    return hold_class() && answers;
}

/* The real trace if there is a folder of data, and otherwise as many requests of the same mean lengths. */
static void lay_out_trace(Shell *shell) {
    if (getenv("DATA"))
        REQUIRE(shell_run(shell, "cd \"$ROOT\" && cp \"$DATA\"/traces/azure-llm-2023/*_conv.csv \"$OLDPWD\"/azure.csv")
                    .status == 0);
    else
        shell_run(shell, "awk 'BEGIN { print \"time_s,input,output\"; for (i = 0; i < 19366; i++) print i * 0.18 \",\" "
                         "1 + i * 7919 %% 2310 \",\" 1 + i * 104729 %% 422 }' >azure.csv");
}

/* Jobs of 8 to 256 GPUs arrive through six days, and last from an hour to a day. */
static void lay_out_queue(Shell *shell, uint32_t jobs) {
    static const uint32_t sizes[] = {8, 8, 16, 32, 64, 128, 256};
    RandomStream stream = random_stream(1, "bench", "queue");
    char *text = NULL;
    size_t length = 0;
    FILE *file = memory_stream(&text, &length);
    fputs("{'duration': '7 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 180}, 'jobs': {", file);
    for (uint32_t job = 0; job < jobs; job++) {
        const uint32_t gpus = sizes[trial_pick(&stream, COUNT_OF(sizes))];
        const uint32_t arrival_s = trial_pick(&stream, 6 * 86400);
        const uint32_t length_s = 3600 + trial_pick(&stream, 23 * 3600);
        fprintf(file,
                "%s'j%u': {'model': 'llama3-8b', 'gpus': %u, 'tp': 2, 'batch_per_replica': 8, 'sequence': 4096, "
                "'arrival': '%u s', 'length': '%u s', 'checkpoint': {'interval': '30 min'}}",
                job ? ",\n" : "", job, gpus, arrival_s, length_s);
    }
    fputs("}}\n", file);
    fclose(file);
    shell_write(shell, label_format("queue-%u.json", jobs).text, text);
    free(text);
}

/* Jobs of 1 to 1,024 GPUs and of 20 tenants ask for 80% of 256 racks, and for up to four times the time that they need.
 * Fewer of them are the start of the same year. */
static void lay_out_history(Shell *shell, uint32_t jobs) {
    shell_run(
        shell,
        "awk 'BEGIN { srand(1); print \"submit,gpus,run,time_limit,tenant\"; for (i = 0; i < %u; i++) { "
        "now -= 31.5 * log(1 - rand()); run = 60 + int(92000 * rand() ^ 13); "
        "printf \"%%d,%%d,%%d,%%d s,t%%d\\n\", now, 2 ^ int(11 * rand() ^ 3), run, run * (1 + 3 * rand()), 20 * rand() "
        "} }' >history-%u.csv",
        jobs, jobs);
}

/* The full-size fabric under other names than rackcast's, so that every place is inferred. It lacks one uplink in 200,
 * and one host cable in 5,000 is slow. */
static void lay_out_cables(Shell *shell) {
    shell_run(shell, "rackcast cables " FULL_SIZE " > design.csv");
    built_site_rename(shell, "0~200{/,host,/!d}; 0~5000s/^(([^,]*,){5})[0-9]+/\\1100/", "built.csv");
}

/* With an argument, only the drills are measured. */
int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1)
        return measure_drills() ? 0 : 1;
    Shell shell = shell_create();
    bool all_met = true;
    lay_out_trace(&shell);
    lay_out_cables(&shell);
    trace_files_write_large(&shell, "large-trace", 1024, 10000);
    lay_out_queue(&shell, 100);
    lay_out_queue(&shell, 1000);
    lay_out_history(&shell, 100000);
    lay_out_history(&shell, 1000000);
    printf("%-44s %9s %9s  %s\n", "Whole command, median of 5", "Time", "Memory", "Target");
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++) {
        const Outcome outcome = measure(&shell, command->arguments);
        const bool met = (command->about_s == 0 || outcome.wall_s <= 2 * command->about_s) &&
                         (command->most_bytes == 0 || outcome.peak_bytes < command->most_bytes);
        printf("%-44s %9s %9s", command->name, units_format(outcome.wall_s, UNIT_TIME).text,
               units_format(outcome.peak_bytes, UNIT_BYTES).text);
        if (command->about_s > 0)
            printf("  about %s%s: %s", units_format(command->about_s, UNIT_TIME).text,
                   command->most_bytes > 0
                       ? label_format(", under %s", units_format(command->most_bytes, UNIT_BYTES).text).text
                       : "",
                   verdict(met));
        putchar('\n');
        all_met = all_met && met;
    }
    all_met = scales(&shell, "all_reduce") && all_met;
    all_met = scales(&shell, "alltoall") && all_met;
    all_met = compare(&shell, "Random faults, 90 days over 9", QUARTER, FAULTS "--set duration=9d", 0, 12) && all_met;
    all_met = compare(&shell, "A million jobs over 100,000", HISTORY "1000000.csv --set duration=365d",
                      HISTORY "100000.csv --set duration=36.5d", 0, 12) &&
              all_met;
    all_met = compare(&shell, "Three buildings over one", "run " FULL_SIZE THREE_BUILDINGS, "run " FULL_SIZE, 0, 1.5) &&
              all_met;
    all_met = compare(&shell, "  with 90 days of random faults", QUARTER THREE_BUILDINGS, QUARTER, 0, 1.5) && all_met;
    all_met = compare(&shell, "90 days with 32,256 named hosts, over none",
                      QUARTER " --set 'cluster.names.hosts=r[0001-1792]-c[01-18]'", QUARTER, 0, 1.2) &&
              all_met;
    all_met = compare(&shell, "Two runs of 90 days, one worker over two", QUARTER " --runs 2 --jobs 1",
                      QUARTER " --runs 2 --jobs 2", 1.7, INFINITY) &&
              all_met;
    all_met = open_report(&shell) && all_met;
    all_met = price_uneven_step() && all_met;
    all_met = race_solvers() && all_met;
    all_met = measure_drills() && all_met;
    shell_destroy(&shell);
    return all_met ? 0 : 1;
}
