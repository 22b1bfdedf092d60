/* The first screen in the terminal, against answers worked out by hand. tests/analysis/report checks it on the pages.
 */
#include "cli/terminal/screen.h"
#include "tests/support/study_site.h"

/* The answer on one line. */
static const char *said(Shell *shell, const char *command) {
    return shell_run(shell, "rackcast %s | tr -s ' \\n' ' '", command).out;
}

static double lines_of(Shell *shell, const char *command) {
    return strtod(shell_run(shell, "rackcast %s | wc -l", command).out, NULL);
}

/* The job has 16 of 72 GPUs, and loses 13 of its 600 minutes, 10 of them in its restart. */
TEST(a_run_leads_with_the_site_and_bounds_the_gain_from_its_largest_loss) {
    Shell shell = study_shell();
    const char *text = said(&shell, "run s.json --set 'checks=[\"jobs.j.goodput >= 0.99\"]'");
    EXPECT_CONTAINS(text, label_format("Over 10 h, useful work fills %.1f%%", 100 * 16.0 / 72 * 587 / 600).text);
    EXPECT_CONTAINS(text, "It fails the check that the goodput of j is at least 99%: it is 97.8%.");
    EXPECT_CONTAINS(text, "Fault at 61 min, rack0/tray0: down.");
    EXPECT_CONTAINS(
        text, label_format(
                  "Try a quicker restart: with no time to restart and all else equal, j would do at most %.1f%% more.",
                  100 * 10.0 / 587)
                  .text);
    EXPECT(strstr(text, "Power") < strstr(text, "Layout") && !strstr(text, "would cut"));
    shell_destroy(&shell);
}

/* The fault at 110 min rolls back about 50 min of work. Nine saves stall for 9 min in all, or for 36. */
TEST(saving_more_often_is_suggested_only_where_it_would_pay) {
#define LATE_FAULT "run s.json --set faults.events[0].at=110min --set jobs.j.checkpoint.stall="
    Shell shell = study_shell();
    EXPECT_CONTAINS(said(&shell, LATE_FAULT "1min"), "Try saving more often");
    EXPECT_CONTAINS(said(&shell, LATE_FAULT "4min"), "Try quicker checkpoints");
    EXPECT(!strstr(said(&shell, "run r.json --set jobs.j.checkpoint.interval=auto --set jobs.j.checkpoint.stall=5min "
                                "--set operations.restart=1s --set operations.detect=1s --set duration=100h"),
                   "Try saving"));
    shell_destroy(&shell);
}

static double credited_s(Shell *shell, const char *command) {
    cJSON *summary = cJSON_Parse(shell_run(shell, "rackcast %s --json", command).out);
    const double seconds = json_number(summary, "jobs.j.credited_s");
    cJSON_Delete(summary);
    return seconds;
}

/* The other losses are large and fixed, so all the time that the remedy frees becomes work. */
TEST(the_gain_that_a_run_names_is_what_the_perfect_remedy_wins) {
#define SLOW_RECOVERY "run s.json --set jobs.j.checkpoint=false --set operations.detect=2h --set operations.restart="
    Shell shell = study_shell();
    const double gain = credited_s(&shell, SLOW_RECOVERY "0s") / credited_s(&shell, SLOW_RECOVERY "3h") - 1;
    EXPECT_CONTAINS(said(&shell, SLOW_RECOVERY "3h"), label_format("at most %.1f%% more", 100 * gain).text);
    shell_destroy(&shell);
}

