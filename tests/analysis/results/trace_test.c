#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/trial.h"

enum { STAGES = 8, CHUNKS_PER_STAGE = 8, MICROBATCHES = 112 };

/* Perfetto drops complete events that overlap on one thread. */
TEST(the_trace_has_every_task_once_and_no_overlap) {
    Shell shell = shell_create();
    shell_write(&shell, "job.json", MLPERF_512);
    cJSON *trace = cJSON_Parse(shell_run(&shell, "rackcast run job.json --quiet --out out && cat out/trace.json").out);
    double end_us[STAGES + 1] = {0}, forward = 0, backward = 0;
    const cJSON *event;
    cJSON_ArrayForEach (event, json_get(trace, "traceEvents")) {
        if (!text_equal(json_text(event, "ph"), "X"))
            continue;
        double *end = &end_us[(size_t)json_number(event, "tid")];
        EXPECT(json_number(event, "ts") >= *end - 1e-4);
        *end = json_number(event, "ts") + json_number(event, "dur");
        forward += text_equal(json_text(event, "cat"), "forward");
        backward += text_equal(json_text(event, "cat"), "backward");
    }
    EXPECT_EQUAL(forward, STAGES * CHUNKS_PER_STAGE * MICROBATCHES);
    EXPECT_EQUAL(backward, forward);
    EXPECT_NEAR(end_us[1] / 1e6, trial_value(MLPERF_512, "", "jobs.j.step_time_s"), 1e-6);
    cJSON_Delete(trace);
    shell_destroy(&shell);
}
