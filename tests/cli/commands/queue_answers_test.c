/* What a queue's answer must not hide: jobs that never ran, waits that were cut short, and sites that cannot fail. */
#include "tests/support/study_site.h"

#define HOUR_S 3600.0
#define SITE(racks) "'cluster': {'platform': 'gb200-nvl72', 'racks': " #racks "}, 'demand': {'history': 'h.csv'}"
#define HEADER "id,submit,run,gpus,tenant\n"
#define MODEL "{\"model\": \"llama3-8b\", \"tp\": 1, \"pp\": 1, \"batch_per_replica\": 4, \"sequence\": 4096}"
#define WITH_MODEL "--set 'demand.rules=[{\"if\": {\"least_gpus\": 64}, \"job\": " MODEL "}]'"

static Shell site_shell(const char *scenario, const char *history) {
    Shell shell = shell_create();
    shell_write(&shell, "s.json", scenario);
    shell_write(&shell, "h.csv", history);
    return shell;
}

static double value_of(Shell *shell, const char *command, const char *path) {
    cJSON *summary = study_json(shell_run(shell, "rackcast %s --json", command));
    const double value = json_number(summary, path);
    cJSON_Delete(summary);
    return value;
}

/* The job of 256 GPUs needs four racks of 72. */
static Shell large_job_shell(void) {
    return site_shell("{" SITE(2) ", 'checks': ['queue.wait_s.p90 <= 1 h']}",
                      HEADER "a,0,1 h,8,x\nb,2 h,1 h,256,y\nc,4 h,1 h,8,x\n");
}

TEST(a_limit_on_waits_fails_while_a_job_that_it_covers_is_too_large) {
    Shell shell = large_job_shell();
    const Outcome run = shell_run(&shell, "rackcast run s.json");
    EXPECT(run.status == 3);
    EXPECT_CONTAINS(run.err, "1 job too large");
    EXPECT(shell_run(&shell, "rackcast run s.json --set 'checks=[\"tenants.x.wait_s.max <= 1 h\"]'").status == 0);
    EXPECT(shell_run(&shell, "rackcast run s.json --set 'checks=[\"tenants.y.waited <= 1\"]'").status == 3);
    const Outcome sweep = shell_run(&shell, "rackcast sweep s.json --least cluster.racks=1..8");
    EXPECT_CONTAINS(sweep.out, "that passes is 4");
    EXPECT_CONTAINS(sweep.out, "Jobs too large");
    shell_write(&shell, "b.json", "{'extends': 's.json', 'cluster': {'racks': 4}}");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast compare s.json b.json").out, "Number of jobs too large");
    const Outcome plan = shell_run(&shell, "rackcast plan s.json --json");
    EXPECT(plan.status == 3);
    EXPECT_CONTAINS(plan.out, "too small for 1 job");
    EXPECT_NEAR(value_of(&shell, "plan s.json --set checks=null", "phases.start.queue.load"), 272.0 / (144 * 5), 1e-9);
    shell_destroy(&shell);
}

TEST(a_rule_with_a_model_is_no_error_when_all_its_jobs_are_too_large) {
    Shell shell = large_job_shell();
    EXPECT_EQUAL(value_of(&shell, "run s.json --set checks=null " WITH_MODEL, "queue.too_large"), 1);
    EXPECT(shell_run(&shell, "rackcast run s.json --set 'demand.rules=[{\"job\": {\"model\": \"lama\"}}]'").status ==
           2);
    shell_destroy(&shell);
}

/* Twenty jobs take the only rack in turn for an hour each, or all of a quota. */
TEST(a_history_is_played_until_its_queue_is_empty) {
    Shell shell = site_shell("{" SITE(1) "}", HEADER);
    shell_run(&shell, "seq -f '%%g,0,3600,72,x' 20 >>h.csv");
    EXPECT_EQUAL(value_of(&shell, "run s.json", "queue.wait_s.max"), 19 * HOUR_S);
    EXPECT_EQUAL(value_of(&shell, "plan s.json", "phases.start.queue.wait_s.mean"), 9.5 * HOUR_S);
    EXPECT(value_of(&shell, "run s.json --runs 2 --out r", "cluster.goodput") >= 1 / 1.1 - 1e-9);
    EXPECT_EQUAL(value_of(&shell, "run r/scenario.json", "queue.finished"), 20);
    EXPECT_EQUAL(value_of(&shell, "run s.json --set cluster.racks=8 --set tenants.x.quota=72", "queue.wait_s.max"),
                 19 * HOUR_S);
    EXPECT(!strstr(shell_run(&shell, "rackcast run s.json").out, "lower bounds"));
    EXPECT_CONTAINS(shell_run(&shell, "rackcast run s.json --set duration=2h").out, "lower bounds");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast plan s.json --set duration=2h --json").out, "lower bounds");
    EXPECT_EQUAL(value_of(&shell, "run s.json --set duration=2h", "queue.finished"), 2);
    shell_destroy(&shell);
}

