#include "models/jobs/training/training_job.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define STEP "jobs.j.step_time_s"

/* MLPerf Training v5.0, NVIDIA's tyche_ngpu512 logs: the median step is 19.47 s. */
TEST(the_published_system_takes_its_measured_step) {
    EXPECT_NEAR(trial_value(MLPERF_512, "", STEP), 19.47, 0.1);
}

TEST(less_bandwidth_gives_a_strictly_longer_step) {
    double network_s = 0, nvlink_s = 0;
    for (int halvings = 0; halvings < 8; halvings++) {
        const double on_network_s =
            trial_value(MLPERF_512, label_format("fabric.gpu_bandwidth=%d Gb/s", 1600 >> halvings).text, STEP);
        const double on_nvlink_s = trial_value(
            MLPERF_512, label_format("catalog.gb200-nvl72.nvlink_bandwidth=%d GB/s", 1800 >> halvings).text, STEP);
        EXPECT(on_network_s > network_s && on_nvlink_s > nvlink_s);
        network_s = on_network_s;
        nvlink_s = on_nvlink_s;
    }
    EXPECT(trial_value(MLPERF_512, "fabric.gpu_bandwidth=10 Gb/s", "jobs.j.step_s.bubble") <
           2 * trial_value(MLPERF_512, "", "jobs.j.step_s.bubble"));
    EXPECT(trial_value(MLPERF_512, "fabric.oversubscription=4", STEP) > trial_value(MLPERF_512, "", STEP));
}

TEST(newer_software_and_fp8_are_faster_and_nothing_is_extrapolated) {
    const double newest_s = trial_value(MLPERF_512, "jobs.j.software=null", STEP);
    EXPECT(newest_s < trial_value(MLPERF_512, "jobs.j.software=2025.10", STEP));
    EXPECT_EQUAL(trial_value(MLPERF_512, "jobs.j.software=2031.01", STEP), newest_s);
    EXPECT(trial_value(MLPERF_512, "jobs.j.precision=bf16", STEP) > 1.3 * trial_value(MLPERF_512, "", STEP));
}

TEST(the_step_waits_for_the_most_loaded_stage) {
    const char *base = "jobs.j.vp=1; jobs.j.check_memory=false; jobs.j.global_batch=8000; jobs.j.layers_per_chunk=";
    const double even_s = trial_value(MLPERF_512, label_format("%s[16,16,16,16,16,16,15,15]", base).text, STEP);
    EXPECT_NEAR(trial_value(MLPERF_512, label_format("%s[0,32,16,16,16,16,15,15]", base).text, STEP), 2 * even_s, 0.02);
}

TEST(half_speed_doubles_compute_and_leaves_transfers_alone) {
    const char *everything = "faults.events=[{'at': '0 s', 'kind': 'gpu_slow', 'target': 'rack*', 'speed': 0.5}]";
    const char *halved =
        "catalog.gb200-nvl72={'bf16_flops': '1.25 PFLOP/s', 'fp8_flops': '2.5 PFLOP/s', 'hbm_bandwidth': '4 TB/s'}";
    EXPECT_NEAR(trial_value(MLPERF_512, everything, STEP), trial_value(MLPERF_512, halved, STEP), 1e-12);
}

TEST(one_slow_gpu_holds_back_the_job_and_a_slow_spare_costs_nothing) {
    const char *format = "faults.events=[{'at': '0 s', 'kind': 'gpu_slow', 'speed': 0.5, 'target': 'rack3/";
    const double goodput = trial_value(MLPERF_512, label_format("%stray2/gpu1'}]", format).text, "jobs.j.goodput");
    EXPECT(goodput > 0.5 && goodput < 0.6);
    EXPECT_EQUAL(trial_value(MLPERF_512, label_format("%stray17'}]", format).text, "jobs.j.goodput"), 1);
}

static Label random_layout(RandomStream *stream) {
    const uint32_t tp = 1U << trial_pick(stream, 3), cp = 1 + trial_pick(stream, 2), pp = 1 + trial_pick(stream, 4),
                   dp = 1 + trial_pick(stream, 4);
    return label_format("seed=%u; cluster.platform=%s; jobs.j.tp=%u; jobs.j.cp=%u; jobs.j.pp=%u; jobs.j.vp=%u; "
                        "jobs.j.gpus=%u; jobs.j.batch_per_replica=%u",
                        trial_pick(stream, 1000), trial_pick(stream, 2) ? "hgx-h100" : "gb200-nvl72", tp, cp, pp,
                        1 + trial_pick(stream, 12), tp * cp * pp * dp, 1 + trial_pick(stream, 12));
}

#define RESTLESS                                                                                                      \
    "{'cluster': {'racks': 6}, 'jobs': {'j': {'model': 'llama3-8b', 'sequence': 4096, 'check_memory': false, "        \
    "'checkpoint': {'interval': '20 min', 'stall': '1 s'}}}, 'operations': {'detect': '1 min', 'restart': '1 min'}, " \
    "'faults': {'events': ["                                                                                          \
    "{'at': '0 s', 'kind': 'gpu_slow', 'target': {'pick': 'rack*/tray*/gpu*', 'count': 12}, "                         \
    "'speed': {'distribution': 'uniform', 'min': 0.5, 'max': 1}, 'for': {'distribution': 'exponential', 'mean': '30 " \
    "min'}}, "                                                                                                        \
    "{'at': '25 min', 'kind': 'down', 'target': {'pick': 'rack0/tray*', 'count': 2}}]}}"

