#include "tests/support/expect.h"
#include "tests/support/trial.h"

/* The GPU of a rank at the end of the run. */
static uint32_t gpu_of(const char *overrides, uint32_t rank) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "%s", overrides);
    trial_run(&trial);
    const uint32_t gpu = trial.world->operations->jobs.all.items[0]->placement.ranks.items[rank].index;
    trial_destroy(&trial);
    return gpu;
}

#define DOWN(at, target) "faults.events=[{'at': '" at "', 'kind': 'down', 'target': '" target "'}]"

TEST(a_job_takes_the_lowest_numbered_gpus_that_are_up) {
    EXPECT_EQUAL(gpu_of("", 64), 72);
    EXPECT_EQUAL(gpu_of("jobs.j.segment=null; jobs.j.gpus=576; jobs.j.global_batch=1008", 64), 64);
    EXPECT_EQUAL(gpu_of(DOWN("0 s", "rack0/tray0"), 0), 4);
    EXPECT_EQUAL(gpu_of("cluster.racks=9;" DOWN("0 s", "rack0/tray[0-2]"), 0), 72); /* 15 trays cannot hold a segment */
}

TEST(a_restart_fills_only_the_gaps) {
    EXPECT_EQUAL(gpu_of(DOWN("1 min", "rack1/tray2"), 64 + 8), 72 + 64);
    EXPECT_EQUAL(gpu_of(DOWN("1 min", "rack1/tray2"), 64 + 12), 72 + 12);
    EXPECT_EQUAL(gpu_of(DOWN("1 min", "rack1/tray2/gpu1"), 64 + 9), 72 + 64);
    EXPECT_EQUAL(gpu_of("jobs.j.segment=null; jobs.j.overlap=false;" DOWN("1 min", "rack1/tray2"), 64 + 8), 72 + 64);
}

TEST(a_segment_that_its_rack_cannot_complete_moves_whole_to_a_spare_rack) {
    const char *overrides = "cluster.racks=9;" DOWN("1 min", "rack1/tray[5-7]");
    EXPECT_EQUAL(gpu_of(overrides, 64), 8 * 72);
    EXPECT_EQUAL(gpu_of(overrides, 127), 8 * 72 + 63);
    EXPECT_EQUAL(gpu_of(overrides, 128), 2 * 72);
}

TEST(a_job_on_all_gpus_takes_every_whole_replica_at_each_start) {
    const char *all =
        "cluster.racks=9; jobs.j.gpus=all; jobs.j.segment=null; jobs.j.global_batch=null; jobs.j.batch_per_replica=16;";
    EXPECT_EQUAL(trial_value(MLPERF_512, all, "jobs.j.gpus"), 640);
    EXPECT_EQUAL(
        trial_value(MLPERF_512, label_format("%s%s", all, DOWN("1 min", "rack0/tray[0-1]")).text, "jobs.j.gpus"), 640);
    EXPECT_EQUAL(
        trial_value(MLPERF_512, label_format("%s%s", all, DOWN("1 min", "rack0/tray[0-2]")).text, "jobs.j.gpus"), 576);
}

TEST(a_later_job_gets_what_the_earlier_ones_leave) {
    const char *second = "jobs.k={'model': 'llama3-8b', 'gpus': 'all', 'batch_per_replica': 1, 'sequence': 4096}";
    EXPECT_EQUAL(trial_value(MLPERF_512, second, "jobs.k.gpus"), 64);
    EXPECT_CONTAINS(trial_rejection(MLPERF_512, label_format("%s; jobs.k.gpus=68", second).text).text,
                    "can never be placed");
}

TEST(a_job_on_all_gpus_shrinks_only_as_far_as_memory_allows_and_grows_back) {
    const char *all = "duration=10 h; jobs.j.gpus=all; jobs.j.checkpoint={'interval': '1 h', 'stall': '0 s'}; "
                      "operations={'repair': '3 h', 'detect': '10 min', 'restart': '10 min'};";
    EXPECT_NEAR(
        trial_value(MLPERF_512, label_format("%s%s", all, DOWN("1 h", "rack[0-6]")).text, "jobs.j.lost_s.waiting"),
        3 * 3600 - 600, 1e-9);
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "%s%s", all, DOWN("1 h", "rack[0-5]"));
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT_EQUAL(json_number(job, "lost_s.waiting"), 0);
    EXPECT_EQUAL(json_number(job, "gpus"), 512);
    /* Detecting; on 128 GPUs from 70 min until the checkpoint at 260 min, the first 10 min restarting; restarting
     * whole. */
    EXPECT_NEAR(json_number(job, "failure_gpu_s"), 600 * (512 + 128 + 512) + 190 * 60 * 384, 1e-9);
    trial_destroy(&trial);
}

TEST(a_job_on_all_gpus_may_fill_its_last_segment_in_part) {
    EXPECT_EQUAL(trial_value(MLPERF_512, "cluster.racks=15; jobs.j.gpus=all; jobs.j.segment=72", "jobs.j.gpus"), 1024);
}
