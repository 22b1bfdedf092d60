#include "teaching/classroom/classroom.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"

TOOL_TEST(the_console_works_in_a_real_terminal_and_loses_nothing) {
    Shell shell = shell_create();
    const Outcome played = shell_run(&shell, "/usr/bin/python3 \"$ROOT\"/tests/cli/drill/drill_terminal.py");
    expect_at(played.status == 0, __FILE__, __LINE__, played.err);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast drill drills/* --replay").out, "The replay is identical");
    shell_destroy(&shell);
}

TEST(scripts_and_solutions_write_nothing_unless_asked_and_match_a_live_play) {
    Shell shell = shell_create();
    shell_write(&shell, "moves.txt", "\ufeff# my answer\r\n\r\nalerts\r\n  restart \r\nwiat\r\n");
    const Outcome script =
        shell_run(&shell, "rackcast drill gpu-off-bus --script moves.txt --json | grep '\"score'; ls");
    EXPECT(text_equal(script.out, "\t\t\"score\":\t40,\nmoves.txt\n"));
    EXPECT_CONTAINS(script.err, "moves.txt:5: warning: there is no command \"wiat\"");
    EXPECT_EQUAL(shell_run(&shell,
                           "rackcast drill gpu-off-bus --script moves.txt --out a --quiet && "
                           "printf 'alerts\\nrestart\\nwiat\\nend\\n' | rackcast drill gpu-off-bus --seed 1 --out b && "
                           "diff -r a b")
                     .status,
                 0);
    EXPECT(text_equal(shell_run(&shell, "rackcast drill --list --json | grep -c '\"level\"'").out,
                      shell_run(&shell, "ls \"$ROOT\"/scenarios/drills | wc -l").out));
    EXPECT_CONTAINS(shell_run(&shell, "rackcast drill surprise --solution").out, "Score: 100");
    shell_destroy(&shell);
}

LONG_TEST(a_saved_drill_shows_its_transcript_and_says_if_the_replay_differs) {
    Shell shell = shell_create();
    EXPECT_EQUAL(shell_run(&shell,
                           "rackcast drill leak --solution --quiet --out d && cp -r d changed && cp -r d refused && "
                           "sed -i 's/Noted\\./Jotted down./' changed/actions.jsonl && "
                           "sed -i 's/\"cluster\"/\"klooster\"/' refused/scenario.json")
                     .status,
                 0);
    const Outcome same = shell_run(
                      &shell,
                      "rackcast drill d --replay | head -n $(wc -l <d/transcript.txt) | cmp - d/transcript.txt"),
                  changed = shell_run(&shell, "rackcast drill changed"),
                  refused = shell_run(&shell, "rackcast drill refused");
    EXPECT(same.status == 0 && !*same.err);
    EXPECT(changed.status == 0 && strstr(changed.out, "Jotted down.") && !strstr(changed.out, "identical"));
    EXPECT_CONTAINS(changed.err, "the replay differs from the saved transcript, from \"diagnose");
    EXPECT(refused.status == 0 && strstr(refused.out, "$ isolate") && strstr(refused.out, "Score: 100"));
    EXPECT_CONTAINS(refused.err, "cannot replay");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast drill d --rewind 00:44:20 --script /dev/null --out fork").out,
                    "Score: 0 of");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast drill fork --json").out, "\"replay_identical\":\ttrue");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast drill d --json").out, "\"score\":\t100");
    shell_destroy(&shell);
}

/* A limit on the size of files stops each creation after its first steps. The drill's next would be its scenario. */
TEST(a_folder_whose_creation_was_cut_short_can_be_named_again) {
    Shell shell = shell_create();
    EXPECT(shell_run(&shell, "ulimit -f 0; rackcast drill leak --solution --out d").status != 0);
    EXPECT(shell_run(&shell, "ulimit -f 0; timeout 20 rackcast drill leak --serve --port 0 --out c").status != 0);
    EXPECT_EQUAL(shell_run(&shell, "echo {} >d/scenario.json && test -d c/round-1").status, 0);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast drill leak --solution --out d").out, "Score: 100");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast drill leak --solution --out d").err, "not empty");
    EXPECT_CONTAINS(shell_run(&shell, "rm d/actions.jsonl; rackcast drill leak --solution --out d").err, "not empty");
    Error error;
    Classroom *room = classroom_create(label_format("%s/c", shell.folder).text,
                                       loading_open(&(StudyRequest){.path = "leak"}, 1), &error);
    EXPECT(room != NULL);
    if (room)
        classroom_close(room);
    shell_destroy(&shell);
}

