/* Every command takes a scenario with a demand, or says why not. */
#include "tests/support/study_site.h"

static Shell demand_shell(void) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json",
                "{'duration': '5 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'demand': {'like': 'philly', "
                "'load': '90%'}}");
    shell_write(&shell, "b.json", "{'extends': 's.json', 'cluster': {'racks': 2}}");
    shell_write(&shell, "h.json",
                "{'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'demand': {'history': 'h.csv'}}");
    shell_write(&shell, "h.csv",
                "submit,run,gpus,tenant,wait\n0,3600,72,a,0\n600,3600,72,a.b,60\n900,3600,72,<img src=x>,120\n"
                "1200,3600,72,d,180\n");
    return shell;
}

static double result_of(const cJSON *sweep, int row, const char *path) {
    return cJSON_GetNumberValue(json_get(json_get(cJSON_GetArrayItem(json_get(sweep, "rows"), row), "results"), path));
}

TEST(a_sweep_and_its_shards_keep_the_demand_while_the_racks_vary) {
    Shell shell = demand_shell();
    cJSON *run = study_json(shell_run(&shell, "rackcast run b.json --set demand.gpus=72 --json"));
    const Outcome whole = shell_run(&shell, "rackcast sweep s.json --vary cluster.racks=2,3 --json");
    cJSON *sweep = study_json(whole);
    EXPECT_EQUAL(result_of(sweep, 0, "queue.use"), json_number(run, "queue.use"));
    EXPECT_EQUAL(result_of(sweep, 0, "queue.wait_s.mean"), json_number(run, "queue.wait_s.mean"));
    EXPECT_NEAR(result_of(sweep, 1, "queue.use"), json_number(run, "queue.use") * 2 / 3, 0.01);
    const Outcome merged = shell_run(&shell, "for n in 1 2; do rackcast sweep s.json --vary cluster.racks=2,3 --shard "
                                             "$n/2 --out r >/dev/null; done; rackcast merge r --json");
    EXPECT_THAT(text_equal(merged.out, whole.out), "%s", merged.err);
    cJSON_Delete(run);
    cJSON_Delete(sweep);
    shell_destroy(&shell);
}

TEST(both_sides_of_a_comparison_get_the_same_jobs) {
    Shell shell = demand_shell();
    cJSON *summary = study_json(shell_run(&shell, "rackcast compare s.json b.json --runs 2 --json"));
    const cJSON *differences = json_get(summary, "differences");
    EXPECT_EQUAL(json_number(json_get(differences, "queue.jobs"), "difference"), 0);
    EXPECT(json_number(json_get(differences, "queue.wait_s.mean"), "difference") < 0);
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

/* A thinned history has other tenants on each seed. */
TEST(tenants_add_up_over_runs_and_have_waits_if_any_run_has) {
    Shell shell = demand_shell();
    cJSON *summary = study_json(shell_run(&shell, "rackcast run h.json --set demand.scale=0.5 --runs 12 --json"));
    const cJSON *tenants = json_get(summary, "tenants"), *tenant;
    double gpu_s = 0;
    EXPECT_EQUAL(cJSON_GetArraySize(tenants), 4);
    cJSON_ArrayForEach (tenant, tenants) {
        gpu_s += json_number(tenant, "gpu_s");
        EXPECT(json_number(tenant, "jobs") > 0 && json_number(tenant, "jobs") < 1);
        EXPECT(json_number(tenant, "wait_s.mean") >= 0);
    }
    EXPECT_NEAR(gpu_s, json_number(summary, "queue.gpu_s"), 1e-9);
    cJSON_Delete(summary);
    shell_destroy(&shell);
}

TEST(a_resolved_scenario_gives_the_same_result_from_another_folder) {
    static const char *const commands[] = {"run", "plan"};
    Shell shell = demand_shell();
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const Outcome again = shell_run(&shell,
                                        "rm -rf r far; mkdir -p far/away && rackcast %s h.json --out r --quiet && cp "
                                        "r/scenario.json far/away && cd far && rackcast %s away/scenario.json --out r "
                                        "--quiet && cmp r/summary.json ../r/summary.json",
                                        commands[i], commands[i]);
        EXPECT_THAT(again.status == 0, "%s%s", again.out, again.err);
    }
    shell_destroy(&shell);
}

