/* What an operator sees, and the eviction that acts on it. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#include <gsl/gsl_statistics.h>

#define EVICT                                                                                                         \
    "duration=4 h; operations={'stragglers': 'evict', 'restart': '4 min'}; jobs.j.checkpoint={'interval': '30 min', " \
    "'stall': '0 s'}; "
#define SLOW "faults.events=[{'at': '61 min', 'kind': 'gpu_slow', 'target': 'rack2/tray3/gpu1', 'speed': 0.5}]"

static double read_at(const char *duration, const char *fault, Sensor sensor, PartKind kind) {
    Trial trial = trial_create("{'cluster': {'platform': 'gb200-nvl72', 'racks': 2}}", (WorldOptions){0},
                               "duration=%s; telemetry={'interval': '30 s', 'delay': '45 s', 'noise': 0}; "
                               "faults.events=[{'at': '70 s', %s}]",
                               duration, fault);
    trial_run(&trial);
    const double value = telemetry_read(trial.world->telemetry, sensor, (Part){.pool = 0, .kind = kind, .index = 0});
    trial_destroy(&trial);
    return value;
}

/* The change at 70 s is sampled at 90 s, and published at 135 s. */
TEST(a_reading_is_the_last_sample_that_was_published) {
    const char *slow = "'kind': 'gpu_slow', 'target': 'rack0/tray0', 'speed': 0.5",
               *down = "'kind': 'down', 'target': 'rack0'",
               *marginal = "'kind': 'link_degraded', 'target': 'rack0/tray0/gpu0/port0', 'bandwidth': '75%'";
    EXPECT_EQUAL(read_at("134 s", slow, SENSOR_SPEED_SCORE, PART_GPU), 1);
    EXPECT_EQUAL(read_at("136 s", slow, SENSOR_SPEED_SCORE, PART_GPU), 0.5);
    EXPECT_EQUAL(read_at("134 s", down, SENSOR_UP, PART_GPU), 1);
    EXPECT_EQUAL(read_at("136 s", down, SENSOR_UP, PART_GPU), 0);
    EXPECT_NEAR(read_at("166 s", marginal, SENSOR_RETRANSMITTED, PART_PORT), 0.25 * (120 - 70), 1e-9);
}

TEST(scores_scatter_by_the_noise) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "telemetry.noise=0.04");
    double scores[512];
    trial_run(&trial);
    for (uint32_t gpu = 0; gpu < COUNT_OF(scores); gpu++)
        scores[gpu] = telemetry_read(trial.world->telemetry, SENSOR_SPEED_SCORE,
                                     (Part){.pool = 0, .kind = PART_GPU, .index = gpu});
    EXPECT_NEAR(gsl_stats_mean(scores, 1, COUNT_OF(scores)), 1, 0.006);
    EXPECT_NEAR(gsl_stats_sd(scores, 1, COUNT_OF(scores)), 0.04, 0.1);
    trial_destroy(&trial);
}

/* The first whole window after 61 min ends at 70 min, and is seen 30 s later. The job checkpoints before it stops. */
TEST(eviction_is_late_by_a_window_and_pays_for_the_restart) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, EVICT SLOW);
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT_EQUAL(json_number(job, "evictions"), 1);
    EXPECT_EQUAL(json_number(job, "false_evictions"), 0);
    const double slow_s =
        570 *
        (1 - json_number(job, "nominal_step_time_s") /
                 trial_value(
                     MLPERF_512,
                     "faults.events=[{'at': '0 s', 'kind': 'gpu_slow', 'target': 'rack2/tray3/gpu1', 'speed': 0.5}]",
                     "jobs.j.step_time_s"));
    EXPECT_EQUAL(json_number(job, "lost_s.rework"), 0);
    EXPECT_NEAR(json_number(job, "lost_s.slow_gpu"), slow_s, 1e-9);
    EXPECT_NEAR(json_number(job, "lost_s.restart"), 240, 1e-9);
    EXPECT_NEAR(json_number(job, "goodput"), 1 - (240 + slow_s) / 14400, 1e-3);
    trial_destroy(&trial);
}

TEST(a_gpu_is_tolerated_above_the_threshold_or_without_a_spare) {
    const char *const cases[] = {EVICT SLOW "; telemetry.slow_threshold=0.4",
                                 EVICT SLOW "; operations.stragglers=tolerate",
                                 EVICT SLOW "; catalog.gb200-nvl72={'trays_per_rack': 16, 'domain_gpus': 64}"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT_EQUAL(trial_value(MLPERF_512, cases[i], "jobs.j.evictions"), 0);
        EXPECT(trial_value(MLPERF_512, cases[i], "jobs.j.lost_s.slow_gpu") > 3600);
    }
}

/* A window of one sample, two deviations from the threshold: 2.275% of healthy GPUs are blamed in the first. */
TEST(noise_blames_healthy_gpus_at_the_normal_rate) {
    const char *jumpy = "telemetry={'noise': 0.05, 'slow_threshold': 0.9, 'window': '30 s', 'delay': '0 s'}";
    double alerts = 0;
    for (int seed = 1; seed <= 20; seed++)
        alerts += trial_value(MLPERF_512, label_format("%s; duration=45 s; seed=%d", jumpy, seed).text,
                              "telemetry.false_alerts");
    EXPECT_NEAR(alerts, 20 * 512 * 0.02275, 0.2);
    const Label evicting = label_format(EVICT "%s", jumpy);
    EXPECT(trial_value(MLPERF_512, evicting.text, "jobs.j.false_evictions") > 0);
    EXPECT(trial_value(MLPERF_512, evicting.text, "jobs.j.goodput") < 1);
}
