#include "tests/support/expect.h"
#include "tests/support/shell.h"

#define SITE "\"$ROOT\"/scenarios/mixed-site.json"
#define TRAY "\"$ROOT\"/scenarios/tray-failure.json"
#define LONG_RUN " --set 'duration=90 y' --set 'jobs.pretrain.checkpoint.interval=20 s'"

LONG_TEST(the_same_seed_gives_the_same_bytes_and_so_does_the_resolved_scenario) {
    Shell shell = shell_create();
    EXPECT_EQUAL(
        shell_run(&shell, "rackcast run " SITE " --out a && sleep 1 && rackcast run " SITE " --out b && diff -r a b")
            .status,
        0);
    EXPECT(text_equal(shell_run(&shell, "ls -A a").out,
                      "acceptance.json\nbringup.csv\nevents.csv\ngpus.csv\nincidents.json\nlinks.csv\nreport."
                      "html\nruns.csv\nscenario."
                      "json\nseries.h5\nsite.json\nsummary.json\nswing.csv\ntrace.json\n"));
    EXPECT_EQUAL(shell_run(&shell, "rackcast run a/scenario.json --out c && diff -r a c").status, 0);
    EXPECT_EQUAL(shell_run(&shell, "rackcast run " SITE " --json | cmp - a/summary.json").status, 0);
    EXPECT_EQUAL(shell_run(&shell, "rackcast run " SITE " --seed 2 --out c && cmp a/events.csv c/events.csv").status,
                 1);
    EXPECT_EQUAL(shell_run(&shell, "rm b/report.html && rackcast report b && diff -r a b").status, 0);
    shell_destroy(&shell);
}

TOOL_TEST(h5py_xarray_and_a_schema_validator_read_the_results) {
    Shell shell = shell_create();
    const Outcome outcome = shell_run(
        &shell,
        "rackcast run " SITE " --out r --set 'name==1+1, \"\u00e9\"' && rackcast schema >schema.json && "
        "/usr/bin/python3 \"$ROOT\"/tests/analysis/results/open_results.py r schema.json \"$ROOT\"/scenarios/*.json");
    expect_at(outcome.status == 0, __FILE__, __LINE__, outcome.err);
    shell_destroy(&shell);
}

TEST(a_folder_of_other_files_is_never_overwritten) {
    Shell shell = shell_create();
    shell_run(&shell, "mkdir mine && echo '{}' >mine/summary.json && echo keep >file");
    EXPECT_EQUAL(shell_run(&shell, "rackcast run " TRAY " --out mine").status, 2);
    EXPECT_EQUAL(shell_run(&shell, "rackcast run " TRAY " --out file").status, 2);
    EXPECT(text_equal(shell_run(&shell, "ls -A mine; cat mine/summary.json file").out, "summary.json\n{}\nkeep\n"));
    EXPECT_EQUAL(shell_run(&shell, "rackcast run " TRAY " --out a/b/ && echo keep >a/b/notes && rackcast run " SITE
                                   " --out a/b && grep keep a/b/notes")
                     .status,
                 0);
    shell_destroy(&shell);
}

TEST(a_failed_or_interrupted_write_leaves_the_earlier_results_whole) {
    Shell shell = shell_create();
    shell_run(&shell, "rackcast run " SITE " --out r && cp -r r before");
    for (int kilobytes = 1; kilobytes <= 100; kilobytes *= 10) {
        const Outcome full = shell_run(&shell, "ulimit -f %d; rackcast run " TRAY " --out r", kilobytes);
        EXPECT_EQUAL(full.status, 1);
        EXPECT_CONTAINS(full.err, "cannot write");
        EXPECT_EQUAL(shell_run(&shell, "diff -r r before").status, 0);
    }
    const char *start = "rackcast run " TRAY LONG_RUN
                        " --out r & until [ -d r/.rackcast-partial ] || ! kill -0 $!; do sleep 0.01; done";
    const Outcome stopped = shell_run(&shell, "%s; rackcast run " TRAY " --out r; kill -TERM $!; wait $!", start);
    EXPECT_EQUAL(stopped.status, 1);
    EXPECT_CONTAINS(stopped.err, "another rackcast is writing");
    EXPECT_EQUAL(shell_run(&shell, "diff -r r before").status, 0);
    EXPECT_EQUAL(shell_run(&shell, "%s; kill -KILL $!; wait; diff -r -x '.rackcast-*' r before", start).status, 0);
    EXPECT_EQUAL(shell_run(&shell, "rackcast run " SITE " --out r && diff -r r before").status, 0);
    shell_destroy(&shell);
}

TEST(a_commit_that_was_cut_short_is_finished_by_the_next_command) {
    Shell shell = shell_create();
    EXPECT_EQUAL(shell_run(&shell, "rackcast run " SITE " --out r && rackcast run " TRAY
                                   " --out new && cp -r new r/.rackcast-complete && "
                                   "mv r/.rackcast-complete/scenario.json r && rackcast report r && diff -r r new")
                     .status,
                 0);
    shell_destroy(&shell);
}