TEST(a_queue_that_can_never_empty_does_not_lengthen_the_run) {
    Shell shell =
        site_shell("{" SITE(1) ", 'jobs': {'j': {'kind': 'synthetic', 'gpus': 8}}}", HEADER "a,60,1 h,72,x\n");
    EXPECT_EQUAL(value_of(&shell, "run s.json", "duration_s"), 2 * HOUR_S);
    EXPECT_CONTAINS(shell_run(&shell, "rackcast run s.json").out, "lower bounds");
    shell_destroy(&shell);
}

/* Job b waits 2 h in the first phase. Only x has a job in the second. */
TEST(a_check_on_the_queue_must_hold_in_every_phase_of_a_plan) {
    Shell shell = site_shell("{" SITE(1) ", 'expansion': {'more': {'date': '1 d', 'add_racks': 1}}}",
                             HEADER "a,0,2 h,72,x\nb,0,1 h,72,y\nc,2 d,1 h,72,x\n");
    const Outcome failed = shell_run(&shell, "rackcast plan s.json --set 'checks=[\"queue.wait_s.max <= 1 h\"]'");
    EXPECT(failed.status == 3);
    EXPECT_CONTAINS(failed.err, "in phase start it is 7200");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast plan s.json --set 'checks=[\"tenants.y.wait_s.max <= 2 h\", "
                                      "\"queue.use <= queue.load\", \"queue.timed_out == 0\"]'")
                        .out,
                    "2 passed, 1 not run");
    EXPECT(shell_run(&shell, "rackcast plan s.json --set 'checks=[\"queue.wait_s.p99 <= 1 h\"]'").status == 2);
    shell_destroy(&shell);
}

/* Of the jobs that need both racks, one runs when a rack retires, one waits, and one comes later. */
TEST(jobs_that_outgrow_a_shrinking_site_are_named_and_block_nobody) {
    static const char *const commands[] = {"run s.json", "run s.json " WITH_MODEL};
    Shell shell =
        site_shell("{" SITE(2) ", 'duration': '4 d', 'operations': {'queue': 'strict'}, 'expansion': {'less': "
                               "{'date': '1 d', 'retire_racks': 1}}}",
                   HEADER "a,0,2 d,144,x\nb,1 h,1 h,144,x\nc,2 h,1 h,8,y\nd,2 d,1 h,144,x\ne,3 d,1 h,8,z\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        cJSON *summary = study_json(shell_run(&shell, "rackcast %s --json", commands[i]));
        EXPECT_EQUAL(json_number(summary, "tenants.x.too_large"), 3);
        EXPECT_EQUAL(json_number(summary, "queue.finished"), 2);
        EXPECT_NEAR(json_number(summary, "tenants.y.wait_s.max"), 22 * HOUR_S, 0.01);
        EXPECT_EQUAL(json_number(summary, "tenants.z.wait_s.max"), 0);
        EXPECT_CONTAINS(json_text(summary, "queue.too_large_jobs"), "b (144 GPUs)");
        cJSON_Delete(summary);
    }
    shell_destroy(&shell);
}

TEST(use_and_load_are_shares_of_the_pools_that_the_queue_has) {
    Shell shell = site_shell(
        "{'cluster': {'pools': {'o': {'platform': 'gb200-nvl72', 'racks': 1}, 'n': {'platform': 'gb200-nvl72', "
        "'racks': "
        "2}}}, 'demand': {'history': 'h.csv', 'pool': 'o'}, 'jobs': {'j': {'kind': 'synthetic', 'pool': 'n', 'gpus': "
        "8}}, 'expansion': {'later': {'date': '1 d', 'pool': 'o', 'add_racks': 1}}}",
        HEADER "a,0,1 h,36,x\n");
    EXPECT_NEAR(value_of(&shell, "run s.json", "queue.use"), 0.5, 1e-9);
    EXPECT_NEAR(value_of(&shell, "run s.json --set expansion=null", "queue.load"), 0.5, 1e-9);
    EXPECT_NEAR(value_of(&shell, "run s.json", "expansion.start.queue.use"), 0.5 / 24, 1e-9);
    shell_destroy(&shell);
}