TEST(a_late_service_is_told_its_remedy_in_a_form_that_can_be_pasted) {
#define LATE_SERVICE                                                                                     \
    "run \"$ROOT\"/scenarios/serving.json --set checks=null --set duration=2min "                        \
    "--set jobs.chat.replicas=4 --set 'jobs.chat.traffic={\"rate\": \"90 /s\", \"input_tokens\": 1000, " \
    "\"output_tokens\": 300}'"
    static const char lead[] = "What to do It holds the target with ";
    Shell shell = shell_create();
    const char *text = said(&shell, LATE_SERVICE), *action = strstr(text, lead);
    EXPECT_CONTAINS(text, "at P99. A service counts as useful");
    EXPECT_CONTAINS(text, lead);
    if (action) {
        const char *flags = action + strlen(lead);
        const int length = (int)(strstr(flags, " Rests on") - flags);
        EXPECT_CONTAINS(said(&shell, arena_format(&shell.arena, LATE_SERVICE " %.*s", length, flags)),
                        "100.0% within target");
    }
    shell_destroy(&shell);
}

/* The job has 100 GPUs, and one rack of 72 is left. With 72 it goes on, and with few tokens it is done in time. */
TEST(a_job_that_outgrows_a_shrinking_site_is_a_warning) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json",
                "{'duration': '10 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 2}, 'jobs': {'j': {'model': "
                "'llama3-8b', 'gpus': 100, 'batch_per_replica': 4, 'sequence': 4096, 'tokens': 1e13}}, "
                "'expansion': {'b': {'date': '2 d', 'retire_racks': 1}}}");
    const char *text = said(&shell, "run s.json");
    EXPECT_CONTAINS(text, "j waits for ever: the racks that have not retired are 28 GPUs too few for it.");
    EXPECT(strstr(text, "Finishes never") && !strstr(text, "more spare GPUs"));
    EXPECT_CONTAINS(said(&shell, "plan s.json --runs 1"), "j stops, unfinished, in phase b.");
    EXPECT(!strstr(said(&shell, "run s.json --set jobs.j.gpus=72"), "Warning"));
    EXPECT(!strstr(said(&shell, "plan s.json --runs 1 --set jobs.j.tokens=1e9"), "Warning"));
    shell_destroy(&shell);
}

TEST(a_growing_site_is_told_both_what_held_up_its_racks_and_where_its_time_went) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json",
                "{'duration': '60 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'jobs': {'j': {'kind': "
                "'synthetic', 'gpus': 36}}, 'expansion': {'b': {'date': '2 d', 'add_racks': 1}}}");
    const char *text = said(&shell, "run s.json");
    EXPECT_CONTAINS(text, "held up by");
    EXPECT_CONTAINS(text, "Time that is not useful: spare or idle");
    shell_destroy(&shell);
}

TEST(planned_work_is_not_named_among_the_faults) {
    Shell shell = study_shell();
    const char *text = said(&shell, "run r.json --set 'maintenance.fw={\"at\": \"1 h\", \"target\": \"rack0\", "
                                    "\"for\": \"6 h\"}' --set duration=20h");
    EXPECT_CONTAINS(text, "the costliest kind is ");
    EXPECT(!strstr(text, "kind is planned") && !strstr(text, "costliest: planned"));
    shell_destroy(&shell);
}

/* At 100M a rack, B buys two racks sooner than A does. */
TEST(a_comparison_names_both_designs_and_shows_both_sides_of_a_trade) {
    Shell shell = shell_create();
    shell_write(&shell, "a.json",
                "{'name': 'Late', 'currency': 'EUR', 'cluster': {'platform': 'gb200-nvl72', 'racks': 1}, 'planning': "
                "{'window': '1 s'}, 'costs': {'racks': {'price': 1e10}}, 'expansion': {'more': {'date': '900 d', "
                "'add_racks': 4}}}");
    shell_write(
        &shell, "b.json",
        "{'extends': 'a.json', 'name': 'Early', 'cluster': {'racks': 3}, 'expansion': {'more': {'add_racks': 2}}}");
    const char *text = said(&shell, "compare a.json b.json --plan"), *for_b = strstr(text, "For B");
    EXPECT_CONTAINS(text, "A wins: \"Late\" beats \"Early\", as its cost in present value is \u20ac");
    EXPECT_CONTAINS(text, "capital spent in phase start is \u20ac20B (66.7%) lower");
    EXPECT(for_b && for_b > strstr(text, "in phase start is") &&
           strstr(for_b, "in phase more is \u20ac20B (50.0%) lower"));
    shell_destroy(&shell);
}

