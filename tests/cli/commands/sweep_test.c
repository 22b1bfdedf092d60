#include "tests/support/study_site.h"

#define RUN_S 36000.0

TEST(each_row_is_what_run_gives_for_its_values_on_any_number_of_threads) {
    Shell shell = study_shell();
    const char *sweep =
        "rackcast sweep r.json --runs 3 --seed 7 --vary 'operations.restart=5 min,20 min' --vary "
        "'jobs.j.checkpoint={\"interval\": \"1 h\", \"stall\": \"9 s\"},{\"interval\": \"2 h\"}' --json";
    const Outcome one = shell_run(&shell, "%s --jobs 1", sweep);
    EXPECT(text_equal(one.out, shell_run(&shell, "%s --jobs 9", sweep).out));
    cJSON *summary = study_json(one),
          *alone = study_json(shell_run(&shell, "rackcast run r.json --runs 3 --seed 7 --json --set "
                                                "'operations.restart=20 min' --set 'jobs.j.checkpoint.stall=9 s'"));
    EXPECT_EQUAL(cJSON_GetArraySize(json_get(summary, "rows")), 4);
    EXPECT_EQUAL(json_number(summary, "rows.2.results.jobs.j.goodput"), json_number(alone, "jobs.j.goodput"));
    EXPECT_EQUAL(json_number(summary, "rows.2.ci95.jobs.j.goodput"), json_number(alone, "spread.jobs.j.goodput.ci95"));
    EXPECT(json_number(summary, "rows.2.ci95.jobs.j.goodput") > 0);
    cJSON_Delete(summary);
    cJSON_Delete(alone);
    EXPECT(text_equal(shell_run(&shell, "ls").out, "r.json\ns.json\n"));
    shell_destroy(&shell);
}

TEST(an_invalid_variant_has_its_row_and_the_front_leaves_out_what_is_beaten_or_fails) {
    Shell shell = study_shell();
    const char *sweep = "rackcast sweep s.json --vary cluster.racks=0..2 --vary jobs.j.gpus=8,16,32 --set "
                        "'checks=[\"jobs.j.gpus < 32\"]' --minimise power.mean_w --maximise jobs.j.tokens_per_s";
    cJSON *summary = study_json(shell_run(&shell, "%s --json", sweep));
    EXPECT(json_number(summary, "counts.invalid") == 3 && json_number(summary, "counts.failed") == 2);
    EXPECT(*json_text(summary, "rows.0.error") && *json_text(summary, "rows.0.remedy"));
    /* A second rack only adds power, while more GPUs add both. */
    for (int row = 0; row < 9; row++)
        EXPECT(cJSON_IsTrue(json_find(summary, label_format("rows.%d.pareto", row).text)) == (row == 3 || row == 4));
    cJSON_Delete(summary);
    const Outcome table = shell_run(&shell, "%s | awk 'length > 80 { exit 1 } 1'", sweep);
    EXPECT(table.status == 0 && !*table.err);
    EXPECT_CONTAINS(table.out, "invalid: ");
    EXPECT_CONTAINS(table.out, "  Racks  GPUs");
    shell_destroy(&shell);
}

TEST(a_heading_names_its_job_only_if_the_columns_are_of_several) {
    Shell shell = study_shell();
    const char *sweep = "rackcast sweep s.json --vary cluster.racks=1,2 --set 'jobs.k={\"model\": \"llama3-8b\", "
                        "\"gpus\": 8, \"tp\": 2, \"global_batch\": 8, \"sequence\": 1024}' --show jobs.j.goodput";
    EXPECT_CONTAINS(shell_run(&shell, "%s,jobs.j.step_time_s", sweep).out, "Racks  Goodput  Step time\n");
    EXPECT_CONTAINS(shell_run(&shell, "%s,jobs.k.step_time_s", sweep).out, "Racks  Goodput of j  Step time of k\n");
    shell_destroy(&shell);
}

