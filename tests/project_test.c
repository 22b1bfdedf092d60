/* Rules about the source tree itself. */
#include "tests/support/expect.h"
#include "tests/support/shell.h"

TEST(includes_point_down_only) {
    const char *const layers[] = {"sim/base",
                                  "sim/input",
                                  "sim/flows",
                                  "sim/engine",
                                  "models/catalog",
                                  "models/cluster",
                                  "models/fabric",
                                  "models/facility",
                                  "models/workload",
                                  "models/faults",
                                  "models/telemetry",
                                  "models/allocation",
                                  "models/jobs",
                                  "models/operations",
                                  "models/bringup",
                                  "models/oncall",
                                  "models/world",
                                  "analysis",
                                  "teaching",
                                  "cli",
                                  "tests"};
    Shell shell = shell_create();
    for (size_t lower = 0; lower < COUNT_OF(layers); lower++)
        for (size_t upper = lower + 1; upper < COUNT_OF(layers); upper++) {
            const Outcome found =
                shell_run(&shell, "cd \"$ROOT\"; grep -rnE '#include \"(%s/|\\.\\.)' %s", layers[upper], layers[lower]);
            expect_at(found.status == 1, __FILE__, __LINE__, found.out);
        }
    /* A new folder or loose file needs its place above. */
    EXPECT(text_equal(shell_run(&shell, "cd \"$ROOT\"; ls -d sim/* models/* | wc -l").out, "17\n"));
    shell_destroy(&shell);
}

TEST(the_reference_page_is_current) {
    Shell shell = shell_create();
    expect_at(shell_run(&shell, "rackcast explain --markdown | cmp - \"$ROOT\"/docs/reference.md").status == 0,
              __FILE__, __LINE__, "run make docs");
    shell_destroy(&shell);
}