TEST(to_name_and_drain_the_drills_own_fault_but_leave_the_job_dead_fails) {
    Shell shell = shell_create();
    shell_run(&shell,
              "rackcast drill gpu-off-bus --solution | sed -n 's/^[^ ]* *[$] \\(diagnose\\|drain\\)/\\1/p' >moves.txt");
    const char *debrief = shell_run(&shell, "rackcast drill gpu-off-bus --script moves.txt").out;
    EXPECT_CONTAINS(debrief, "Neglected");
    EXPECT_CONTAINS(debrief, "Score: 45 of");
    shell_destroy(&shell);
}

TEST(a_torn_log_or_a_full_disk_loses_only_what_was_never_answered) {
    Shell shell = shell_create();
    shell_run(
        &shell,
        "echo restart | rackcast drill gpu-off-bus --seed 1 --out d; printf '{\"kind\":\"comm' >>d/actions.jsonl");
    const Outcome full =
        shell_run(&shell, "yes 'dcgmi dmon' | head -n 50 | (ulimit -f 8; rackcast drill d) | grep -c '^#Entity'");
    EXPECT_CONTAINS(full.err, "that command was not taken");
    EXPECT(text_equal(full.out, shell_run(&shell, "grep -c 'dcgmi dmon' d/actions.jsonl").out));
    const Outcome rest = shell_run(&shell, "echo end | rackcast drill d");
    EXPECT(rest.status == 0 && !*rest.err && strstr(rest.out, "Score: 40"));
    shell_destroy(&shell);
}

LONG_TEST(a_drill_that_cannot_be_played_is_refused_with_its_place) {
    static const char *const cases[][2] = {
        {"drill laek", "did you mean \"leak\""},
        {"drill", "needs a name"},
        {"drill leak --replay", "not a saved drill"},
        {"drill leak --solution --script x", "give one of"},
        {"drill leak --script missing.txt", "missing.txt"},
        {"drill leak --solution --out .", "not empty"},
        {"drill \"$ROOT\"/scenarios/tray-failure.json", "has no \"drill\""},
        {"check mine.json --set drill.solution.1=rakcs", "did you mean \"racks\""},
        {"check mine.json --set 'drill.hints.0=See {trey}'", "did you mean \"tray\""},
        {"check mine.json --set 'drill.hints.0=See {tray.cdu}'", "lies in no cdu"},
        {"check mine.json --set drill.faults.tray.event=3", "has 1 event"},
        {"check mine.json --set 'drill.paged=4 h'", "has ended by then"},
        {"drill mine.json --set 'duration=2 d'", "at most a day"},
        {"drill newer", "upgrade rackcast"}};
    Shell shell = shell_create();
    EXPECT_EQUAL(shell_run(&shell,
                           "rackcast init mine.json --from drills/leak && rackcast check mine.json && "
                           "rackcast run mine.json && mkdir newer && echo '{\"format\": 99}' >newer/actions.jsonl")
                     .status,
                 0);
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        const Outcome outcome = shell_run(&shell, "rackcast %s", cases[at][0]);
        EXPECT_THAT(outcome.status == 2, "%s", cases[at][0]);
        EXPECT_CONTAINS(outcome.err, cases[at][1]);
    }
    EXPECT_EQUAL(
        shell_run(&shell, "rackcast drill mine.json --script /dev/null --set 'checks=[\"drill.score >= 50\"]'").status,
        3);
    EXPECT_EQUAL(shell_run(&shell, "test ! -e drills").status, 0);
    shell_destroy(&shell);
}
