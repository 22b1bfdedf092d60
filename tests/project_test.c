/* Rules about the source tree itself. */
#include "tests/support/expect.h"
#include "tests/support/shell.h"

TEST(includes_point_down_only) {
    const char *const layers[] = {
        "sim",           "models/catalog",   "models/cluster",    "models/fabric", "models/facility", "models/workload",
        "models/faults", "models/telemetry", "models/operations", "models/world",  "analysis",        "cli",
        "tests"};
    Shell shell = shell_create();
    for (size_t lower = 0; lower < COUNT_OF(layers); lower++)
        for (size_t upper = lower + 1; upper < COUNT_OF(layers); upper++) {
            const Outcome found =
                shell_run(&shell, "cd \"$ROOT\"; grep -rnE '#include \"(%s/|\\.\\.)' %s", layers[upper], layers[lower]);
            expect_at(found.status == 1, __FILE__, __LINE__, found.out);
        }
    EXPECT(text_equal(shell_run(&shell, "ls \"$ROOT\"/models | wc -l").out,
                      "9\n")); /* a new folder needs its place above */
    shell_destroy(&shell);
}

TEST(the_reference_page_is_current) {
    Shell shell = shell_create();
    expect_at(shell_run(&shell, "rackcast explain --markdown | cmp - \"$ROOT\"/docs/reference.md").status == 0,
              __FILE__, __LINE__, "run make docs");
    shell_destroy(&shell);
}