TEST(no_level_can_be_sold_where_nothing_can_fail) {
    Shell shell = site_shell("{'duration': '180 d', 'cluster': {'platform': 'gb200-nvl72', 'racks': 4}, 'planning': "
                             "{'window': '180 d'}, 'sla': {'r': {'trays': 16}}}",
                             "");
    EXPECT(isnan(value_of(&shell, "run s.json --runs 2", "sla.r.sellable")));
    EXPECT(isnan(value_of(&shell, "plan s.json", "phases.start.sla.r.sellable")));
    EXPECT_CONTAINS(shell_run(&shell, "rackcast run s.json").out, "faults.random=true");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast plan s.json").out, "faults.random=true");
    EXPECT(value_of(&shell, "run s.json --set faults.random=true", "sla.r.sellable") > 0.5);
    shell_destroy(&shell);
}

TEST(a_tenant_with_no_job_gets_a_warning) {
    Shell shell = site_shell("{" SITE(1) "}", HEADER "a,0,1 h,8,lab\n");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast run s.json --set tenants.Lab.quota=8").err, "did you mean \"lab\"");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast plan s.json --set tenants.Lab.quota=8").err, "no job belongs");
    EXPECT(!*shell_run(&shell, "rackcast run s.json --set tenants.lab.quota=8").err);
    shell_destroy(&shell);
}

TEST(drawn_jobs_go_on_for_30_days_into_the_last_phase) {
    Shell shell =
        site_shell("{'cluster': {'platform': 'gb200-nvl72', 'racks': 1}, 'demand': {'like': 'philly', 'load': "
                   "'10%'}, 'expansion': {'more': {'date': '40 d', 'add_racks': 1}}}",
                   "");
    EXPECT_EQUAL(value_of(&shell, "run s.json", "duration_s"), 70 * 24 * HOUR_S);
    shell_destroy(&shell);
}

/* Its logged 2 h include its checkpoints. A GPU at half speed does make it late. */
TEST(a_modelled_job_is_not_timed_out_by_its_own_checkpoints) {
    Shell shell = site_shell("{'cluster': {'platform': 'gb200-nvl72', 'racks': 1}, 'demand': {'history': 'h.csv', "
                             "'rules': [{'job': {'model': 'llama3-8b', "
                             "'tp': 1, 'pp': 1, 'batch_per_replica': 4, 'sequence': 4096, 'checkpoint': {'interval': "
                             "'10 min', 'stall': '30 s'}}}]}}",
                             "submit,run,gpus,time_limit\n0,2 h,72,2 h\n");
    EXPECT_EQUAL(value_of(&shell, "run s.json", "queue.finished"), 1);
    EXPECT_EQUAL(value_of(&shell,
                          "run s.json --set 'faults.events=[{\"at\": \"1 h\", \"kind\": \"gpu_slow\", \"target\": "
                          "\"rack0/tray0/gpu0\", \"speed\": 0.5}]'",
                          "queue.timed_out"),
                 1);
    shell_destroy(&shell);
}

TEST(the_logged_waits_are_shown_in_full) {
    Shell shell = site_shell("{" SITE(1) "}", "submit,run,gpus,wait\n0,60,1,3 h\n0,60,1,4 h\n0,60,1,8 h\n");
    EXPECT_CONTAINS(shell_run(&shell, "rackcast run s.json | tr -s ' '").out, "as logged 5 h 4 h 8 h 8 h");
    shell_destroy(&shell);
}

TEST(a_growing_site_shows_its_queue_on_the_first_screen_and_blames_no_date_on_delivery) {
    Shell shell = site_shell("{'duration': '150 d', 'faults': {'random': true}, 'expansion': {'a': {'date': '50 d', "
                             "'add_racks': 1}, 'b': {'date': '100 d', 'add_racks': 1}}, " SITE(1) "}",
                             HEADER "a,0,1 h,72,6\nb,0,1 h,8,7\nc,0,1 h,1,8\n");
    const Outcome answer = shell_run(&shell, "rackcast run s.json | tr -s ' \\n' ' '");
    EXPECT_CONTAINS(answer.out, "The 2 added racks are ready");
    EXPECT_CONTAINS(answer.out, "The queue: 3 jobs");
    EXPECT_CONTAINS(answer.out, "P90 wait Mean power start 1 72 0 s 60 min");
    EXPECT(!strstr(answer.out, "deliver"));
    EXPECT_CONTAINS(shell_run(&shell, "rackcast run s.json --all").out, "tenant 6");
    shell_destroy(&shell);
}