TOOL_TEST(a_search_finds_the_edge_that_arithmetic_gives) {
    Shell shell = study_shell();
    /* 5% of 600 min is 30 min, of which the fault takes 3 beside the restart. */
    cJSON *summary = study_json(shell_run(&shell, "rackcast sweep s.json --greatest 'operations.restart=0.5..99 min:1' "
                                                  "--set 'checks=[\"jobs.j.goodput >= 0.95\"]' --json"));
    EXPECT(text_equal(json_text(summary, "found.values.operations.restart"), "26.5 min"));
    EXPECT(text_equal(json_text(summary, "nearest_failure.values.operations.restart"), "27.5 min"));
    EXPECT(cJSON_GetArraySize(json_get(summary, "rows")) <= 7);
    cJSON_Delete(summary);
    /* Only those that the batch of 64 divides among pairs of GPUs are valid. */
    const Outcome least = shell_run(&shell, "rackcast sweep s.json --least jobs.j.gpus=10..40 --out r --set "
                                            "'checks=[\"jobs.j.gpus > 16\"]' && " STUDY_RENDER);
    EXPECT_CONTAINS(least.out, "The least number of GPUs of j that passes is 32.");
    EXPECT_CONTAINS(least.out, "assumes");
    study_expect_sound(least, "Choose 32.");
    shell_destroy(&shell);
}

TOOL_TEST(a_ranking_puts_first_the_figure_that_the_answer_is_made_of) {
    Shell shell = study_shell();
    cJSON *summary = study_json(
        shell_run(&shell, "rackcast sweep s.json --set operations.detect=null --rank jobs.j.goodput --json --out r"));
    /* A tenth of the minute that detection is assumed to take. */
    EXPECT(text_equal(json_text(summary, "ranking.0.key"), "operations.detect"));
    EXPECT_NEAR(json_number(summary, "ranking.0.low_answer") - json_number(summary, "answer"), 6 / RUN_S, 1e-6);
    EXPECT_NEAR(json_number(summary, "ranking.0.high_answer") - json_number(summary, "answer"), -6 / RUN_S, 1e-6);
    EXPECT(json_number(summary, "ranking.1.effect") < json_number(summary, "ranking.0.effect") / 10);
    cJSON_Delete(summary);
    study_expect_sound(shell_run(&shell, STUDY_RENDER), "operations.detect");
    shell_destroy(&shell);
}

