/* What an earlier release offered and wrote must go on working. format-1/ holds files of release 0.1.0, and
 * release-0.2.0/ those of 0.2.0. None is ever made again: mend the reader.
 *
 * The figures below are those stored there, so they hold whatever the model now says. */
#include "models/world/scenario.h"
#include "models/world/version.h"
#include "tests/support/study_site.h"

static Shell shell_with(const char *samples) {
    Shell shell = shell_create();
    REQUIRE(shell_run(&shell, "cp -r \"$ROOT\"/tests/compatibility/%s/. .", samples).status == 0);
    return shell;
}

static Outcome expect_done(Outcome outcome) {
    EXPECT_THAT(outcome.status == 0, "status %d: %s%s", outcome.status, outcome.err, outcome.out);
    return outcome;
}

/* `expected` ends with NULL. */
static void expect_report(const char *samples, const char *folder, const char *const *expected) {
    Shell shell = shell_with(samples);
    expect_done(shell_run(&shell, "cp -r %s r && rackcast report r && diff -r -x report.html %s r", folder, folder));
    const Outcome page = shell_run(&shell, STUDY_RENDER);
    for (; *expected; expected++)
        study_expect_sound(page, *expected);
    shell_destroy(&shell);
}

TEST(every_command_flag_and_key_that_was_offered_still_is) {
    Shell shell = shell_create();
    const Outcome lost = shell_run(&shell, "cd \"$ROOT\"/tests/compatibility; test -s interface.txt && "
                                           "./interface.sh rackcast | LC_ALL=C comm -13 - interface.txt");
    EXPECT_THAT(lost.status == 0 && !*lost.out, "no longer offered: %s%s", lost.out, lost.err);
    shell_destroy(&shell);
}

LONG_TEST(scenarios_of_format_1_run_as_written_and_as_resolved) {
    const char *const commands[] = {"run site.json", "run results/scenario.json", "run plan/scenario.json"};
    Shell shell = shell_with("format-1");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        cJSON *summary = study_json(shell_run(&shell, "rackcast %s --json", commands[i]));
        EXPECT_EQUAL(json_number(summary, "cluster.gpus"), 3 * 72 + 4 * 8);
        EXPECT_EQUAL(json_number(summary, "duration_s"), 2 * 24 * 3600);
        EXPECT(json_number(summary, "jobs.pretrain.tokens") > 0);
        EXPECT(json_number(summary, "jobs.chat.output_tokens_per_s") > 0);
        cJSON_Delete(summary);
    }
    expect_done(shell_run(&shell, "rackcast plan site.json --out plan && rackcast run site.json --out results"));
    shell_destroy(&shell);
}

TEST(a_calibration_of_format_1_opens_and_names_the_constants_that_it_drops) {
    static const char *const dropped[] = {"megatron.expert_traffic", "megatron.dp_exposed", "hgx-h100.expert_launch"};
    Shell shell = shell_with("format-1");
    shell_write(&shell, "both.json", "{'format': 1, 'extends': ['site.json', 'calibration.json']}");
    const Outcome opened = expect_done(shell_run(&shell, "rackcast check both.json"));
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        EXPECT_CONTAINS(opened.err, label_format("%s no longer exists", dropped[i]).text);
    expect_done(shell_run(&shell, "rackcast run both.json --out new"));
    EXPECT_EQUAL(shell_run(&shell, "grep -qw dp_exposed new/scenario.json").status, 1);
    EXPECT_EQUAL(shell_run(&shell, "grep -q tp_exposed new/scenario.json").status, 0);
    shell_destroy(&shell);
}

TOOL_TEST(a_result_folder_of_format_1_gives_a_whole_report) {
    expect_report("format-1", "results",
                  (const char *const[]){"Two small halls", "90.2%" /* summary.json */,
                                        "dygraph-axis-label" /* series.h5 */, "rack0/tray2" /* events.csv */,
                                        "nvlink" /* links.csv */, "facility_ready" /* bringup.csv */, NULL});
}