/* The second rack resizes the feeds, which come before the cap in the scenario. The cap is what slows the job. */
TEST(a_comparison_gives_as_its_cause_what_was_written_and_not_what_was_sized_to_fit) {
    Shell shell = study_shell();
    shell_write(&shell, "b.json", "{'extends': 's.json', 'cluster': {'racks': 2}, 'power': {'gpu_cap': '700 W'}}");
    const char *text = said(&shell, "compare s.json b.json");
    EXPECT_CONTAINS(text, "Number of racks: 1 in A, and 2 in B. GPU power cap: not set in A, and 700 W in B.");
    EXPECT(!strstr(text, "other setting") && !strstr(text, "tokens_per_s"));
    shell_destroy(&shell);
}

/* One crew cables four racks in turn, at ten days each. */
TEST(a_bring_up_is_told_to_add_the_crew_that_it_waits_for) {
    Shell shell = shell_create();
    shell_write(
        &shell, "s.json",
        "{'duration': '60 d', 'cluster': {'platform': 'gb200-nvl72', 'racks': 4}, 'bringup': {'defects': false, "
        "'crews': {'cabling': 1}, 'stages': {'cabling': {'duration': '10 d'}}}}");
    const char *text = said(&shell, "run s.json");
    EXPECT_CONTAINS(text, "What to do Try more cabling crews, against a wait of ");
    EXPECT(!strchr(text, '_'));
    shell_destroy(&shell);
}

/* A rack earns at most 72 x 8,766 h x 5 years = 3.2M GPU-hours, so a cent for each repays no rack, and $100 does. */
TEST(a_plan_that_fits_but_does_not_pay_warns_its_signer) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json",
                "{'cluster': {'platform': 'gb200-nvl72', 'racks': 1}, 'planning': {'window': '1 min'}, 'jobs': {'j': "
                "{'model': 'llama3-8b', 'gpus': 64, 'tp': 2, 'global_batch': 64, 'sequence': 4096}}}");
    EXPECT_CONTAINS(said(&shell, "plan s.json --set revenue.gpu_hour=0.01"),
                    "Warning As planned, it does not pay: its net present value is -");
    EXPECT(!strstr(said(&shell, "plan s.json --set revenue.gpu_hour=100"), "Warning"));
    shell_destroy(&shell);
}

/* The hall has three positions, so four racks would be the most and do not fit. */
TEST(a_variant_that_does_not_fit_is_neither_on_the_front_nor_the_best) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json",
                "{'halls': {'a': {'positions': 3}}, 'cluster': {'platform': 'gb200-nvl72', 'racks': 1}, 'planning': "
                "{'window': '1 s'}, 'expansion': {'p': {'date': '900 d', 'add_racks': 1}}}");
#define SWEEP "sweep s.json --plan --vary expansion.p.add_racks=1,2,3 "
    const char *front = said(&shell, SWEEP "--maximise phases.p.gpus --minimise cost.capital");
    EXPECT_CONTAINS(front, "2 variants are on the front");
    EXPECT_CONTAINS(front, "With 2, the number of GPUs in phase p is highest, at 216, but the total capital is $");
    EXPECT_CONTAINS(front, "cannot win if its plan does not fit, which goes for 1 here");
    EXPECT_CONTAINS(said(&shell, SWEEP "--maximise phases.p.gpus"),
                    "The best variant has the number of racks added in phase p at 2");
    const char *aimless = said(&shell, SWEEP "--show cost.capital --set faults.random=true");
    EXPECT_CONTAINS(aimless, "with 3 (its plan does not fit).");
    EXPECT(!strstr(aimless, "ran once"));
    shell_destroy(&shell);
}