TEST(a_ranking_moves_the_usual_repair_time_of_a_class) {
    Shell shell = study_shell();
    cJSON *summary =
        study_json(shell_run(&shell, "rackcast sweep s.json --set operations.repair=null --set jobs.j.gpus=72 "
                                     "--set jobs.j.global_batch=72 --set duration=999d --set "
                                     "jobs.j.checkpoint.interval=1d --rank jobs.j.lost_s.waiting --json"));
    /* With no spare, the job waits for the whole repair, less the 2 min of detection. */
    EXPECT(text_equal(json_text(summary, "ranking.0.key"), "operations.work.tray.repair"));
    EXPECT_NEAR(json_number(summary, "ranking.0.high_answer") + 120, 1.1 * (json_number(summary, "answer") + 120),
                1e-6);
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

LONG_TEST(a_ranking_warns_of_one_random_run) {
    Shell shell = study_shell();
    EXPECT_CONTAINS(shell_run(&shell, "rackcast sweep r.json --rank jobs.j.goodput --quiet").err, "may be chance");
    EXPECT(!strstr(shell_run(&shell, "rackcast sweep r.json --rank jobs.j.goodput --quiet --runs 2").err, "chance"));
    EXPECT(!strstr(shell_run(&shell, "rackcast sweep s.json --rank jobs.j.goodput --quiet").err, "chance"));
    shell_destroy(&shell);
}

LONG_TEST(every_figure_that_random_faults_rest_on_can_be_set_to_its_low_and_high_value) {
    Shell shell = study_shell();
    cJSON *summary =
        study_json(shell_run(&shell, "rackcast sweep s.json --set jobs=null --set faults.random=true --set "
                                     "faults.events=null --set duration=1min --rank power.pue --json"));
    EXPECT_EQUAL(json_number(summary, "counts.invalid"), 0);
    EXPECT(json_get(json_find(summary, "basis.assumed"), "catalog.field.outage"));
    EXPECT(json_get(json_find(summary, "basis.not_ranked"), "power.main_curve"));
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(bad_input_is_refused_before_anything_is_written) {
    const char *const cases[][2] = {
        {"", "needs --vary"},
        {"--vary cluster.rakcs=1,2", "did you mean \"racks\""},
        {"--vary cluster.racks=0,1 --vary operations.detcet=1s", "did you mean \"detect\""},
        {"--set 'halls={\"a\": {}, \"b\": {}}' --vary halls.B.positions=1,2", "did you mean \"b\""},
        {"--vary jobs.k.tp=1,2", "jobs.k"},
        {"--vary cluster.racks=-1,0", "no other is valid"},
        {"--vary seed=1,2 --show jobs.j.godput", "did you mean \"goodput\""},
        {"--vary seed=1,2 --show jobs.j.lost_s", "it is a section"},
        {"--vary seed=1,2 --show spread.jobs.j.goodput.p90", "several runs"},
        {"--vary seed=1,2 --minimise jobs.j.bottleneck", "not a number"},
        {"--vary seed=1,2 --minimise power.pue --maximise power.pue", "both low and high"},
        {"--vary seed=1,2 --vary seed=3", "one --vary"},
        {"--vary seed=1..5000 --vary cluster.racks=1..5000", "25,000,000 variants"},
        {"--vary seed=1..100 --vary clusters=1..30", "3,000 variants: 100 x 30"},
        {"--vary seed=1,2 --shard 3/2", "K/N"},
        {"--vary seed=1,2 --slurm 1001", "--slurm"},
        {"--vary seed=1,2 --rank power.pue", "one question"},
        {"--rank power.peu", "did you mean \"pue\""},
        {"--least cluster.racks=1..4", "no checks"},
        {"--least cluster.racks=4,2", "least to greatest"},
        {"--least cluster.racks=1..4 --shard 1/2", "cannot be split"},
    };
    Shell shell = study_shell();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = shell_run(&shell, "rackcast sweep s.json --out r %s", cases[i][0]);
        EXPECT_THAT(outcome.status == 2 && !*outcome.out, "%s gave %d", cases[i][0], outcome.status);
        EXPECT_CONTAINS(outcome.err, cases[i][1]);
    }
    EXPECT(text_equal(shell_run(&shell, "ls").out, "r.json\ns.json\n"));
    EXPECT_EQUAL(shell_run(&shell, "rackcast sweep s.json --vary seed=1,2 --set 'checks=[\"power.pue < 1\"]'").status,
                 3);
    /* Only the second variant has this cause. */
    EXPECT_EQUAL(
        shell_run(&shell, "rackcast sweep s.json --vary faults.random=null,true --show causes.gpu.count").status, 0);
    shell_destroy(&shell);
}

TEST(a_folder_of_other_files_or_of_another_study_is_left_alone) {
    Shell shell = study_shell();
    EXPECT_EQUAL(shell_run(&shell, "mkdir mine && echo {} | tee mine/study.json >mine/table.csv && "
                                   "rackcast run s.json --out ran && rackcast sweep s.json --vary seed=1,2 --out swept "
                                   "&& cp -r swept newer && sed -i '2s/1/2/' newer/study.json && "
                                   "find mine ran swept newer -type f | xargs md5sum >sums")
                     .status,
                 0);
    const char *const commands[] = {"sweep s.json --vary seed=1,2 --out mine",
                                    "sweep s.json --vary seed=1,2 --out mine --slurm 2",
                                    "sweep s.json --vary seed=1,2 --out ran",
                                    "sweep s.json --vary seed=1,3 --out swept",
                                    "sweep r.json --vary seed=1,2 --out swept",
                                    "sweep s.json --vary seed=1,2 --out newer",
                                    "compare s.json s.json --out mine",
                                    "compare s.json s.json --out swept",
                                    "merge swept --out mine",
                                    "merge mine",
                                    "run s.json --out swept",
                                    "sweep s.json --vary seed=1,2 --out s.json"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        EXPECT_THAT(shell_run(&shell, "rackcast %s", commands[i]).status == 2, "%s", commands[i]);
    EXPECT_EQUAL(shell_run(&shell, "find mine ran swept newer -type f | xargs md5sum | cmp - sums").status, 0);
    shell_destroy(&shell);
}

TOOL_TEST(names_stay_text_in_the_table_and_the_page_and_numbers_stay_numbers) {
    Shell shell = study_shell();
    const Outcome page =
        shell_run(&shell, "rackcast sweep r.json --runs 2 --vary 'name=</script><img src=x>,=1+1' --vary "
                          "'cooling.weather=-5 C,20 C' --vary seed=-1,1 --minimise power.mean_w --maximise "
                          "jobs.j.goodput --out r --quiet && " STUDY_RENDER);
    study_expect_sound(page, "&lt;/script&gt;&lt;img src=x&gt;");
    EXPECT_CONTAINS(page.out, "Pareto front");
    EXPECT_CONTAINS(page.out, "<circle");
    const Outcome table = shell_run(&shell, "cat r/table.csv");
    EXPECT_CONTAINS(table.out, "\n4,'=1+1,\"'-5 C\",-1,invalid,");
    EXPECT_CONTAINS(table.out, ",pareto,reason,cooling.weather.si,format\n");
    shell_destroy(&shell);
}

TOOL_TEST(plots_span_only_the_variants_that_ran_and_no_share_passes_the_whole) {
    Shell shell = study_shell();
    const char *const faults[] = {"--set faults=null", "--set faults.random.gpu_mtbf=200h --runs 3"};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const Outcome page = shell_run(&shell,
                                       "rm -rf r; rackcast sweep r.json %s --vary cluster.racks=-7,1,2 --show "
                                       "jobs.j.goodput --quiet --out r && " STUDY_RENDER " | grep -oE '>[^<]+</text'",
                                       faults[i]);
        /* The top of one axis, and then the whole of the other. */
        EXPECT_CONTAINS(page.out, ">100.0%</text\n>1</text\n>2</text\n>Number of racks");
    }
    shell_destroy(&shell);
}

TEST(a_sweep_of_plans_finds_the_racks_that_the_plan_says_fit) {
    Shell shell = study_shell();
    shell_write(&shell, "p.json",
                "{'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'power': {'capacity': '3 MW'}, "
                "'checks': ['phases.start.fits == true']}");
    cJSON *plan = study_json(shell_run(&shell, "rackcast plan p.json --json"));
    const double fit = json_number(plan, "phases.start.racks_that_fit");
    cJSON *grid = study_json(
        shell_run(&shell, "rackcast sweep p.json --plan --vary cluster.racks=%.0f,%.0f --json", fit, fit + 1));
    EXPECT_CONTAINS(json_text(grid, "rows.0.status"), "passed");
    EXPECT_CONTAINS(json_text(grid, "rows.1.status"), "failed");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast sweep p.json --plan --greatest cluster.racks=1..100").out,
                    label_format(" %.0f", fit).text);
    cJSON_Delete(plan);
    cJSON_Delete(grid);
    shell_destroy(&shell);
}

