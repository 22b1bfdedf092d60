/* Storage that is slow, against timelines worked out by hand. */
#include "tests/support/expect.h"
#include "tests/support/service.h"

#define SMALL_JOB                                                                                                   \
    "{'model': 'llama3-8b', 'gpus': 16, 'tp': 2, 'global_batch': 64, 'sequence': 4096, 'checkpoint': {'interval': " \
    "'3000 s'}}"
#define SITE                                                                                                     \
    "{'duration': '10000 s', 'cluster': {'platform': 'gb200-nvl72', 'racks': 1}, 'jobs': {'j': " SMALL_JOB "}, " \
    "'operations': {'detect': '60 s', 'restart': '300 s', 'repair': '2000 s'}}"
#define SLOW(at, share, lasts) \
    "{'at': '" at " s', 'kind': 'storage_slow', 'target': 'storage', 'bandwidth': '" share "', 'for': '" lasts " s'}"
#define DOWN(at) "{'at': '" at " s', 'kind': 'down', 'target': 'rack0/tray1'}"

/* Llama 3 8B, at 14 bytes for each parameter. */
#define CHECKPOINT_BYTES (14 * 8.03e9)
#define WRITE_S 100.0
#define TOLERANCE 1e-3

/* On storage that takes WRITE_S for a checkpoint while it is healthy. */
static Trial run_with(const char *overrides, const char *events) {
    Trial trial = trial_create(SITE, (WorldOptions){0}, "fabric.storage.bandwidth=%.0f B/s; faults.events=[%s]; %s",
                               CHECKPOINT_BYTES / WRITE_S, events, overrides);
    trial_run(&trial);
    return trial;
}

static double value_with(const char *overrides, const char *events, const char *path) {
    Trial trial = run_with(overrides, events);
    const double value = json_number(trial.summary, path);
    trial_destroy(&trial);
    return value;
}

TEST(a_checkpoint_follows_the_storage_also_while_it_is_being_written) {
    static const struct {
        const char *overrides, *events;
        double stalled_s;
    } cases[] = {
        /* They begin at 3000, 6100 and 9200. */
        {"", "", 300},
        {"", SLOW("1000", "25%", "3000"), 400 + 100 + 100},
        /* Half is written by 3050, and the rest takes 200 s. */
        {"", SLOW("3050", "25%", "1000"), 250 + 100 + 100},
        /* A quarter is written by 3100, and the rest takes 75 s. */
        {"", SLOW("1000", "25%", "2100"), 175 + 100 + 100},
        /* Of two faults the worse counts: 10% is written by 3100, and the rest at half speed. */
        {"", SLOW("0", "50%", "4000") "," SLOW("0", "10%", "3100"), 280 + 100 + 100},
        {"", SLOW("3200", "1%", "2000"), 300},
        {"jobs.j.checkpoint.stall=100 s", SLOW("3050", "25%", "1000"), 250 + 100 + 100},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Trial trial = run_with(cases[i].overrides, cases[i].events);
        EXPECT_NEAR(service_value(&trial, "lost_s.checkpoint"), cases[i].stalled_s, TOLERANCE);
        if (cases[i].stalled_s > 300)
            EXPECT_NEAR(json_number(trial.summary, "causes.scripted.lost_gpu_s"), 16 * (cases[i].stalled_s - 300),
                        TOLERANCE);
        trial_destroy(&trial);
    }
}

TEST(storage_that_is_still_faster_than_the_trays_links_costs_nothing) {
    /* Four trays write at 25 GB/s each. */
    const char *wide = "fabric.storage.bandwidth=1 TB/s";
    EXPECT_NEAR(value_with(wide, SLOW("0", "20%", "10000"), "jobs.j.lost_s.checkpoint"), 3 * CHECKPOINT_BYTES / 100e9,
                TOLERANCE);
    EXPECT_NEAR(value_with(wide, SLOW("0", "5%", "10000"), "jobs.j.lost_s.checkpoint"), 3 * CHECKPOINT_BYTES / 50e9,
                TOLERANCE);
}

TEST(two_jobs_that_write_at_once_share_what_is_left) {
    EXPECT_NEAR(value_with("duration=5000 s; jobs.k=" SMALL_JOB, SLOW("0", "25%", "5000"), "jobs.k.lost_s.checkpoint"),
                2 * 400, TOLERANCE);
}

TEST(an_upload_in_the_background_is_safe_later_and_the_next_waits_for_it) {
    const char *async = "jobs.j.checkpoint.async=true; jobs.j.checkpoint.stall=0 s";
    /* It begins at 3000. With the second half at a tenth of the speed, it lands at 3550. */
    EXPECT_NEAR(value_with(async, SLOW("3050", "10%", "600") "," DOWN("3560"), "jobs.j.lost_s.rework"), 560, TOLERANCE);
    Trial trial = run_with(async, SLOW("3050", "10%", "600") "," DOWN("3540"));
    EXPECT_NEAR(service_value(&trial, "lost_s.rework"), 3540, TOLERANCE);
    EXPECT_CONTAINS(json_text(trial.summary, "jobs.j.bottleneck_detail"), "Slow storage caused most of it");
    trial_destroy(&trial);
    /* 40% is written by 7000, and it lands at 7060. The next begins then, and is safe at 7160. */
    EXPECT_NEAR(value_with(async, SLOW("3000", "1%", "4000") "," DOWN("7200"), "jobs.j.lost_s.rework"), 140, 0.01);
}

