/* Goodput hides nothing: each loss has its cause. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define HOUR 3600.0
#define ON_ALL                                                                                                      \
    "{'duration': '1 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 4}, 'jobs': {'j': {'model': 'llama3-8b', " \
    "'gpus': 'all', 'tp': 4, 'batch_per_replica': 64, 'sequence': 8192, 'checkpoint': {'interval': '30 min', "      \
    "'stall': '0 s'}}}, 'operations': {'detect': '0 s', 'restart': '0 s'}}"

TEST(running_short_of_gpus_is_lost_time_that_the_fault_pays_for) {
    Trial trial = trial_create(ON_ALL, (WorldOptions){0},
                               "faults.events=[{'at': '1 h', 'kind': 'down', 'target': 'rack[0-1]', 'for': '20 h'}]");
    const cJSON *summary = trial_run(&trial), *job = json_find(summary, "jobs.j");
    /* It grows at the checkpoint that follows the repair. */
    EXPECT_NEAR(json_number(job, "lost_s.shrunk"), 20.5 * HOUR / 2, 0.01);
    EXPECT_NEAR(json_number(job, "goodput"), json_number(job, "tokens") / trial_value(ON_ALL, "", "jobs.j.tokens"),
                1e-6);
    EXPECT_NEAR(json_number(job, "failure_gpu_s"), 144 * 20.5 * HOUR, 1e-6);
    EXPECT_NEAR(json_number(summary, "causes.scripted.lost_gpu_s"), 144 * 20.5 * HOUR, 1e-6);
    EXPECT(text_equal(json_text(job, "bottleneck"), "shrunk"));
    trial_destroy(&trial);
}

TEST(gpus_that_another_job_has_are_no_loss_and_are_named) {
    Trial trial = trial_create(ON_ALL, (WorldOptions){0}, "jobs.k={'kind': 'synthetic', 'gpus': 144, 'priority': 1}");
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT_EQUAL(json_number(job, "lost_s.shrunk"), 0);
    EXPECT_NEAR(json_number(job, "yielded"), 0.5, 1e-9);
    EXPECT_CONTAINS(json_text(job, "bottleneck_detail"), "Other jobs had 50%");
    trial_destroy(&trial);
}

#define MOE                                                                                                    \
    "{'cluster': {'platform': 'gb300-nvl72', 'racks': 8}, 'fabric': {'leaf_downlinks': 18}, 'jobs': {'j': "    \
    "{'model': 'deepseek-v3', 'gpus': 512, 'segment': 64, 'precision': 'mxfp8', 'pp': 4, 'vp': 4, 'ep': 128, " \
    "'global_batch': 8192, 'sequence': 4096}}}"

TEST(ecmp_collisions_cost_the_tokens_that_adaptive_routing_would_have_given) {
    Trial trial = trial_create(MOE, (WorldOptions){0}, "fabric.routing=ecmp");
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    const double lost = 1 - json_number(job, "tokens") / trial_value(MOE, "", "jobs.j.tokens");
    EXPECT(lost > 0.03);
    EXPECT_NEAR(json_number(job, "lost_s.collisions"), lost * HOUR, 1e-9);
    EXPECT_NEAR(json_number(job, "goodput"), 1 - lost, 1e-9);
    EXPECT(text_equal(json_text(job, "bottleneck"), "collisions"));
    trial_destroy(&trial);
}

TEST(a_cap_that_slows_the_job_is_named_with_its_cost) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "power.gpu_cap=700 W");
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT_NEAR(json_number(job, "cap_slowdown"),
                1 - json_number(job, "tokens") / trial_value(MLPERF_512, "", "jobs.j.tokens"), 1e-6);
    EXPECT(text_equal(json_text(job, "bottleneck"), "power"));
    EXPECT_CONTAINS(json_text(job, "bottleneck_detail"), "power.gpu_cap");
    trial_destroy(&trial);
}

#define NVL576                                                                                                         \
    "{'duration': '10 h', 'cluster': {'platform': 'rubin-ultra-nvl576', 'racks': 8}, 'jobs': {'j': {'model': "         \
    "'llama3-70b', 'gpus': 576, 'tp': 4, 'batch_per_replica': 8, 'sequence': 8192, 'checkpoint': {'interval': "        \
    "'30 min', 'stall': '0 s'}}}, 'operations': {'detect': '60 s', 'restart': '100 s', 'repair': '5 h', 'retest': '0 " \
    "s'}}"
#define LOSE(target) "faults.events=[{'at': '45 min', 'kind': 'down', 'target': '" target "'}];"
#define ENGINE LOSE("rack3/nvswitch0/uplink0")
#define SWITCH_TRAY LOSE("rack3/nvswitch0")