TOOL_TEST(a_plan_folder_of_format_1_gives_a_whole_report) {
    expect_report("format-1", "plan", (const char *const[]){"Two small halls", "second", "gb300-nvl72", NULL});
}

TOOL_TEST(a_sweep_and_a_comparison_of_format_1_give_whole_reports) {
    expect_report("format-1", "sweep", (const char *const[]){"Two small halls", "71.5%", NULL});
    expect_report("format-1", "comparison", (const char *const[]){"operations.restart", "18 min", NULL});
}

TEST(a_saved_drill_of_format_1_is_shown_whole_and_plays_on) {
    Shell shell = shell_with("format-1");
    const Outcome shown = expect_done(shell_run(&shell, "rackcast drill drill --replay"));
    EXPECT_CONTAINS(shown.out, expect_done(shell_run(&shell, "cat drill/transcript.txt")).out);
    EXPECT_CONTAINS(shown.out, "Score: 100");
    EXPECT_THAT(!strstr(shown.err, "cannot replay"), "%s", shown.err);
    cJSON *summary =
        study_json(shell_run(&shell, "echo alerts | rackcast drill drill --rewind 00:44 --script - --out copy --json"));
    EXPECT(cJSON_IsTrue(json_find(summary, "drill.finished")));
    cJSON_Delete(summary);
    expect_done(shell_run(&shell, "grep -q 'diagnose rack3/tray0/gpu0' copy/transcript.txt && "
                                  "diff -r drill \"$ROOT\"/tests/compatibility/format-1/drill"));
    shell_destroy(&shell);
}

/* It was left with its job stepping on a rack that had lost a switch tray, after a bare restart. */
TEST(a_saved_drill_whose_response_has_changed_keeps_its_transcript_and_goes_on_in_the_new_world) {
    Shell shell = shell_with("format-1");
    const char *seen = expect_done(shell_run(&shell, "head -n -2 switch-drill/transcript.txt")).out;
    const Outcome played = expect_done(
        shell_run(&shell, "printf 'sinfo -R\\nreset rack1\\nwait 8 min\\nquit\\n' | rackcast drill switch-drill"));
    EXPECT_CONTAINS(played.out, seen);
    EXPECT_CONTAINS(played.err, "the replay differs");
    const char *now = strstr(played.out, "a GPU requires a reset");
    EXPECT(now && strstr(now, "job pretrain is stepping"));
    shell_destroy(&shell);
}

LONG_TEST(scenarios_of_0_2_0_run_as_written_and_as_resolved) {
    const char *const files[] = {"site.json", "results/scenario.json", "plan/scenario.json"};
    Shell shell = shell_with("release-0.2.0");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        cJSON *summary = study_json(shell_run(&shell, "rackcast run %s --json", files[i]));
        EXPECT_EQUAL(json_number(summary, "cluster.gpus"), 3 * 72);
        EXPECT_EQUAL(json_number(summary, "duration_s"), 20 * 24 * 3600);
        EXPECT(json_number(summary, "jobs.pretrain.tokens") > 0);
        cJSON_Delete(summary);
    }
    shell_destroy(&shell);
}

TEST(a_calibration_fitted_rates_and_a_cable_map_of_0_2_0_are_read) {
    Shell shell = shell_with("release-0.2.0");
    shell_write(&shell, "all.json", "{'extends': ['small.json', 'calibration.json', 'rates.json']}");
    expect_done(shell_run(&shell, "rackcast run all.json --set fabric.as_built=cables.csv --out new"));
    const char *resolved = shell_run(&shell, "cat new/scenario.json").out;
    EXPECT_CONTAINS(resolved, "0.574");
    EXPECT_CONTAINS(resolved, "20503.9 h");
    shell_destroy(&shell);
}