TEST(check_describes_the_demand_and_other_commands_pass_it_by_or_refuse) {
    Shell shell = demand_shell();
    const Outcome check = shell_run(&shell, "rackcast check h.json");
    EXPECT_CONTAINS(check.out, "4 jobs of up to 72 GPUs, from 4 tenants, asking for 288 GPU-hours");
    EXPECT_EQUAL(shell_run(&shell, "rackcast collective h.json --op all_reduce").status, 0);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast layouts h.json").err, "no training or inference job");
    const Outcome drill = shell_run(&shell, "rackcast drill gpu-off-bus --set demand.like=philly </dev/null");
    EXPECT_EQUAL(drill.status, 2);
    EXPECT_CONTAINS(drill.err, "a drill has no demand");
    shell_destroy(&shell);
}

TOOL_TEST(the_pages_show_the_queue_and_keep_tenants_as_text) {
    Shell shell = demand_shell();
    const Outcome run = shell_run(&shell, "rackcast run h.json --out r --quiet && " STUDY_RENDER);
    study_expect_sound(run, "Jobs waiting");
    EXPECT_CONTAINS(run.out, "<td>&lt;img src=x&gt;</td>");
    EXPECT_CONTAINS(run.out, "Logged mean");
    EXPECT(!strstr(run.out, "No job runs"));
    study_expect_sound(shell_run(&shell, "rm -r r; rackcast plan h.json --out r --quiet && " STUDY_RENDER),
                       "<td>&lt;img src=x&gt;</td>");
    shell_destroy(&shell);
}

TOOL_TEST(a_crowd_of_jobs_and_tenants_is_folded_away) {
    Shell shell = demand_shell();
    const Outcome page = shell_run(
        &shell,
        "for n in $(seq 40); do jobs=\"$jobs${jobs:+,}\\\"j$n\\\": {\\\"kind\\\": \\\"synthetic\\\", \\\"gpus\\\": 4, "
        "\\\"length\\\": \\\"60 s\\\", \\\"arrival\\\": \\\"$n s\\\", \\\"tenant\\\": \\\"t$n\\\"}\"; done; "
        "rackcast run h.json --set \"jobs={$jobs}\" --out r --quiet && " STUDY_RENDER);
    study_expect_sound(page, "Show all 40");
    EXPECT_CONTAINS(page.out, "Show all 44"); /* tenants */
    EXPECT_CONTAINS(page.out, "<summary>The 3 that did the most work");
    shell_destroy(&shell);
}

LONG_TEST(an_audit_ranks_repairs_by_the_named_jobs_whatever_the_demand) {
    Shell shell = shell_create();
    const char *const audit = "rackcast audit \"$ROOT\"/examples/ten-cables/site.json --json";
    cJSON *plain = study_json(shell_run(&shell, "%s", audit));
    cJSON *busy = study_json(shell_run(
        &shell, "%s --set 'demand={\"like\": \"philly\", \"rules\": [{\"job\": {\"kind\": \"synthetic\"}}]}'", audit));
    EXPECT(cJSON_Compare(json_get(plain, "audit"), json_get(busy, "audit"), true));
    cJSON_Delete(plain);
    cJSON_Delete(busy);
    shell_destroy(&shell);
}

TEST(check_expects_as_many_random_faults_as_a_growing_site_meets) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json",
                "{'duration': '400 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 4}, 'faults': {'random': true}, "
                "'expansion': {'more': {'date': '300 d', 'add_racks': 12}}}");
    const Outcome expected = shell_run(&shell, "rackcast check s.json | sed 's/.*about //; s/,//'");
    cJSON *run = study_json(shell_run(&shell, "rackcast run s.json --runs 3 --json"));
    EXPECT_NEAR(strtod(expected.out, NULL), json_number(run, "faults.count"), 0.2);
    cJSON_Delete(run);
    shell_destroy(&shell);
}
