#include "tests/support/study_site.h"

static const cJSON *difference(const cJSON *summary, const char *path) {
    return json_get(json_get(summary, "differences"), path);
}

static cJSON *compare_with(Shell *shell, const char *base, const char *changes, const char *options) {
    shell_write(shell, "b.json", label_format("{'extends': '%s', %s}", base, changes).text);
    return study_json(shell_run(shell, "rackcast compare %s b.json --json %s", base, options));
}

TEST(a_design_compared_with_itself_differs_by_exactly_zero_whatever_seed_it_names) {
    Shell shell = study_shell();
    cJSON *summary = compare_with(&shell, "r.json", "'name': 'Another', 'seed': 99", "");
    const cJSON *differences = json_get(summary, "differences"), *item;
    EXPECT_EQUAL(json_number(summary, "runs"), 10);
    EXPECT(cJSON_GetArraySize(differences) > 100 && json_number(difference(summary, "faults.count"), "a") > 1);
    cJSON_ArrayForEach (item, differences)
        EXPECT_THAT(json_number(item, "difference") == 0 && json_number(item, "ci95") == 0 && !json_get(item, "cause"),
                    "%s", item->string);
    EXPECT(!json_find(summary, "changes.0") && !json_find(summary, "ledgers.0"));
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(designs_whose_only_chance_is_a_hash_or_their_requests_get_several_runs_too) {
    const struct {
        const char *changes;
        int runs;
    } cases[] = {
        {"'name': 'Another'", 1},
        {"'fabric': {'routing': 'ecmp'}", 10},
        {"'duration': '1 min', 'jobs': {'chat': {'kind': 'inference', 'model': 'llama3-8b', 'replicas': 1, "
         "'traffic': {'rate': '1/s', 'input_tokens': 100, 'output_tokens': 10}}}",
         10},
    };
    Shell shell = study_shell();
    shell_write(&shell, "plain.json", "{'extends': 's.json', 'faults': null}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *summary = compare_with(&shell, "plain.json", cases[i].changes, "");
        EXPECT_EQUAL(json_number(summary, "runs"), cases[i].runs);
        cJSON_Delete(summary);
    }
    shell_destroy(&shell);
}

TEST(a_slower_restart_costs_its_own_length_and_takes_the_blame) {
    Shell shell = study_shell();
    cJSON *summary = compare_with(&shell, "s.json", "'operations': {'restart': '40 min'}", "");
    EXPECT_NEAR(json_number(difference(summary, "jobs.j.goodput"), "difference"), -30.0 / 600, 1e-9);
    EXPECT_NEAR(json_number(difference(summary, "cluster.gpu_s.restart"), "difference"), 16 * 1800, 1e-9);
    EXPECT(cJSON_IsNull(json_get(difference(summary, "jobs.j.goodput"), "ci95")));
    EXPECT(text_equal(json_text(difference(summary, "jobs.j.tokens_per_s"), "cause"), "jobs.j.lost_s.restart"));
    EXPECT(text_equal(json_text(difference(summary, "cluster.goodput"), "cause"), "cluster.gpu_s.restart"));
    EXPECT(text_equal(json_display(json_get(summary, "changes")).text,
                      "[{\"key\":\"operations.restart\",\"a\":\"10 min\",\"b\":\"40 min\",\"given\":true}]"));
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(each_kind_of_change_is_traced_to_its_own_ledger) {
    const char *const cases[][3] = {
        {"'power': {'gpu_cap': '700 W'}", "jobs.j.tokens_per_s", "jobs.j.step_s.matmul"},
        {"'power': {'gpu_cap': '700 W'}", "power.mean_w", "power.used_j.racks"},
        {"'jobs': {'j': {'gpus': 32}}", "jobs.j.tokens_per_s", "jobs.j.gpus"},
        {"'cluster': {'racks': 2}", "cluster.goodput", "cluster.gpu_s.idle"},
        {"'faults': {'random': {'gpu_mtbf': '20 h'}}", "jobs.j.interruptions", "causes.gpu.interruptions"},
    };
    Shell shell = study_shell();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *summary = compare_with(&shell, "s.json", cases[i][0], "--runs 1");
        const char *cause = json_text(difference(summary, cases[i][1]), "cause");
        EXPECT_THAT(text_equal(cause, cases[i][2]), "%s was put down to \"%s\"", cases[i][0], cause);
        cJSON_Delete(summary);
    }
    shell_destroy(&shell);
}

TEST(the_interval_is_students_on_the_differences_of_runs_made_apart) {
    enum { RUNS = 5 };
    const double student = 2.776445; /* from a table: 97.5%, four degrees of freedom */
    Shell shell = study_shell();
    cJSON *summary = compare_with(&shell, "r.json", "'operations': {'restart': '12 min'}", "--runs 5");
    const Outcome apart = shell_run(
        &shell, "for s in r b; do rackcast run $s.json --runs 5 --out $s --quiet; awk -F, 'NR == 1 { for (i = 1; i <= "
                "NF; i++) if ($i == \"jobs.j.goodput\") c = i } NR > 1 { print $c }' $s/runs.csv; done");
    double goodputs[2 * RUNS], sum = 0, squares = 0;
    char *at = arena_format(&shell.arena, "%s", apart.out);
    for (size_t i = 0; i < COUNT_OF(goodputs); i++)
        goodputs[i] = strtod(at, &at);
    for (size_t run = 0; run < RUNS; run++) {
        sum += goodputs[RUNS + run] - goodputs[run];
        squares += pow(goodputs[RUNS + run] - goodputs[run], 2);
    }
    const cJSON *goodput = difference(summary, "jobs.j.goodput");
    EXPECT(sum < 0);
    EXPECT_NEAR(json_number(goodput, "difference"), sum / RUNS, 1e-9);
    EXPECT_NEAR(json_number(goodput, "ci95"), student * sqrt((squares - sum * sum / RUNS) / (RUNS - 1) / RUNS), 1e-6);
    /* The parts of a ledger account for all of the difference. */
    double lost_s = 0;
    const cJSON *parts = json_find(summary, "ledgers.0.parts"), *part;
    cJSON_ArrayForEach (part, parts)
        lost_s += json_number(difference(summary, json_text(part, "path")), "difference");
    EXPECT_NEAR(lost_s, -36000 * sum / RUNS, 1e-6);
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(a_difference_within_chance_is_given_no_cause) {
    Shell shell = study_shell();
    cJSON *summary = compare_with(&shell, "r.json", "'faults': {'random': {'gpu_mtbf': '45 h'}}", "--runs 3");
    const cJSON *goodput = difference(summary, "jobs.j.goodput");
    EXPECT(json_number(goodput, "difference") != 0 &&
           fabs(json_number(goodput, "difference")) < json_number(goodput, "ci95"));
    EXPECT(!json_get(goodput, "cause"));
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TOOL_TEST(the_answer_fits_the_terminal_and_names_stay_text_in_the_page) {
    Shell shell = study_shell();
    shell_write(&shell, "b.json",
                "{'extends': 'r.json', 'name': '</script><img src=x>', 'power': {'gpu_cap': '900 W'}}");
    const Outcome answer = shell_run(&shell, "rackcast compare r.json b.json --runs 3 --out r | sed 's/\u00b1/+/' | "
                                             "awk 'length > 80 { exit 1 } 1'");
    EXPECT(answer.status == 0 && !*answer.err);
    EXPECT_CONTAINS(answer.out, "mostly from the energy for racks");
    study_expect_sound(shell_run(&shell, STUDY_RENDER), "&lt;/script&gt;&lt;img src=x&gt;");
    EXPECT_EQUAL(shell_run(&shell, "grep -E '^power.mean_w,[0-9.]+,[0-9.]+,-[0-9]' r/table.csv").status, 0);
    EXPECT_EQUAL(shell_run(&shell, "rackcast compare s.json").status, 2);
    EXPECT_EQUAL(shell_run(&shell, "rackcast compare s.json missing.json").status, 2);
    EXPECT_EQUAL(shell_run(&shell, "rackcast compare s.json s.json s.json").status, 2);
    EXPECT_EQUAL(shell_run(&shell, "rackcast compare s.json s.json --set 'checks=[\"power.pue < 1\"]'").status, 3);
    shell_destroy(&shell);
}

TOOL_TEST(plans_show_what_is_spent_early_beside_what_is_saved_late) {
    Shell shell = study_shell();
    shell_write(&shell, "a.json",
                "{'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'expansion': {'more': {'date': '30 d', "
                "'add_racks': 4}}}");
    shell_write(&shell, "b.json",
                "{'extends': 'a.json', 'cluster': {'racks': 3}, 'halls': {'h': {'positions': 9}}, 'expansion': "
                "{'more': {'add_racks': 2}}}");
    const char *out =
        shell_run(&shell, "rackcast compare a.json b.json --plan --set costs.racks.price=1e8 --all --out r | tr -s ' '")
            .out;
    EXPECT_CONTAINS(out, "\nCapital spent in phase start ");
    EXPECT_CONTAINS(out, "\nYearly running cost in phase\n start ");
    EXPECT_CONTAINS(out, "Capital added in start A B B - A\n racks 100M 300M +200M\n");
    EXPECT_CONTAINS(out, "Capital added in more A B B - A\n racks 400M 200M -200M\n");
    EXPECT_CONTAINS(out, " no limit 9");
    EXPECT(!strstr(out, "hroughput"));
    study_expect_sound(shell_run(&shell, STUDY_RENDER), "no limit");
    shell_destroy(&shell);
}

TEST(plans_are_compared_by_their_last_phase_and_a_price_is_traced_to_its_item) {
    Shell shell = study_shell();
    shell_write(&shell, "p.json",
                "{'extends': 's.json', 'jobs': {'j': {'gpus': 'all', 'global_batch': null, 'batch_per_replica': 8}}, "
                "'costs': {'racks': {'price': 3000000}}, 'expansion': {'more': {'date': '30 d', 'add_racks': 2}}}");
    cJSON *summary = compare_with(&shell, "p.json", "'costs': {'racks': {'price': 3500000}}", "--plan");
    EXPECT_EQUAL(json_number(summary, "runs"), 1);
    EXPECT_NEAR(json_number(difference(summary, "cost.capital"), "difference"), 3 * 500000, 1e-9);
    EXPECT_CONTAINS(json_text(difference(summary, "cost.capital"), "cause"), "phases.more.materials.racks.capital");
    EXPECT_CONTAINS(json_text(difference(summary, "cost.per_useful_gpu_hour"), "cause"), "write_off_per_year");
    cJSON_Delete(summary);
    const char *const cases[][2] = {
        {"'expansion': {'more': {'add_racks': 5}}", "phases.more.gpus"},
        {"'jobs': {'j': {'checkpoint': {'stall': '20 min'}}}", "phases.more.goodput"},
        {"'power': {'gpu_cap': '700 W'}", "phases.more.jobs.j.step_time_s"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        summary = compare_with(&shell, "p.json", cases[i][0], "--plan");
        EXPECT_CONTAINS(json_text(difference(summary, "phases.more.tokens_per_s"), "cause"), cases[i][1]);
        cJSON_Delete(summary);
    }
    shell_destroy(&shell);
}

/* The resolved scenarios, less their records of the choice, give the chosen layouts as fixed keys. */
TEST(the_trials_of_a_verdict_keep_the_layouts_that_were_chosen) {
    Shell shell = shell_create();
    shell_write(&shell, "a.json",
                "{'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'jobs': {'j': {'model': 'llama3-8b', 'gpus': 16, "
                "'layout': 'auto', 'global_batch': 32, 'sequence': 8192}}}");
    cJSON *chosen = compare_with(&shell, "a.json", "'jobs': {'j': {'tp': 2}}", "");
    shell_run(&shell, "for side in a b; do rackcast check $side.json --json >$side-fixed.json; done");
    cJSON *fixed =
        study_json(shell_run(&shell, "rackcast compare a-fixed.json b-fixed.json --json --set jobs.j.layout=null"));
    EXPECT(json_find(chosen, "verdict.depends_on.0") && !json_find(chosen, "verdict.untested.0"));
    EXPECT_NEAR(json_number(chosen, "verdict.depends_on.0.break_even"),
                json_number(fixed, "verdict.depends_on.0.break_even"), 1e-9);
    cJSON_Delete(chosen);
    cJSON_Delete(fixed);
    shell_destroy(&shell);
}
