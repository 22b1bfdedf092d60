#include "tests/support/expect.h"
#include "tests/support/trial.h"

/* Each GPU is a replica. */
#define FLAT                                                                                                           \
    "{'cluster': {'platform': 'gb300-nvl72', 'racks': 16}, 'jobs': {'j': {'model': 'llama3-8b', 'batch_per_replica': " \
    "8, 'sequence': 8192, 'gpus': 'all'}}, 'catalog': {'megatron': {'jitter_per_doubling': 0}}}"

static double compute_s(const cJSON *job) {
    return json_number(job, "step_s.matmul") + json_number(job, "step_s.attention") +
           json_number(job, "step_s.elementwise");
}

/* The expected largest of n standard normal draws: Harter, Biometrika 48 (1961). */
TEST(jitter_grows_with_the_replicas_as_the_expected_maximum) {
    static const double maxima[][2] = {{2, 0.56419}, {10, 1.53875}, {100, 2.50759}, {400, 2.96818}};
    for (size_t i = 0; i < COUNT_OF(maxima); i++) {
        Trial trial = trial_create(FLAT, (WorldOptions){0}, "jobs.j.gpus=%g; jobs.j.jitter=0.05", maxima[i][0]);
        const cJSON *job = json_find(trial_run(&trial), "jobs.j");
        EXPECT_NEAR(json_number(job, "step_s.jitter") / compute_s(job), 0.05 * maxima[i][1], i ? 0.03 : 0.1);
        trial_destroy(&trial);
    }
}

/* With one micro-batch each and a spread of 1, the work is exponential: the larger of two averages 1.5. */
TEST(uneven_sequences_cost_the_longest_replicas_attention) {
    const char *pair = "jobs.j.gpus=2; jobs.j.batch_per_replica=1; jobs.j.sequence_spread=1";
    EXPECT_NEAR(trial_value(FLAT, pair, "jobs.j.step_s.imbalance") / trial_value(FLAT, pair, "jobs.j.step_s.attention"),
                0.5, 0.15);
}

TEST(a_slower_gpu_never_speeds_a_job_up) {
    static const char *const layouts[] = {"jobs.j.vp=8", "jobs.j.vp=1; jobs.j.schedule=zero_bubble", "jobs.j.fsdp=16"};
    RandomStream stream = random_stream(1, "test", "slower");
    for (size_t i = 0; i < 4 * COUNT_OF(layouts); i++) {
        const uint32_t rack = trial_pick(&stream, 8), tray = trial_pick(&stream, 16);
        double before_s = 0;
        for (int percent = 100; percent >= 80; percent -= 5) {
            Trial trial = trial_create(MLPERF_512, (WorldOptions){0},
                                       "%s; seed=%zu; jobs.j.check_memory=false; jobs.j.global_batch=128; "
                                       "stragglers.spread=0.03; faults.events=[{'at': '0 s', 'kind': 'gpu_slow', "
                                       "'target': 'rack%u/tray%u/gpu1', 'speed': '%d%%'}]",
                                       layouts[i % COUNT_OF(layouts)], i, rack, tray, percent);
            const double step_s = json_number(trial_run(&trial), "jobs.j.step_time_s");
            EXPECT(step_s >= before_s);
            before_s = step_s;
            trial_destroy(&trial);
        }
    }
}

TEST(slow_hosts_and_episodes_come_as_often_as_asked) {
    const char *site = "{'duration': '10 h', 'cluster': {'platform': 'gb300-nvl72', 'racks': 200}}";
    EXPECT_NEAR(trial_value(site, "stragglers.slow_hosts={'share': '25%', 'speed': 0.9}", "faults.count"), 900, 0.1);
    EXPECT_NEAR(
        trial_value(site, "stragglers.episodes={'every': '20 h', 'for': '1 min', 'speed': 0.5}", "faults.count"), 1800,
        0.08);
}

TEST(the_gain_from_removing_a_part_is_that_of_a_run_without_it) {
    const char *first = "{'at': '0 s', 'kind': 'gpu_slow', 'target': 'rack2/tray3/gpu1', 'speed': 0.6}",
               *second = "{'at': '0 s', 'kind': 'gpu_slow', 'target': 'rack5/tray9', 'speed': 0.8}";
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "faults.events=[%s, %s]", second, first);
    const cJSON *job = json_find(trial_run(&trial), "jobs.j"), *part = json_find(job, "stragglers.parts")->child;
    const double both_s = json_number(job, "step_time_s");
    EXPECT_CONTAINS(json_text(part, "part"), "rack2/tray3/gpu1");
    EXPECT(text_equal(json_text(part->next, "part"), "rack5/tray9"));
    EXPECT_NEAR(1 + json_number(part, "gain"),
                both_s / trial_value(MLPERF_512, label_format("faults.events=[%s]", second).text, "jobs.j.step_time_s"),
                1e-9);
    EXPECT_NEAR(1 + json_number(job, "stragglers.gain"), both_s / trial_value(MLPERF_512, "", "jobs.j.step_time_s"),
                1e-9);
    trial_destroy(&trial);
}

TEST(among_equally_slow_parts_the_one_in_the_busiest_stage_comes_first) {
    Trial trial =
        trial_create(MLPERF_512, (WorldOptions){0}, "%s",
                     "jobs.j.vp=1; jobs.j.check_memory=false; jobs.j.layers_per_chunk=[14,14,14,14,14,28,14,14]; "
                     "faults.events=[{'at': '0 s', 'kind': 'gpu_slow', 'target': 'rack[1-6]/tray0', 'speed': 0.9}]");
    EXPECT_CONTAINS(json_text(json_find(trial_run(&trial), "jobs.j.stragglers.parts")->child, "part"), "rack5/tray0");
    trial_destroy(&trial);
}
