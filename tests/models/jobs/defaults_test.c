/* What a scenario that leaves "operations" out gets, against the field's figures. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define LLAMA_3                                                                                                 \
    "{'duration': '20 d', 'cluster': {'platform': 'hgx-h100', 'racks': 560}, 'faults': {'random': true}, "      \
    "'jobs': {'j': {'model': 'llama3.1-405b', 'gpus': 16384, 'precision': 'bf16', 'tp': 8, 'cp': 2, 'pp': 16, " \
    "'vp': 8, 'batch_per_replica': 16, 'sequence': 8192}}}"
#define CRASH "faults={'random': false, 'events': [{'at': '10 min', 'kind': 'crash', 'target': 'rack0/tray0'}]};"

TEST(llama_3_has_the_goodput_that_was_published_with_no_key_for_operations_or_checkpoints) {
    const double goodput = trial_value(LLAMA_3, "", "jobs.j.goodput");
    EXPECT_THAT(goodput >= 0.9 && goodput < 0.97, "%g", goodput); /* arXiv:2407.21783: over 90% */
}

static double stall_s(const char *overrides) {
    Trial trial = trial_create(LLAMA_3, (WorldOptions){0}, "duration=1 h;" CRASH "%s", overrides);
    const cJSON *lost = json_find(trial_run(&trial), "jobs.j.lost_s");
    const double seconds = json_number(lost, "detect") + json_number(lost, "restart");
    trial_destroy(&trial);
    return seconds;
}

/* Cold restarts in arXiv:2602.00277: about 200 s on 16K GPUs, and a stall of 10 to 16 min on 98K. */
TEST(a_hard_fault_is_noticed_in_a_minute_and_only_a_hang_waits_for_its_timeout) {
    const double large_s = stall_s("cluster.racks=3136; jobs.j.gpus=98304");
    EXPECT(large_s >= 10 * 60 && large_s <= 16 * 60);
    EXPECT_NEAR(stall_s(""), 60 + 200, 0.01);
    EXPECT_NEAR(stall_s("faults.events=[{'at': '10 min', 'kind': 'hang', 'target': 'rack0/tray0'}]"), 600 + 200, 0.01);
}

TEST(too_few_spares_leave_a_job_waiting_because_repairs_have_a_long_tail) {
    Trial trial = trial_create(LLAMA_3, (WorldOptions){0}, "duration=90 d; cluster.racks=516");
    const cJSON *summary = trial_run(&trial);
    const double down = json_number(summary, "faults.trays_down_mean");
    EXPECT_THAT(down > 0.010 && down < 0.017, "%g", down);
    EXPECT(json_number(summary, "jobs.j.lost_s.waiting") > 0.5 * 90 * 86400);
    trial_destroy(&trial);
}

static double mean_repair_h(const char *target, const char *overrides) {
    return trial_value(
               "{'duration': '3000 d', 'cluster': {'platform': 'hgx-h100', 'racks': 1000}}",
               label_format("faults.events=[{'at': '1 s', 'kind': 'down', 'target': '%s'}]; %s", target, overrides)
                   .text,
               "repairs.mean_s") /
           3600;
}

/* The mean of 4,000 draws has a standard error of 4% for trays, and 2.6% for cables. */
TEST(each_class_of_part_is_out_for_the_mean_of_the_infinitehbd_trace) {
    EXPECT_NEAR(mean_repair_h("rack*/tray*", ""), 133, 0.12);
    EXPECT_NEAR(mean_repair_h("rack*/tray*/gpu0/port0", ""), 120, 0.08);
    EXPECT_NEAR(mean_repair_h("rack0/tray0", "operations.repair=6 h"), 6, 1e-9);
    EXPECT_NEAR(mean_repair_h("rack0/tray0", "operations.repair=6 h; operations.work.tray.repair=9 h"), 9, 1e-9);
}

#define RANDOM "duration=10 d; operations.repair=1 h; faults.random.gpu_mtbf=20000 h;"

TEST(random_or_logged_faults_imply_checkpoints_unless_the_job_declines_them) {
    EXPECT_EQUAL(trial_value(MLPERF_512, RANDOM, "jobs.j.tokens"),
                 trial_value(MLPERF_512, RANDOM "jobs.j.checkpoint.interval=auto", "jobs.j.tokens"));
    EXPECT(trial_value(MLPERF_512, RANDOM, "jobs.j.goodput") > 0.95);
    EXPECT(trial_value(MLPERF_512, "faults.replay.outages=[['rack0/tray0', 100, 200]]",
                       "jobs.j.checkpoint_interval_s") > 0);
    EXPECT_EQUAL(trial_value(MLPERF_512, RANDOM "jobs.j.checkpoint=false", "jobs.j.lost_s.checkpoint"), 0);
    EXPECT(trial_value(MLPERF_512, RANDOM "jobs.j.checkpoint=false", "jobs.j.goodput") < 0.6);
    EXPECT_CONTAINS(trial_rejection(MLPERF_512, "jobs.j.checkpoint=30 min").text, "or false");
}

#define WINDOW "duration=4 h; maintenance.m={'at': '1 h', 'for': '10 min'};"

TEST(a_job_saves_before_a_planned_stop_unless_that_takes_longer_than_the_work) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, WINDOW);
    const cJSON *lost = json_find(trial_run(&trial), "jobs.j.lost_s");
    EXPECT_EQUAL(json_number(lost, "rework"), 0);
    EXPECT_NEAR(json_number(lost, "checkpoint"), 405e9 * 14 / 500e9, 0.02); /* its state, over the storage's rate */
    trial_destroy(&trial);
    EXPECT_NEAR(trial_value(MLPERF_512, WINDOW "jobs.j.checkpoint=false", "jobs.j.lost_s.rework"), 3600, 1e-9);
    /* The drain comes 30 s after a checkpoint that took 120 s. */
    EXPECT_NEAR(trial_value(MLPERF_512, WINDOW "jobs.j.checkpoint={'interval': '3450 s', 'stall': '120 s'}",
                            "jobs.j.lost_s.rework"),
                30, 1e-9);
}
