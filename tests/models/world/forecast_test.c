#include "tests/support/expect.h"
#include "tests/support/shell.h"

/* 200 jobs of a week, each with about 10,000 checkpoints. Returns what `check` warns of. */
static const char *warnings(Shell *shell, int days_apart) {
    const char *jobs = "";
    for (int job = 0; job < 200; job++)
        jobs = arena_format(&shell->arena,
                            "%s%s'j%d': {'model': 'llama3-8b', 'gpus': 4, 'tp': 4, 'sequence': 2048, "
                            "'batch_per_replica': 1, 'arrival': '%d d', 'length': '7 d', "
                            "'checkpoint': {'interval': '1 min', 'stall': '1 s'}}",
                            jobs, job ? "," : "", job, job * days_apart);
    shell_write(shell, "s.json",
                arena_format(
                    &shell->arena,
                    "{'duration': '1400 d', 'cluster': {'platform': 'gb200-nvl72', 'racks': 12}, 'jobs': {%s}}", jobs));
    const Outcome outcome = shell_run(shell, "rackcast check s.json");
    EXPECT_THAT(outcome.status == 0, "%s", outcome.err);
    return outcome.err;
}

/* Each checkpoint visits the jobs that are present: all 200, or one. */
TEST(jobs_that_run_in_turn_are_not_charged_for_each_other) {
    Shell shell = shell_create();
    EXPECT_CONTAINS(warnings(&shell, 0), "the run may take about");
    EXPECT(!strstr(warnings(&shell, 7), "the run may take about"));
    shell_destroy(&shell);
}