TEST(what_an_engine_or_a_switch_tray_costs_follows_the_stated_keys) {
    const struct {
        const char *overrides;
        double interruptions, planned_stops, waiting_s, drained_gpus;
    } cases[] = {
        {ENGINE, 1, 1, 2 * HOUR, 72},
        {SWITCH_TRAY, 1, 1, 2 * HOUR, 72},
        {ENGINE "operations.engine_loss=survives", 0, 1, 2 * HOUR, 72},
        {ENGINE "operations.engine_loss=survives; operations.engine_drain=none", 0, 0, 0, 0},
        {ENGINE "operations.engine_drain=switch", 1, 1, 0, 0},
        {ENGINE "operations.engine_drain=domain", 1, 1, 2 * HOUR, 576},
        {ENGINE "operations.engine_loss=disables", 1, 0, 5 * HOUR - 60, 72},
        {SWITCH_TRAY "operations.switch_tray_loss=survives; operations.work.switch_tray.drain=none", 0, 0, 0, 0},
        {SWITCH_TRAY "operations.switch_tray_loss=disables", 1, 0, 5 * HOUR - 60, 72},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Trial trial = trial_create(NVL576, (WorldOptions){0}, "%s", cases[i].overrides);
        const cJSON *summary = trial_run(&trial), *job = json_find(summary, "jobs.j");
        EXPECT_THAT(json_number(job, "interruptions") == cases[i].interruptions &&
                        json_number(job, "planned_stops") == cases[i].planned_stops &&
                        fabs(json_number(job, "lost_s.waiting") - cases[i].waiting_s) < 1e-3 &&
                        fabs(json_number(summary, "cluster.gpu_s.drained") - cases[i].drained_gpus * 2 * HOUR) < 1,
                    "%s: %s", cases[i].overrides, json_display(json_get(job, "lost_s")).text);
        trial_destroy(&trial);
    }
}

TEST(the_drain_of_a_repair_counts_under_the_fault_behind_it) {
    Trial trial = trial_create(NVL576, (WorldOptions){0}, ENGINE);
    const cJSON *causes = json_get(trial_run(&trial), "causes");
    EXPECT(json_number(causes, "scripted.count") == 1 && json_number(causes, "scripted.drains") == 1);
    EXPECT(json_number(causes, "planned.count") == 0 && json_number(causes, "planned.lost_gpu_s") == 0);
    /* 15 min rolled back, its detection, two restarts, and the two hours of the drain. */
    EXPECT_NEAR(json_number(causes, "scripted.lost_gpu_s"), 576 * (900 + 60 + 200 + 2 * HOUR), 1e-9);
    EXPECT_CONTAINS(
        arena_adopt(document_arena(trial.document), json_print(json_get(trial.summary, "assumptions"), false)),
        "operations.engine_loss");
    trial_destroy(&trial);
}

#define PIPELINE                                                                                                      \
    "duration=10 h; cluster={'platform': 'gb200-nvl72', 'racks': 8}; jobs.j.model=llama3-70b; jobs.j.sequence=2048; " \
    "jobs.j.batch_per_replica=8;"

/* At one size fewer, the pipeline's stages no longer end where the racks do. */
TEST(goodput_and_gpu_hours_follow_the_tokens_of_a_shrunk_job_whatever_its_new_shape) {
    for (int stages = 2; stages <= 4; stages += 2) {
        const Label healthy = label_format(PIPELINE "jobs.j.pp=%d;", stages);
        Trial trial = trial_create(
            ON_ALL, (WorldOptions){0},
            "%s faults.events=[{'at': '1 h', 'kind': 'down', 'target': 'rack0/tray3', 'for': '1 d'}]", healthy.text);
        const cJSON *job = json_find(trial_run(&trial), "jobs.j");
        const double delivered = json_number(job, "tokens") / trial_value(ON_ALL, healthy.text, "jobs.j.tokens");
        EXPECT_NEAR(json_number(job, "goodput"), delivered, 0.003);
        EXPECT_NEAR(json_number(trial.summary, "cluster.goodput"), delivered, 0.003);
        trial_destroy(&trial);
    }
}

#define LONG_OUTAGE "faults.events=[{'at': '1 h', 'kind': 'down', 'target': 'rack0', 'for': '20 h'}];"

TEST(the_time_without_gpus_counts_under_what_keeps_them_out_and_not_under_the_latest_stop) {
    static const char *const policies[] = {"jobs.j.recovery=shrink", "jobs.j.recovery=drop",
                                           "jobs.j.recovery=wait; operations.requeue=true"};
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        Trial trial = trial_create(
            ON_ALL, (WorldOptions){0},
            LONG_OUTAGE
            "operations.drop_pause=0 s; maintenance.m={'at': '2 h', 'for': '10 min', 'target': 'rack2/tray0'}; %s",
            policies[i]);
        const cJSON *causes = json_get(trial_run(&trial), "causes");
        EXPECT_NEAR(json_number(causes, "scripted.lost_gpu_s"), (i == 2 ? 288 : 72) * 20 * HOUR, 0.03);
        EXPECT(json_number(causes, "planned.lost_gpu_s") < 0.01 * json_number(causes, "scripted.lost_gpu_s"));
        trial_destroy(&trial);
    }
}