TEST(slow_storage_stretches_the_read_within_a_restart_and_no_more) {
    /* The job is found dead at 4060. On healthy storage it reads from 4260 to 4360. */
    static const struct {
        const char *overrides, *events;
        double restart_s;
    } cases[] = {
        {"", DOWN("4000") "," SLOW("3500", "20%", "2000"), 200 + 500},
        {"", DOWN("4000") "," SLOW("3500", "20%", "700"), 300},
        {"", DOWN("4000") "," SLOW("4310", "20%", "1000"), 250 + 250},
        {"", DOWN("4000") "," SLOW("3500", "20%", "860"), 300 + 80},
        {"jobs.j.checkpoint.to=memory; jobs.j.checkpoint.persist=1 d", DOWN("4000") "," SLOW("3500", "20%", "2000"),
         300},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Trial trial = run_with(cases[i].overrides, cases[i].events);
        const double failure_s = service_value(&trial, "lost_s.rework") + 60 + cases[i].restart_s;
        EXPECT_NEAR(service_value(&trial, "lost_s.restart"), cases[i].restart_s, TOLERANCE);
        EXPECT_NEAR(json_number(trial.summary, "causes.scripted.lost_gpu_s"), 16 * failure_s, TOLERANCE);
        trial_destroy(&trial);
    }
}

TEST(the_automatic_interval_grows_with_the_root_of_the_stall) {
    /* By Young's rule four times the stall doubles the interval, and so doubles the time that checkpoints take. */
    const char *long_run = "duration=300 d; jobs.j.checkpoint.interval=auto";
    EXPECT_NEAR(value_with(long_run, SLOW("0", "25%", "3e7"), "jobs.j.lost_s.checkpoint"),
                2 * value_with(long_run, "", "jobs.j.lost_s.checkpoint"), 0.02);
}

TEST(the_bottleneck_names_slow_storage_only_if_it_cost_time) {
    Trial slow = run_with("", SLOW("0", "10%", "10000")), idle = run_with("", SLOW("0", "10%", "2000"));
    EXPECT_CONTAINS(json_text(slow.summary, "jobs.j.bottleneck"), "checkpoint");
    EXPECT_CONTAINS(json_text(slow.summary, "jobs.j.bottleneck_detail"), "Slow storage caused most of it");
    EXPECT(!strstr(json_text(idle.summary, "jobs.j.bottleneck_detail"), "torage"));
    trial_destroy(&slow);
    trial_destroy(&idle);
}

TEST(a_replica_reads_its_weights_at_the_pace_of_the_storage) {
    /* It is lost at 120, reads 18.16 GB on each of 4 GPUs from 130, at 1 GB/s each, and warms up for 180 s. */
    static const struct {
        const char *event;
        double read_s;
    } cases[] = {
        {SLOW("0", "50%", "600"), 18.16}, /* the storage is still as fast as the engine */
        {SLOW("0", "5%", "600"), 181.6},      {SLOW("140", "5%", "400"), 10 + 81.6},
        {SLOW("0", "5%", "230"), 100 + 8.16}, {SLOW("150", "5%", "400"), 18.16},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Trial trial = service_run(
            label_format("fabric.storage.bandwidth=8 GB/s; faults.events=[" DOWN("120") ", %s]", cases[i].event).text);
        const double reload_s = 10 + cases[i].read_s + 180;
        EXPECT_NEAR(service_value(&trial, "lost_s.restart"), reload_s / 4, TOLERANCE);
        EXPECT_NEAR(json_number(trial.summary, "causes.scripted.lost_gpu_s"), 4 * reload_s, TOLERANCE);
        EXPECT_EQUAL(strstr(json_text(trial.summary, "jobs.j.bottleneck_detail"), "Slow storage") != NULL,
                     cases[i].read_s > 20);
        trial_destroy(&trial);
    }
}

TEST(the_storage_gate_fails_while_the_storage_is_slow_and_blames_no_port) {
    Trial trial = trial_create("{'duration': '10 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'fabric': "
                               "{'storage': {'network': 'converged'}}, 'bringup': {'resources': 'unlimited', "
                               "'plan': 'none', 'defects': {'scale': 0}, 'stages': {'g': {'scope': 'rack', 'duration': "
                               "'1 h', 'test': 'storage'}}}}",
                               (WorldOptions){0}, "faults.events=[%s]", SLOW("0", "50%", "5400"));
    const cJSON *bringup = json_get(trial_run(&trial), "bringup");
    /* The test, two hours of looking for the cause, and the test again. */
    EXPECT_EQUAL(json_number(bringup, "failed_tests"), 1);
    EXPECT_EQUAL(json_number(bringup, "false_alarms"), 0);
    EXPECT_NEAR(json_number(bringup, "ready_s"), (1 + 2 + 1) * 3600, 1e-9);
    trial_destroy(&trial);
}