LONG_TEST(exact_agrees_with_the_fast_step_on_random_layouts) {
    RandomStream stream = random_stream(1, "test", "layouts");
    for (int i = 0; i < 60; i++) {
        const Label layout = random_layout(&stream);
        Trial fast = trial_create(RESTLESS, (WorldOptions){0}, "%s", layout.text),
              exact = trial_create(RESTLESS, (WorldOptions){.exact = true}, "%s", layout.text);
        const cJSON *summary = trial_run(&fast), *twin = trial_run(&exact), *part;
        EXPECT_NEAR(json_number(summary, STEP), json_number(twin, STEP), 1e-9);
        EXPECT_NEAR(json_number(summary, "jobs.j.tokens"), json_number(twin, "jobs.j.tokens"), 1e-9);
        double sum_s = 0;
        cJSON_ArrayForEach (part, json_find(summary, "jobs.j.step_s")) {
            EXPECT(part->valuedouble >= 0);
            sum_s += part->valuedouble;
        }
        EXPECT_NEAR(sum_s, json_number(summary, "jobs.j.nominal_step_time_s"), 1e-9);
        trial_destroy(&fast);
        trial_destroy(&exact);
    }
}

/* Slow GPUs and slow links come and go under 20 replicas. */
#define FOR_A_WHILE "'for': {'distribution': 'exponential', 'mean': '1 h'}"
#define UNEVEN                                                                                                   \
    "{'duration': '3 h', 'cluster': {'platform': 'hgx-h100', 'racks': 6}, 'jobs': {'j': {'model': 'llama3-8b', " \
    "'gpus': 160, 'tp': 2, 'pp': 4, 'batch_per_replica': 4, 'sequence': 4096, 'check_memory': false, "           \
    "'checkpoint': {'interval': '20 min'}}}, 'faults': {'events': ["                                             \
    "{'at': '1 min', 'kind': 'gpu_slow', 'target': {'pick': 'rack*/tray*/gpu*', 'count': 40}, "                  \
    "'speed': {'distribution': 'uniform', 'min': 0.2, 'max': 1}, " FOR_A_WHILE "}, "                             \
    "{'at': '2 min', 'kind': 'link_degraded', 'target': {'pick': 'rack*/tray*/gpu*/port*', 'count': 20}, "       \
    "'bandwidth': 0.2, " FOR_A_WHILE "}, "                                                                       \
    "{'at': '25 min', 'kind': 'down', 'target': 'rack0/tray1'}]}}"

TEST(remembered_walks_agree_with_exact_as_faults_come_and_go) {
    static const char *const layouts[] = {"jobs.j.vp=2", "jobs.j.vp=2; jobs.j.fsdp=20", "jobs.j.schedule=zero_bubble"};
    static const char *const keys[] = {"jobs.j.tokens", "jobs.j.lost_s.slow_gpu", "jobs.j.lost_s.network"};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        Trial fast = trial_create(UNEVEN, (WorldOptions){0}, "%s", layouts[i]),
              exact = trial_create(UNEVEN, (WorldOptions){.exact = true}, "%s", layouts[i]);
        const cJSON *summary = trial_run(&fast), *twin = trial_run(&exact);
        for (size_t key = 0; key < COUNT_OF(keys); key++) {
            EXPECT(json_number(twin, keys[key]) > 0);
            EXPECT_NEAR(json_number(summary, keys[key]), json_number(twin, keys[key]), 1e-9);
        }
        trial_destroy(&fast);
        trial_destroy(&exact);
    }
}

TEST(a_step_that_followed_every_change_equals_a_fresh_one) {
    RandomStream stream = random_stream(2, "test", "layouts");
    for (int i = 0; i < 60; i++) {
        Trial trial = trial_create(RESTLESS, (WorldOptions){0}, "%s", random_layout(&stream).text);
        trial_run(&trial);
        const Job *job = trial.world->operations->jobs.all.items[0];
        const Training *training = training_job_training(&job->spec);
        Fabric *fabric = fabric_create_ideal(job->fabric);
        Step *fresh = step_create((PlacedJob){.training = training,
                                              .replicas = training_replicas(training, job->pace.gpus),
                                              .ranks = job->placement.ranks.items,
                                              .fabric = fabric,
                                              .tenant = traffic_add_tenant(fabric->traffic),
                                              .stores = false},
                                  job->spec.pool->conditions, false);
        traffic_settle(fabric->traffic);
        EXPECT_NEAR(job->pace.actual_s, step_price(fresh).actual_s, 1e-12);
        step_destroy(fresh);
        fabric_destroy(fabric);
        trial_destroy(&trial);
    }
}
