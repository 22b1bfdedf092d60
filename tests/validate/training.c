/* Step times: each row of training.csv becomes a scenario, and is run. */
#include "tests/support/trial.h"
#include "tests/validate/validate.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { RACK_SEGMENT = 64 }; /* jobs larger than an NVL72 rack take this many GPUs of each, as MLPerf's do */

static Trial trial_of(const cJSON *row) {
    const bool nodes = text_starts_with(json_text(row, "platform"), "hgx");
    const double gpus = validate_number(row, "gpus");
    Label optional = {{0}};
    if (!nodes && gpus > RACK_SEGMENT)
        optional = label_format("jobs.j.segment=%d;", RACK_SEGMENT);
    static const char *const keys[] = {"tp", "pp", "cp", "vp", "ep", "fsdp", "recompute"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (*json_text(row, keys[i]) && !text_equal(json_text(row, keys[i]), "0"))
            optional = label_format("%s jobs.j.%s=%s;", optional.text, keys[i], json_text(row, keys[i]));
    if (strstr(json_text(row, "network"), "XDR"))
        optional = label_format("%s fabric={'kind': 'infiniband', 'planes': 1};", optional.text);
    return trial_create("{}", (WorldOptions){0},
                        "cluster={'platform': '%s', 'racks': %.0f}; jobs.j={'model': '%s', 'gpus': %.0f, 'precision': "
                        "'%s', 'software': '%s', "
                        "'micro_batch': %s, 'global_batch': %s, 'sequence': %s, 'check_memory': false}; %s",
                        json_text(row, "platform"), ceil(gpus / (nodes ? 32 : RACK_SEGMENT)), json_text(row, "model"),
                        gpus, json_text(row, "precision"), json_text(row, "software"), json_text(row, "micro_batch"),
                        json_text(row, "global_batch"), json_text(row, "seq_len"), optional.text);
}

bool validate_training(const char *folder) {
    cJSON *rows = validate_read(folder, "performance/training.csv");
    const cJSON *row;
    Errors mlperf = {0}, others = {0}, experts = {0};
    int refused = 0, mlperf_refused = 0;
    printf("Training steps\n  %-36s %-21s %-12s %5s %-5s %9s %9s %7s\n", "Series", "Model", "Platform", "GPUs", "",
           "Measured", "Predicted", "Error");
    cJSON_ArrayForEach (row, rows) {
        const bool is_mlperf = text_starts_with(json_text(row, "series"), "mlperf5.0");
        Trial trial = trial_of(row);
        refused += !trial.world;
        mlperf_refused += is_mlperf && !trial.world;
        if (trial.world) {
            const cJSON *job = json_find(trial_run(&trial), "jobs.j");
            const double predicted_s = json_number(job, "step_time_s"),
                         measured_s = validate_number(row, "step_time_s");
            printf("  %-36s %-21s %-12s %5s %-5s %7.2f s %7.2f s %+6.1f%%%s\n", json_text(row, "series"),
                   json_text(row, "model"), json_text(row, "platform"), json_text(row, "gpus"),
                   json_text(row, "precision"), measured_s, predicted_s,
                   100 * errors_add(is_mlperf               ? &mlperf
                                    : *json_text(row, "ep") ? &experts
                                                            : &others,
                                    predicted_s, measured_s),
                   json_number(job, "memory_bytes.total") > json_number(job, "memory_bytes.capacity")
                       ? "  fails the memory check"
                       : "");
        }
        trial_destroy(&trial);
    }
    putchar('\n');
    const bool met = errors_report(&mlperf, "MLPerf Training v5.0", 0, 0.20);
    errors_report(&others, "Other dense runs", 0, 0);
    errors_report(&experts, "MoE runs", 0, 0);
    printf("  %d rows need a precision or technique that this version refuses.\n\n", refused);
    cJSON_Delete(rows);
    return met && !mlperf_refused;
}
