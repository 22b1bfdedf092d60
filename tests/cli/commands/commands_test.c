#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/trial.h"

TEST(init_then_run_answers_on_one_screen_and_writes_nothing_else) {
    Shell shell = shell_create();
    EXPECT_EQUAL(shell_run(&shell, "rackcast init my.json && rackcast check my.json").status, 0);
    const Outcome run = shell_run(&shell, "rackcast run my.json");
    EXPECT(run.status == 0 && !*run.err && !strchr(run.out, '\033'));
    EXPECT_CONTAINS(run.out, "Bottleneck");
    EXPECT_EQUAL(shell_run(&shell, "rackcast run my.json | awk 'length > 80 || NR > 32 { exit 1 }'").status, 0);
    EXPECT(text_equal(shell_run(&shell, "rackcast run my.json --quiet; ls").out, "my.json\n"));
    EXPECT_EQUAL(shell_run(&shell, "echo mine >my.json; rackcast init my.json").status, 2);
    EXPECT(text_equal(shell_run(&shell, "cat my.json").out, "mine\n"));
    shell_destroy(&shell);
}

/* "make test-docs" runs the examples. */
LONG_TEST(every_ready_scenario_runs_cleanly) {
    Shell shell = shell_create();
    const Outcome scenarios =
        shell_run(&shell, "set -e; for file in \"$ROOT\"/scenarios/*.json; do rackcast run \"$file\" --quiet; done");
    expect_at(scenarios.status == 0 && !*scenarios.err, __FILE__, __LINE__, scenarios.err);
    shell_destroy(&shell);
}

/* A class takes any free port, and is ended once it has printed its link. */
static Outcome run_class(Shell *shell, const char *command) {
    return shell_run(
        shell, "mkfifo said; %s --port 0 >said & { grep -m 1 http && kill $!; cat; } <said; rm said; wait $!", command);
}

/* Those in its code blocks and those within its sentences, in order. A drill that is played live is left at once. */
LONG_TEST(every_command_in_the_readme_runs) {
    Shell shell = shell_create();
    const Outcome found = shell_run(&shell, "sed -nE -e '/^```sh$/,/^```$/ { /^rackcast /p }' "
                                            "-e 's/[^`]*`(rackcast [^`]*)`/\\1\\n/; T; P; D' \"$ROOT\"/README.md");
    EXPECT(strstr(found.out, "rackcast run ") && strstr(found.out, " --serve"));
    char *rest = arena_format(&shell.arena, "%s", found.out);
    for (const char *command; *(command = strsep(&rest, "\n"));) {
        const Outcome outcome =
            strstr(command, " --serve") ? run_class(&shell, command) : shell_run(&shell, "%s", command);
        EXPECT_THAT(outcome.status == 0 && *outcome.out && !strstr(outcome.err, "warning"), "%s: status %d: %s",
                    command, outcome.status, outcome.err);
    }
    shell_destroy(&shell);
}

TEST(exit_statuses_tell_bad_input_from_a_failed_check) {
    const struct {
        const char *command;
        int status;
        const char *said;
    } cases[] = {
        {"run s.json --json --set 'checks=[\"jobs.j.goodput > 1\"]'", 3, "check failed: jobs.j.goodput > 1 (it is 1)"},
        {"check s.json --set 'checks=[\"jobs.k.goodput > 1\"]'", 2, "no value"},
        {"run missing.json", 2, "cannot read missing.json"},
        {"run .", 2, "directory"},
        {"run", 2, "needs a SCENARIO"},
        {"run s.json --jsno", 2, "did you mean \"--json\""},
        {"run s.json --seed", 2, "needs a value"},
        {"run s.json --seed -1", 2, "out of range"},
        {"run s.json --jobs 0", 2, "--jobs"},
        {"run s.json --set cluster.racks", 2, "PATH=VALUE"},
        {"run s.json --set 'output.resolution=1 us'", 2, "the limit is"},
        {"check s.json --set 'halls={\"a\": {}, \"b\": {}}' --set halls.B.positions=4", 2, "did you mean \"b\""},
        {"run s.json >/dev/full", 1, "cannot write"},
        {"rnu s.json", 2, "did you mean \"run\""},
        {"explain godput", 2, "did you mean \"goodput\""},
        {"catalog gb300", 2, "did you mean \"gb300-nvl72\""},
        {"report .", 2, "not a folder of rackcast's results"},
        {"check s.json --set 'faults.events=[{\"at\": \"2 h\", \"kind\": \"down\", \"target\": \"rack0\"}]'", 0,
         "warning: faults.events[0].at"},
    };
    Shell shell = shell_create();
    shell_write(&shell, "s.json", MLPERF_512);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = shell_run(&shell, "rackcast %s", cases[i].command);
        EXPECT_EQUAL(outcome.status, cases[i].status);
        EXPECT_CONTAINS(outcome.err, cases[i].said);
    }
    shell_destroy(&shell);
}

