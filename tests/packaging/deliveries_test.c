#include "tests/support/expect.h"
#include "tests/support/shell.h"

/* The environment is emptied of this make's variables, and of the path to the program under test. */
TOOL_TEST(the_main_job_is_the_same_installed_from_the_package_and_from_the_binary_tarball) {
    Shell shell = shell_create();
    const Outcome outcome = shell_run(&shell, "env -i PATH=/usr/bin:/bin HOME=\"$PWD\" "
                                              "\"$ROOT\"/tests/packaging/deliveries.sh \"$ROOT\" \"$RACKCAST\"");
    expect_at(outcome.status == 0, __FILE__, __LINE__, outcome.err);
    EXPECT_CONTAINS(outcome.out, "Bottleneck");
    EXPECT_CONTAINS(outcome.out, "busbw");
    EXPECT_CONTAINS(outcome.out, "Score: 100");
    shell_destroy(&shell);
}
