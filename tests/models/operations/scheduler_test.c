#include "tests/support/expect.h"
#include "tests/support/trial.h"

#include <math.h>

#define JOB(keys)                                                                                                 \
    "{'model': 'llama3-8b', 'batch_per_replica': 1, 'sequence': 8192, 'tp': 4, 'checkpoint': {'interval': '1000 " \
    "s', 'stall': '0 s'}, " keys "}"
#define RACKS \
    "{'duration': '10000 s', 'cluster': {'platform': 'gb200-nvl72', 'racks': 1}, 'operations': {'restart': '100 s'}}"

TEST(a_rack_with_15_healthy_trays_gives_nothing_to_a_segment_of_64) {
    for (int down = 2; down <= 3; down++) {
        Trial trial = trial_create(RACKS, (WorldOptions){0},
                                   "cluster.racks=2; jobs.j=" JOB(
                                       "'gpus': 'all', 'segment': 64") ";"
                                                                       "faults.events=[{'at': '0 s', 'kind': 'down', "
                                                                       "'target': 'rack1/tray[1-%d]', 'for': '1 d'}]",
                                   down);
        EXPECT(json_number(trial_run(&trial), "jobs.j.gpus") == (down == 2 ? 128 : 64));
        EXPECT_NEAR(json_number(trial.summary, "cluster.stranded_gpus"), down == 2 ? 0 : 60, 1e-9);
        trial_destroy(&trial);
    }
}

TEST(a_small_job_passes_one_that_waits_unless_the_queue_is_strict) {
    for (int strict = 0; strict < 2; strict++) {
        Trial trial = trial_create(
            RACKS, (WorldOptions){0},
            "operations.queue=%s; jobs.a=" JOB(
                "'gpus': 48, 'length': '3000 s'") ";"
                                                  "jobs.b=" JOB(
                                                      "'gpus': 64, 'arrival': '100 s', "
                                                      "'length': '2000 s'") "; jobs.c=" JOB("'gpus': 16, 'arrival': "
                                                                                            "'200 s', 'length': '500 "
                                                                                            "s'"),
            strict ? "strict" : "backfill");
        const cJSON *jobs = json_get(trial_run(&trial), "jobs");
        EXPECT_NEAR(json_number(jobs, "b.started_s"), 3000, 1e-6);
        EXPECT_NEAR(json_number(jobs, "b.goodput"), 2000 / 4900.0, 1e-6);
        EXPECT_NEAR(json_number(jobs, "c.finished_s"), strict ? 5500 : 700, 1e-6);
        trial_destroy(&trial);
    }
}

TEST(a_higher_priority_pre_empts_only_whom_it_must_and_no_work_is_lost) {
    Trial trial = trial_create(
        RACKS, (WorldOptions){0},
        "jobs.big=" JOB("'gpus': 56, 'length': '4000 s'") "; jobs.small=" JOB(
            "'gpus': 8") ";"
                         "jobs.urgent=" JOB("'gpus': 48, 'arrival': '1500 s', 'length': '2000 s', 'priority': 1"));
    const cJSON *jobs = json_get(trial_run(&trial), "jobs");
    EXPECT_NEAR(json_number(jobs, "urgent.finished_s"), 3500, 1e-6);
    EXPECT_NEAR(json_number(jobs, "big.finished_s"), 4000 + 2000 + 100, 1e-6);
    EXPECT(json_number(jobs, "big.preemptions") == 1 && json_number(jobs, "small.preemptions") == 0);
    EXPECT(json_number(jobs, "big.lost_s.rework") == 0);
    trial_destroy(&trial);
}

TEST(a_job_ends_at_its_token_target_and_spare_racks_stay_free) {
    Trial trial = trial_create(RACKS, (WorldOptions){0},
                               "cluster.racks=3; jobs.j=" JOB("'gpus': 'all', 'spare_racks': 1, 'tokens': '1B'"));
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT(json_number(job, "gpus") == 144);
    EXPECT_NEAR(json_number(job, "finished_s"), 1e9 / (36 * 8192) * json_number(job, "nominal_step_time_s"), 1e-6);
    trial_destroy(&trial);
}

TEST(two_jobs_that_each_lack_a_tray_block_each_other_unless_they_requeue) {
    for (int requeue = 0; requeue < 2; requeue++) {
        Trial trial = trial_create(
            RACKS, (WorldOptions){0},
            "cluster.racks=2; operations.detect=0 s; operations.requeue=%s; jobs.a=" JOB("'gpus': 72") "; jobs.b=" JOB(
                "'gpus': 72") ";"
                              "faults.events=[{'at': '2500 s', 'kind': 'down', 'target': 'rack*/tray0'}]",
            requeue ? "true" : "false");
        const cJSON *jobs = json_get(trial_run(&trial), "jobs");
        EXPECT_NEAR(json_number(jobs, "a.lost_s.waiting") + json_number(jobs, "b.lost_s.waiting"),
                    requeue ? 7500 : 15000, 1e-9);
        trial_destroy(&trial);
    }
}

/* The claimant spans four HGX trays' domains, so a GPU that has lost its port is of no use to it. */
TEST(nobody_is_pre_empted_for_gpus_that_the_claimant_cannot_use) {
    static const char *const holders[] = {
        "{'model': 'llama3-8b', 'sequence': 2048, 'gpus': 8, 'global_batch': 8}",
        "{'kind': 'inference', 'model': 'llama3-8b', 'replicas': 8, 'traffic': {'input_tokens': 100, 'output_tokens': "
        "10, 'rate': '1 /min'}}"};
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        Trial trial = trial_create(
            "{'cluster': {'platform': 'hgx-b200', 'racks': 1}, 'operations': {'repair': '1 d'}}", (WorldOptions){0},
            "jobs.low=%s; jobs.high={'model': 'llama3-8b', 'sequence': 2048, 'gpus': 24, 'global_batch': 24, "
            "'priority': 1}; faults.events=[{'at': '5 min', 'kind': 'down', 'target': 'rack0/tray3/gpu0/port0'}, "
            "{'at': '10 min', 'kind': 'down', 'target': 'rack0/tray1'}]",
            holders[i]);
        const cJSON *jobs = json_get(trial_run(&trial), "jobs");
        EXPECT_EQUAL(json_number(jobs, "low.preemptions"), 0);
        EXPECT_NEAR(json_number(jobs, "high.lost_s.waiting"), 3600 - 600 - 60, 1e-9);
        trial_destroy(&trial);
    }
}

TEST(nobody_is_pre_empted_for_gpus_that_a_drain_is_about_to_take) {
    EXPECT_EQUAL(trial_value(RACKS,
                             "cluster.racks=2; maintenance.m={'at': '1500 s', 'for': '1 d', 'target': 'rack0'};"
                             "jobs.low=" JOB("'gpus': 72") "; jobs.low.checkpoint.stall=10 s; jobs.high=" JOB(
                                 "'gpus': 144, 'priority': 1, 'arrival': '1500 s'"),
                             "jobs.low.preemptions"),
                 0);
}
