/* Phases that retire racks, against smaller sites and sums by hand. */
#include "tests/support/diary.h"
#include "tests/support/expect.h"

#define HOUR 3600.0
#define DAY 86400.0

#define SITE                                                                                                           \
    "{'duration': '4 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 6}, 'jobs': {'j': {'model': 'llama3-8b', "    \
    "'gpus': 'all', 'batch_per_replica': 4, 'sequence': 4096, 'checkpoint': {'interval': '7 h', 'stall': '2 min'}}}, " \
    "'expansion': {'b': {'date': '1 d', 'retire_racks': 2}}}"
#define TWO_POOLS                                                                                                    \
    "{'duration': '40 d', 'halls': {'a': {'positions': 4}, 'b': {'positions': 2}}, 'cluster': {'pools': {'old': "    \
    "{'platform': 'gb200-nvl72', 'racks': 6}, 'new': {'platform': 'gb300-nvl72', 'racks': 0}}}, 'expansion': {'b': " \
    "{'date': '1 d', 'pool': 'new', 'add_racks': 3, 'retire_pool': 'old', 'retire_racks': 3}}}"

static double installed_gpu_s(const Diary *run) {
    double sum = 0;
    for (const cJSON *account = json_find(run->summary, "cluster.gpu_s")->child; account; account = account->next) {
        EXPECT_THAT(account->valuedouble > -1e-3, "%s is %g", account->string, account->valuedouble);
        sum += account->valuedouble;
    }
    return sum;
}

TEST(a_job_saves_its_work_and_goes_on_as_in_the_smaller_site) {
    Diary *run = diary_run(SITE, ""), *small = diary_run(SITE, "expansion=null; cluster.racks=4");
    const double gone_s = DAY + 120, gpu_s = 6 * 72 * gone_s + 4 * 72 * (4 * DAY - gone_s);
    EXPECT_EQUAL(diary_time_s(run, "retired", "rack0", 0), gone_s);
    EXPECT_EQUAL(diary_time_s(run, "retired", "rack1", 0), gone_s);
    EXPECT_EQUAL(diary_count(run, "retired", "rack", 0, 4 * DAY), 2);
    EXPECT_EQUAL(diary_value(run, "jobs.j.planned_stops"), 1);
    EXPECT_EQUAL(diary_value(run, "jobs.j.interruptions") + diary_value(run, "jobs.j.lost_s.rework"), 0);
    EXPECT_EQUAL(diary_value(run, "jobs.j.lost_s.shrunk") + diary_value(run, "jobs.j.shortfall"), 0);
    EXPECT_NEAR(installed_gpu_s(run), gpu_s, 1e-9);
    EXPECT_NEAR(diary_value(run, "cluster.goodput"), diary_value(run, "cluster.gpu_s.useful") / gpu_s, 1e-9);
    static const char *const alike[] = {"jobs.j.gpus",   "jobs.j.full_gpus",  "jobs.j.nominal_step_time_s",
                                        "fabric.leaves", "fabric.host_links", "fabric.optics.power_w"};
    for (size_t i = 0; i < COUNT_OF(alike); i++)
        EXPECT_NEAR(diary_value(run, alike[i]), diary_value(small, alike[i]), 1e-9);
    EXPECT_NEAR(diary_value(run, "expansion.b.mean_w"), diary_value(small, "power.mean_w"), 0.02);
    diary_destroy(run);
    diary_destroy(small);
}

TEST(a_job_of_a_fixed_size_moves_or_gives_way) {
    static const char *const recoveries[] = {"wait", "shrink", "drop"};
    for (size_t i = 0; i < COUNT_OF(recoveries); i++) {
        Diary *run = diary_run(SITE, label_format("jobs.j.gpus=216; jobs.j.recovery=%s", recoveries[i]).text);
        EXPECT_EQUAL(diary_value(run, "jobs.j.gpus"), 216);
        EXPECT_EQUAL(diary_value(run, "jobs.j.lost_s.waiting") + diary_value(run, "jobs.j.lost_s.shrunk"), 0);
        EXPECT_EQUAL(diary_value(run, "jobs.j.planned_stops"), 1);
        diary_destroy(run);
    }
    Diary *run = diary_run(SITE, "jobs.j.gpus=432; jobs.j.recovery=wait; jobs.next={'kind': 'synthetic', 'gpus': 72, "
                                 "'arrival': '1 h'}");
    EXPECT_NEAR(diary_value(run, "jobs.j.lost_s.waiting"), 3 * DAY - 120, 1e-9);
    EXPECT_EQUAL(diary_value(run, "jobs.next.started_s"), DAY + 120);
    diary_destroy(run);
}

TEST(synthetic_load_and_replicas_move_to_the_racks_that_stay) {
    Diary *run =
        diary_run(SITE, "jobs={'j': null, 'burn': {'kind': 'synthetic', 'gpus': 72}, 's': {'kind': 'inference', "
                        "'model': 'llama3-70b', 'tp': 4, 'replicas': 4, 'traffic': {'rate': '0.01 /s', 'input_tokens': "
                        "100, 'output_tokens': 10}}}");
    EXPECT(diary_value(run, "jobs.burn.goodput") > 0.999);
    EXPECT_EQUAL(diary_count(run, "dropped", "s", DAY, DAY + 1), 4);
    EXPECT_EQUAL(diary_count(run, "reloaded", "s", DAY, DAY + HOUR), 4);
    diary_destroy(run);
}