TOOL_TEST(every_kind_of_folder_of_0_2_0_gives_a_whole_report) {
    static const char *const folders[][5] = {
        {"results", "Three small racks", "dygraph-axis-label" /* series.h5 */, "rack0/tray2" /* incidents.json */},
        {"plan", "Three small racks", "second"},
        {"sweep", "One small job", "4h"},
        {"best", "One small job", "2h"},
        {"advice", "One small job"},
        {"comparison", "checkpoint.interval"},
        {"audit", "Connect leaf-2c port 33 to spine-1"}};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        expect_report("release-0.2.0", folders[i][0], &folders[i][1]);
}

TEST(a_saved_drill_and_a_trainees_world_of_0_2_0_are_shown_whole) {
    const char *const folders[] = {"drill", "class/round-1/world-1"};
    Shell shell = shell_with("release-0.2.0");
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const Outcome shown = expect_done(shell_run(&shell, "rackcast drill %s --replay", folders[i]));
        EXPECT_CONTAINS(shown.out, expect_done(shell_run(&shell, "cat %s/transcript.txt", folders[i])).out);
        EXPECT_CONTAINS(shown.out, "Score: 100");
    }
    shell_destroy(&shell);
}

/* A user who starts from a file of format 1, and adds a key, gets that key's old meaning. */
TEST(every_ready_scenario_and_example_is_of_the_current_format) {
    Shell shell = shell_create();
    const Outcome found = shell_run(
        &shell, "cd \"$ROOT\"; grep -r --include='*.json' '^  \"format\":' scenarios examples | grep -v ': %d,'",
        SCENARIO_FORMAT);
    EXPECT_THAT(!*found.out && !*found.err, "%s%s", found.out, found.err);
    shell_destroy(&shell);
}

TEST(the_changelog_and_the_manual_name_this_release) {
    Shell shell = shell_create();
    EXPECT_CONTAINS(shell_run(&shell, "grep -m1 '^## [0-9]' \"$ROOT\"/CHANGELOG.md").out, "## " RACKCAST_VERSION "\n");
    const Outcome named =
        shell_run(&shell, "cd \"$ROOT\"; cat README.md docs/*.md | grep -o 'rackcast-[0-9.]*[0-9]' | sort -u");
    EXPECT_THAT(text_equal(named.out, "rackcast-" RACKCAST_VERSION "\n"), "%s", named.out);
    shell_destroy(&shell);
}

TEST(a_newer_file_is_refused_under_extends_and_in_the_catalog) {
    Shell shell = shell_with("format-1");
    shell_run(&shell, "echo '{\"format\": 999}' >newer.json; echo '{\"format\": 1, \"extends\": [\"newer.json\", "
                      "\"site.json\"]}' >top.json");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast check top.json").err, "upgrade rackcast");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast check site.json --set catalog.mine.format=999").err,
                    "upgrade rackcast");
    shell_destroy(&shell);
}

TEST(a_newer_format_is_refused_and_left_alone) {
    const char *const cases[][2] = {
        {"site.json", "run site.json"},
        {"results/summary.json", "report results"},
        {"results/summary.json", "run site.json --out results"},
        {"plan/summary.json", "report plan"},
        {"plan/summary.json", "plan site.json --out plan"},
        {"drill/actions.jsonl", "drill drill"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Shell shell = shell_with("format-1");
        expect_done(shell_run(&shell,
                              "sed -i -E 's/(\"format\":\\s*)1/\\1999/' %s && find * -type f | xargs md5sum >.sums",
                              cases[i][0]));
        const Outcome refused = shell_run(&shell, "rackcast %s", cases[i][1]);
        EXPECT_THAT(refused.status == 2 && (strstr(refused.err, "newer") || strstr(refused.err, "of this version")),
                    "%s: %s", cases[i][1], refused.err);
        expect_done(shell_run(&shell, "find * -type f | xargs md5sum | diff - .sums"));
        shell_destroy(&shell);
    }
}