LONG_TEST(a_long_answer_fits_a_screen_and_all_shows_the_rest) {
    static const char *const cases[][2] = {
        {"run many.json", "j39: synthetic load"},
        {"sweep s.json --set duration=1min --set faults=null --vary seed=101..160", " 160 "},
        {"plan phases.json", "p9 fits"}};
    Shell shell = study_shell();
    shell_run(&shell, "for n in $(seq 0 39); do j+=\"${j:+,}'j$n': {'kind': 'synthetic', 'gpus': 1}\"; done; "
                      "for n in $(seq 9); do p+=\"${p:+,}'p$n': {'date': '90$n d', 'add_racks': 1}\"; done; "
                      "c=\"'duration': '1 h', 'cluster': {'platform': 'gb200-nvl72', 'racks': 1}\"; "
                      "echo \"{$c, 'jobs': {$j}}\" | tr \\' '\"' >many.json; "
                      "echo \"{$c, 'planning': {'window': '1 s'}, 'expansion': {$p}}\" | tr \\' '\"' >phases.json");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *brief = said(&shell, cases[i][0]),
                   *whole = said(&shell, label_format("%s --all", cases[i][0]).text);
        EXPECT_THAT(lines_of(&shell, cases[i][0]) <= SCREEN_LINES, "%s", cases[i][0]);
        EXPECT_THAT(strstr(brief, "--all also shows") && !strstr(brief, cases[i][1]), "%s", brief);
        EXPECT_THAT(strstr(whole, cases[i][1]) && !strstr(whole, "--all also shows"), "%s", whole);
    }
    shell_destroy(&shell);
}

TEST(a_summary_that_was_edited_into_another_shape_does_not_crash_report) {
    static const char *const commands[] = {"compare", "sweep", "optimise", "advise"};
    Shell shell = shell_create();
    shell_run(&shell, "mkdir r");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        shell_write(
            &shell, "r/study.json",
            label_format("{'format': 1, 'rackcast': '1', 'command': '%s', 'kind': 'least', 'found': {'variant': 3}, "
                         "'rows': [1], 'advice': [1], 'best': {'values': [1]}, 'columns': [{'goal': 'minimise'}], "
                         "'differences': [1], 'verdict': {'answer': ''}}",
                         commands[i])
                .text);
        EXPECT_EQUAL(shell_run(&shell, "cp r/study.json r/summary.json; rackcast report r").status, 0);
    }
    EXPECT_CONTAINS(shell_run(&shell, "echo '{\"for' >r/summary.json; rackcast report r").err, "is damaged");
    shell_destroy(&shell);
}

TEST(report_builds_the_same_page_again_for_every_kind_of_folder) {
    static const char *const commands[] = {
        "run s.json",
        "plan s.json --set planning.window=1s",
        "compare s.json s.json",
        "sweep s.json --vary operations.restart=1min,2min",
        "optimise s.json --vary operations.restart=1min,2min --maximise jobs.j.goodput",
        "advise s.json --set faults=null --set duration=1min",
        "audit s.json --set jobs=null --set faults=null --set fabric.as_built=cables.csv",
        "drill false-lead --script /dev/null"};
    Shell shell = study_shell();
    shell_run(&shell, "rackcast cables s.json | sed 2d >cables.csv");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const Outcome outcome = shell_run(
            &shell,
            "rm -rf r; rackcast %s --out r >/dev/null && mv r/*.html old && rackcast report r && cmp old r/*.html",
            commands[i]);
        EXPECT_THAT(outcome.status == 0, "%s: %s%s", commands[i], outcome.out, outcome.err);
    }
    const Outcome class =
        shell_run(&shell, "cp -r \"$ROOT\"/tests/compatibility/format-1/class 'c[1]' && "
                          "rm c*/round-1/*/debrief.html && rackcast report 'c[1]' && ls c*/round-1/*/");
    EXPECT_CONTAINS(class.out, "Report: c[1]/round-1/world-1/debrief.html");
    const Outcome shard =
        shell_run(&shell, "rackcast sweep s.json --vary seed=1,2 --shard 1/2 --out half; rackcast report half");
    EXPECT(shard.status == 2 && strstr(shard.err, "rackcast merge"));
    shell_destroy(&shell);
}