TEST(retired_racks_suffer_no_faults) {
    Diary *run = diary_run(SITE, "faults.random={'gpu_mtbf': '300 h', 'optic_mtbf': '1000 h'}; "
                                 "stragglers={'episodes': {'every': '1 d', 'speed': '90%', 'for': '1 min'}}");
    const double gone_s = diary_time_s(run, "retired", "rack0", 0);
    EXPECT(diary_count(run, "fault", "rack0", 0, gone_s) > 5);
    EXPECT_EQUAL(diary_count(run, "fault", "rack0", gone_s, 4 * DAY), 0);
    EXPECT(diary_count(run, "fault", "rack5", gone_s, 4 * DAY) > 5);
    diary_destroy(run);
}

TEST(a_rack_that_retires_under_maintenance_counts_as_drained_only_until_then) {
    Diary *run = diary_run(SITE, "jobs=null; maintenance.m={'at': '20 h', 'for': '10 h', 'target': 'rack0'}");
    EXPECT_NEAR(diary_value(run, "cluster.gpu_s.drained"), 72 * 4 * HOUR, 1e-9);
    EXPECT_NEAR(installed_gpu_s(run), 72 * (6 + 3 * 4) * DAY, 1e-9);
    diary_destroy(run);
}

TEST(one_generation_takes_the_positions_of_another) {
    Diary *run = diary_run(TWO_POOLS, "");
    const Cluster *cluster = run->trial.world->cluster;
    EXPECT_EQUAL(diary_value(run, "expansion.b.racks"), 6);
    EXPECT(diary_value(run, "expansion.b.ready_s") < 40 * DAY);
    for (uint32_t rack = 0; rack < 3; rack++)
        EXPECT_EQUAL(cluster_hall_of(cluster, (Part){.pool = 1, .kind = PART_RACK, .index = rack}), 0);
    EXPECT_CONTAINS(trial_rejection(TWO_POOLS, "expansion.b.retire_racks=2").text, "positions");
    diary_destroy(run);
}

TEST(new_racks_take_the_ports_of_those_that_retire) {
    const char *swap = "duration=30 d; fabric.built_for_racks=6; expansion.b.add_racks=2";
    Diary *run = diary_run(SITE, swap);
    EXPECT_EQUAL(diary_value(run, "jobs.j.gpus"), 6 * 72);
    EXPECT_EQUAL(diary_value(run, "expansion.b.recabled_links"), 0);
    EXPECT_NEAR(diary_value(run, "jobs.j.nominal_step_time_s"),
                trial_value(SITE, "expansion=null", "jobs.j.nominal_step_time_s"), 1e-9);
    diary_destroy(run);
}

/* Hall b's two were there first; those that join hall a later are numbered before them. */
TEST(the_oldest_go_first_whatever_their_hall) {
    Diary *run =
        diary_run(SITE, "duration=30 d; jobs=null; halls={'a': {}, 'b': {}}; cluster.racks={'b': 2}; "
                        "expansion={'b': {'date': '25 d', 'retire_racks': 3}, 'a': {'date': '1 h', 'hall': 'a', "
                        "'add_racks': 2}}");
    static const uint32_t retired[] = {1, 0, 1, 1};
    for (uint32_t rack = 0; rack < COUNT_OF(retired); rack++)
        EXPECT_EQUAL(diary_count(run, "retired", label_format("rack%u", rack).text, 0, 30 * DAY), retired[rack]);
    diary_destroy(run);
}

TEST(a_rack_in_bring_up_retires_once_it_is_admitted) {
    Diary *run = diary_run(SITE, "duration=60 d; bringup={'defects': false}");
    const double admitted_s = diary_time_s(run, "admitted", "rack0", 0);
    EXPECT(admitted_s > DAY);
    EXPECT_NEAR(diary_time_s(run, "retired", "rack0", 0), admitted_s, 1e-3);
    EXPECT_EQUAL(diary_value(run, "jobs.j.gpus"), 4 * 72);
    diary_destroy(run);
}

/* Air-cooled racks are still warm when they go, and checkpoint at full draw after the date. */
TEST(a_hall_keeps_its_supply_until_its_last_racks_are_off) {
    Diary *run =
        diary_run(SITE, "halls={'a': {}, 'b': {}}; cluster={'platform': 'hgx-h100', 'racks': {'a': 5, 'b': 1}}; "
                        "expansion.b.retire_racks=5; jobs.j.checkpoint.stall=20 min");
    EXPECT_EQUAL(diary_time_s(run, "retired", "rack4", 0), DAY + 1200);
    EXPECT_EQUAL(diary_value(run, "jobs.j.interruptions") + diary_value(run, "jobs.j.lost_s.thermal"), 0);
    EXPECT_NEAR(diary_value(run, "expansion.b.mean_w"),
                trial_value(SITE, "expansion=null; cluster={'platform': 'hgx-h100', 'racks': 1}", "power.mean_w"),
                0.05);
    diary_destroy(run);
}

TEST(impossible_retirements_are_refused) {
    EXPECT_CONTAINS(trial_rejection(SITE, "expansion.b.retire_racks=7").text,
                    "expansion.b.retire_racks: the site has 6 racks before this phase, so 7 cannot retire");
    EXPECT_CONTAINS(trial_rejection(SITE, "expansion.b.retire_racks=6").text, "leaves the site with no racks");
    EXPECT_CONTAINS(trial_rejection(TWO_POOLS, "expansion.b.retire_hall=b").text,
                    "pool \"old\" has 2 racks in hall \"b\" before this phase");
    EXPECT_CONTAINS(trial_rejection(TWO_POOLS, "expansion.b.retire_pool=olde").text, "there is no pool \"olde\"");
    EXPECT_CONTAINS(trial_rejection(TWO_POOLS, "expansion.b.retire_racks=null").text, "the phase retires no racks");
    EXPECT_CONTAINS(trial_rejection(TWO_POOLS, "expansion={'c': {'date': '2 d', 'retire_racks': 1}}").text,
                    "the site has several pools");
}