TEST(extends_is_relative_to_each_file_and_errors_point_into_the_right_one) {
    Shell shell = shell_create();
    shell_run(&shell, "mkdir base");
    shell_write(&shell, "base/rack.json", "{'format': 1, 'like': 'hgx-h100', 'trays_per_rack': 2}");
    shell_write(&shell, "base/a.json", "{'name': 'a', 'seed': 5, 'cluster': {'platform': 'rack.json', 'racks': 1}}");
    shell_write(&shell, "base/b.json", "{'extends': 'a.json',\n'cluster': {'racks': 3}}");
    shell_write(&shell, "c.json", "{'name': 'c', 'seed': null}");
    shell_write(&shell, "top.json",
                "{'extends': ['base/b.json', 'c.json'], 'checks': ['cluster.gpus == 48', 'name == c', 'seed == 1']}");
    EXPECT_EQUAL(shell_run(&shell, "rackcast run top.json --out r && rm base/rack.json && rackcast run r/scenario.json "
                                   "--json | cmp - r/summary.json")
                     .status,
                 0);
    shell_write(&shell, "base/a.json", "{\n\n  'durtion': '1 h'}");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast run top.json").err,
                    "base/a.json:3: error: durtion: unknown key \"durtion\"\n    3 |   \"durtion\": \"1 h\"}\n      |  "
                    " ^\n help: did you mean \"duration\"?");
    shell_write(&shell, "base/a.json", "{'extends': '../top.json'}");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast run top.json").err,
                    "cycle: top.json -> base/b.json -> base/a.json -> base/../top.json");
    shell_destroy(&shell);
}

TEST(help_explain_and_catalog_answer) {
    const char *const cases[][2] = {
        {"--version", "rackcast 0."},
        {"--help", "Examples:"},
        {"run --help", "--set PATH=VALUE"},
        {"help init", "--from"},
        {"explain", "cluster"},
        {"explain jobs.mine.segment", "each NVLink domain"},
        {"explain 'faults.events[2].for'", "weibull"},
        {"explain fabric", "leaf_downlinks"},
        {"explain lost_s", "lost_s.rework"},
        {"explain catalog.gb300-nvl72.hbm_capacity", "Memory of a GPU"},
        {"catalog", "kyber-nvl144"},
        {"catalog vera-rubin-nvl72", "19.2 TB/s"},
        {"catalog --json", "\"status\""},
        {"init --list", "full-size"},
    };
    Shell shell = shell_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = shell_run(&shell, "rackcast %s", cases[i][0]);
        EXPECT_EQUAL(outcome.status, 0);
        EXPECT_CONTAINS(outcome.out, cases[i][1]);
    }
    shell_destroy(&shell);
}

TEST(a_long_run_shows_progress_on_a_terminal) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json", MLPERF_512);
    shell_write(&shell, "long.json",
                "{'extends': 's.json', 'duration': '99 y', 'jobs': {'j': {'checkpoint': {'interval': '20 s', 'stall': "
                "'0 s'}}}}");
    EXPECT_CONTAINS(shell_run(&shell, "script -qc 'timeout --foreground 3 rackcast run long.json' /dev/null").out,
                    " left");
    shell_destroy(&shell);
}
