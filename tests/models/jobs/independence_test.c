/* What is not running, or has not happened, changes nothing. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define JOB(keys) "{'model': 'llama3-8b', 'gpus': 64, 'segment': 32, 'batch_per_replica': 1, 'sequence': 1024" keys "}"
#define NARROW_FABRIC                                                                        \
    "{'cluster': {'platform': 'gb200-nvl72', 'racks': 2}, "                                  \
    "'fabric': {'oversubscription': 18, 'leaf_downlinks': 18, 'gpu_bandwidth': '10 Gb/s'}, " \
    "'faults': {'events': [{'at': '0 s', 'kind': 'gpu_slow', 'target': 'rack0/tray0/gpu0', 'speed': 0.001}]}}"
#define TWO_JOBS "jobs.a=" JOB("") "; jobs.b=" JOB("") ";"

TEST(only_the_jobs_that_send_on_a_link_share_it) {
    static const char *const bystanders[] = {
        TWO_JOBS "jobs.c=" JOB(", 'arrival': '100 d'") "; jobs.d=" JOB(", 'arrival': '100 d'"),
        TWO_JOBS "jobs.waits=" JOB(", 'arrival': '1 min'"),
        TWO_JOBS "jobs.elsewhere={'model': 'llama3-8b', 'gpus': 8, 'batch_per_replica': 1, 'sequence': 1024}",
    };
    const double alone_s = trial_value(NARROW_FABRIC, TWO_JOBS, "jobs.b.step_time_s");
    EXPECT(alone_s > 1.1 * trial_value(NARROW_FABRIC, TWO_JOBS, "jobs.b.nominal_step_time_s"));
    for (size_t i = 0; i < COUNT_OF(bystanders); i++)
        EXPECT_NEAR(trial_value(NARROW_FABRIC, bystanders[i], "jobs.b.step_time_s"), alone_s, 1e-12);
}

TEST(a_job_that_never_arrives_leaves_the_full_size_of_the_others_alone) {
    EXPECT_EQUAL(trial_value(MLPERF_512,
                             "jobs.k={'model': 'llama3-8b', 'gpus': 'all', 'batch_per_replica': 1, 'sequence': 4096};"
                             "jobs.later=" JOB(", 'arrival': '100 d'"),
                             "jobs.k.full_gpus"),
                 576 - 512);
}

#define AUTO "duration=1 d; jobs.j.checkpoint={'interval': 'auto', 'stall': '5 s'};"

TEST(the_automatic_interval_knows_nothing_of_the_faults_to_come) {
    /* Young's formula, for the 384 stops of Llama 3's 16,384 GPUs in 54 days that came from a tray or the job. */
    const double between_s = 54 * 86400.0 / 384 * 16384 / 512, young_s = sqrt(2 * 5 * between_s);
    static const char *const futures[] = {
        AUTO,
        AUTO "faults.events=[{'at': '23 h', 'kind': 'down', 'target': 'rack0'}]",
        AUTO "faults.replay.outages=[['rack0/tray0', 80000, null], ['rack1/tray0', 81000, null]]",
        AUTO "duration=1 h",
    };
    for (size_t i = 0; i < COUNT_OF(futures); i++)
        EXPECT_NEAR(trial_value(MLPERF_512, futures[i], "jobs.j.checkpoint_interval_s"), young_s, 0.01);
}

TEST(a_scripted_fault_does_not_switch_checkpoints_on_before_it_happens) {
    const char *late = "duration=1 d; faults.events=[{'at': '23 h', 'kind': 'down', 'target': 'rack0/tray0'}]";
    EXPECT_EQUAL(trial_value(MLPERF_512, late, "jobs.j.lost_s.checkpoint"), 0);
    EXPECT_NEAR(trial_value(MLPERF_512, late, "jobs.j.lost_s.rework"), 23 * 3600, 1e-9);
}

TEST(a_site_that_replays_a_bad_log_learns_to_checkpoint_more_often) {
    Arena arena = {0};
    const char *outages = "['rack0/tray17', 1, 2]";
    for (int hour = 1; hour < 48; hour++) /* on a spare tray, so that only the interval changes */
        outages = arena_format(&arena, "%s, ['rack0/tray17', %d, %d]", outages, hour * 3600, hour * 3600 + 1);
    EXPECT(trial_value(MLPERF_512, arena_format(&arena, AUTO "duration=2 d; faults.replay.outages=[%s]", outages),
                       "jobs.j.lost_s.checkpoint") >
           2 * trial_value(MLPERF_512, AUTO "duration=2 d", "jobs.j.lost_s.checkpoint"));
    arena_clear(&arena);
}
