/* The large inputs of the timed commands, which are made afresh and not kept. */
#include "tests/bench/bench.h"

#include "tests/support/built_site.h"
#include "tests/support/trace_files.h"
#include "tests/support/trial.h"

#include <stdio.h>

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
    shell_run(shell, "rackcast cables \"$ROOT\"/scenarios/full-size.json > design.csv");
    built_site_rename(shell, "0~200{/,host,/!d}; 0~5000s/^(([^,]*,){5})[0-9]+/\\1100/", "built.csv");
}

void bench_write_inputs(Shell *shell) {
    lay_out_trace(shell);
    lay_out_cables(shell);
    trace_files_write_large(shell, "large-trace", 1024, 10000);
    lay_out_queue(shell, 100);
    lay_out_queue(shell, 1000);
    lay_out_history(shell, 100000);
    lay_out_history(shell, 1000000);
}
