/* Sheets so small or so incomplete that no majority of cables says what is right. */
#include "tests/support/expect.h"
#include "tests/support/shell.h"

/* Host nH has mlx5_R on port H of leafR, for R from 0 to 7. The `sed -E` script `edits` then changes the sheet. */
static void expect_action(unsigned hosts, const char *edits, const char *action) {
    Shell shell = shell_create();
    shell_write(&shell, "site.json",
                "{'cluster': {'platform': 'hgx-h100', 'racks': 1}, 'fabric': {'as_built': 'built.csv'}}");
    shell_run(&shell,
              "(echo from,from_port,to,to_port; for h in $(seq %u); do for r in $(seq 0 7); do "
              "echo n$h,mlx5_$r,leaf$r,$h; done; done) | sed -E '%s' > built.csv",
              hosts, edits);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast audit site.json --json | grep action").out, action);
    shell_destroy(&shell);
}

TEST(a_gap_in_the_numbers_says_which_rail_is_absent) {
    expect_action(4, "/leaf2/d", "Bring up plane0/leaf2 (the switch after leaf1)");
    expect_action(4, "/leaf0/d", "Bring up plane0/leaf0 (the switch before leaf1)");
    expect_action(4, "/leaf7/d", "Bring up plane0/leaf7 (the switch after leaf6)");
    expect_action(4, "/leaf[25]/d", "Bring up plane0/leaf5 (the switch after leaf4)");
    /* Only the adapters' numbers show the gap, and then only the leaves'. */
    expect_action(4, "/leaf3/d; s/leaf./&x/", "Bring up plane0/leaf3 (the switch after leaf2x)");
    expect_action(4, "/leaf3/d; s/mlx5_./&x/", "Bring up plane0/leaf3 (the switch after leaf2)");
    /* The leaves are counted from 1. */
    expect_action(4,
                  "/leaf0/d; s/mlx5_./&x/; s/leaf7/leaf8/; s/leaf6/leaf7/; s/leaf5/leaf6/; s/leaf4/leaf5/; "
                  "s/leaf3/leaf4/; s/leaf2/leaf3/; s/leaf1/leaf2/",
                  "Bring up plane0/leaf0 (the switch before leaf2)");
}

TEST(of_two_hosts_that_disagree_the_one_that_follows_the_leaves_names_is_right) {
    expect_action(2, "/^n1/{s/_2,leaf2/_2,leaf3/; s/_3,leaf3/_3,leaf2/}",
                  "Move the cable of n1 mlx5_2 from leaf3 port 1 to leaf2 port 1");
    expect_action(2, "/^n2/{s/_2,leaf2/_2,leaf3/; s/_3,leaf3/_3,leaf2/}",
                  "Move the cable of n2 mlx5_2 from leaf3 port 2 to leaf2 port 2");
}

TEST(an_absent_host_goes_to_a_leaf_that_has_room) {
    expect_action(2, "/leaf[2-7]/d", "Connect rack0/tray3 mlx5_1 to leaf1");
}