TEST(a_plan_fits_only_if_all_its_phases_do) {
    Shell shell = study_shell();
    shell_write(&shell, "p.json",
                "{'cluster': {'platform': 'gb300-nvl72', 'racks': 4}, 'halls': {'h': {}}, 'expansion': {'more': "
                "{'date': '9 d', 'add_racks': 2, 'halls': {'h': {'positions': 6}}}}}");
    const Outcome outcome =
        shell_run(&shell, "rackcast sweep p.json --plan --vary halls.h.positions=3,4 --out r && cat r/table.csv");
    EXPECT_CONTAINS(outcome.out, "status,plan.fits,plan.first_short,phases.more.first_limit,");
    EXPECT_CONTAINS(outcome.out, "\n0,3,done,false,start,positions,6,");
    EXPECT_CONTAINS(outcome.out, "\n1,4,done,true,,positions,6,");
    EXPECT_CONTAINS(outcome.out, "those of phase more.");
    shell_write(&shell, "c.json", "{'extends': 'p.json', 'checks': ['plan.fits == true']}");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast sweep c.json --plan --least halls.h.positions=1..9").out,
                    "passes is 4.");
    shell_destroy(&shell);
}

TEST(a_catalog_name_that_holds_a_dot_is_one_key) {
    Shell shell = study_shell();
    const Outcome outcome = shell_run(&shell, "rackcast sweep s.json --vary catalog.llama3.1-405b.layers=100,126");
    EXPECT_THAT(outcome.status == 0, "%s", outcome.err);
    shell_destroy(&shell);
}

TEST(a_wide_table_is_split_and_each_part_names_its_variants) {
    Shell shell = study_shell();
    const Outcome answer = shell_run(
        &shell, "rackcast sweep s.json --vary cluster.racks=1,2 --vary operations.queue=easy,strict --show "
                "power.mean_w,power.peak_w,power.pue,power.energy_j,cluster.goodput,cluster.gpus,jobs.j.goodput,"
                "jobs.j.tokens_per_s,jobs.j.step_time_s,jobs.j.mfu,cooling.gpu_max_c >out; "
                "awk 'length > 80' out | wc -l; grep -c '^2  *strict ' out; tr -s ' \\n' ' ' <out");
    EXPECT(text_starts_with(answer.out, "0\n2\n"));
    EXPECT_CONTAINS(answer.out, "with the number of racks at 1 and the queue policy set to easy. It is highest");
    EXPECT_CONTAINS(answer.out, "with the number of racks at 2 and the queue policy set to easy.");
    shell_destroy(&shell);
}
