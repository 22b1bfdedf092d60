/* Jobs on a fabric that breaks, and on one that they share. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

/* DeepSeek-V3 with each expert group over two racks, on two planes; a leaf serves one rail of three racks. */
#define MOE                                                                                                        \
    "{'cluster': {'platform': 'gb300-nvl72', 'racks': 9}, 'operations': {'detect': '1 min', 'restart': '4 min'}, " \
    "'jobs': {'j': {'model': 'deepseek-v3', "                                                                      \
    "'gpus': 512, 'segment': 64, 'precision': 'mxfp8', 'pp': 4, 'vp': 4, 'ep': 128, 'global_batch': 8192, "        \
    "'sequence': 4096, "                                                                                           \
    "'checkpoint': {'interval': '10 min', 'stall': '0 s'}}}}"

TEST(a_job_stops_only_when_it_is_cut_off_or_loses_an_nvlink_in_use) {
    const struct {
        const char *target;
        double interruptions;
        bool slows, waits;
    } cases[] = {
        {"plane1", 0, true, false},
        {"plane0/leaf1", 0, true, false},
        {"rack1/tray1/gpu1/port0", 0, true, false},
        {"plane*/spine[0-4]", 0, true, false},
        {"rack1/tray17/gpu1/port*", 0, false, false},
        {"rack1/tray17/gpu1/nvlink3", 0, false, false},
        {"rack8/nvswitch0", 0, false, false},
        {"rack1/tray1/gpu1/nvlink3", 1, true, false}, /* it restarts on the same GPU, which has 17 links left */
        {"rack1/nvswitch0", 1, true, false},
        {"rack1/tray1/gpu1/port*", 1, false, false}, /* a spare takes the rank */
        {"rack1/nvswitch*", 1, false, false},
        {"plane*/leaf1", 1, false, true},
        {"plane*", 1, false, true},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const bool ecmp = i % 2;
        Trial trial =
            trial_create(MOE, (WorldOptions){0},
                         "fabric.routing=%s; faults.events=[{'at': '15 min', 'kind': 'down', 'target': '%s'}]",
                         ecmp ? "ecmp" : "adaptive", cases[i / 2].target);
        const cJSON *job = json_find(trial_run(&trial), "jobs.j");
        expect_at(json_number(job, "interruptions") == cases[i / 2].interruptions &&
                      (json_number(job, "lost_s.waiting") > 0) == cases[i / 2].waits &&
                      (ecmp || !cases[i / 2].slows || json_number(job, "lost_s.network") > 0),
                  __FILE__, __LINE__, cases[i / 2].target);
        trial_destroy(&trial);
    }
}

TEST(a_job_that_was_cut_off_goes_on_after_the_repair) {
    const char *events =
        "faults.events=[{'at': '15 min', 'kind': 'down', 'target': 'rack1/tray1/gpu1/port0', 'for': '20 min'}, "
        "{'at': '15 min', 'kind': 'down', 'target': 'plane1/leaf1', 'for': '20 min'}, {'at': '15 min', 'kind': 'down', "
        "'target': 'plane0/leaf5', 'for': '20 min'}]";
    Trial trial = trial_create(MOE, (WorldOptions){0}, "%s", events);
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT_EQUAL(json_number(job, "interruptions"), 1);
    EXPECT_NEAR(json_number(job, "lost_s.waiting"), 19 * 60, 1e-9);
    EXPECT_NEAR(json_number(job, "lost_s.restart"), 4 * 60, 1e-9);
    trial_destroy(&trial);
}

TEST(a_lost_plane_costs_what_half_the_bandwidth_costs_and_is_named) {
    Trial trial =
        trial_create(MOE, (WorldOptions){0}, "faults.events=[{'at': '0 s', 'kind': 'down', 'target': 'plane1'}]");
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT_NEAR(json_number(job, "step_time_s"),
                trial_value(MOE, "fabric={'planes': 1, 'gpu_bandwidth': '400 Gb/s'}", "jobs.j.step_time_s"), 1e-12);
    EXPECT_CONTAINS(json_text(job, "bottleneck_detail"), "plane1");
    trial_destroy(&trial);
}

TEST(an_optical_nvlink_fault_stops_a_job_that_spans_racks) {
    const char *site = "cluster={'platform': 'rubin-ultra-nvl576', 'racks': 8}; jobs.j.segment=null; "
                       "faults.events=[{'at': '1 min', 'kind': 'down', 'target': 'rack0/nvswitch2/uplink1'}];";
    EXPECT_EQUAL(trial_value(MOE, site, "jobs.j.interruptions"), 1);
    EXPECT_EQUAL(trial_value(MOE, label_format("%s jobs.j.gpus=64; jobs.j.ep=16", site).text, "jobs.j.interruptions"),
                 0);
}

TEST(one_slow_gpu_holds_back_its_whole_expert_group) {
    const char *format = "faults.events=[{'at': '0 s', 'kind': 'gpu_slow', 'speed': 0.7, 'target': '";
    EXPECT_NEAR(trial_value(MOE, label_format("%srack0/tray0/gpu0'}]", format).text, "jobs.j.step_time_s"),
                trial_value(MOE, label_format("%srack[0-1]'}]", format).text, "jobs.j.step_time_s"), 1e-12);
}

/* Each MoE layer dispatches and combines forward and backward; a token goes to 8 GPUs, and once to the other rack. */
TEST(the_bytes_that_a_run_puts_on_the_links_are_those_of_its_steps) {
    Trial trial = trial_create(MOE, (WorldOptions){0},
                               "jobs.j={'model': 'qwen3-30b-a3b', 'gpus': 128, 'segment': 64, 'ep': 128, "
                               "'global_batch': 256, 'sequence': 4096};"
                               "faults.events=[{'at': '9 min', 'kind': 'down', 'target': 'plane0', 'for': '9 min'}]");
    const cJSON *summary = trial_run(&trial);
    const double steps = json_number(summary, "jobs.j.steps"), copies = 48 * 4 * 256 * 4096 * 2048.0 * 2;
    const double dense = 2 * (48 * (2048 * (32 + 4 + 4) * 128.0 + 4096 * 2048 + 2048 * 128) + 2 * 151936 * 2048.0),
                 ring = 2 * dense * 127 / 128;
    EXPECT_NEAR(json_number(summary, "fabric.traffic.gpu_ports.bytes") / steps, copies * (1 - 0x1p-8) + 2 * ring, 1e-9);
    EXPECT_NEAR(json_number(summary, "fabric.traffic.nvlink.bytes") / steps, copies * 8 * 63 / 64 + 126 * ring, 1e-9);
    trial_destroy(&trial);
}

#define SMALL "{'model': 'llama3-8b', 'gpus': 64, 'segment': 32, 'batch_per_replica': 1, 'sequence': 1024"
#define NARROW                                                                                                       \
    "{'cluster': {'platform': 'gb200-nvl72', 'racks': 2}, 'fabric': {'oversubscription': 18, 'leaf_downlinks': 18, " \
    "'gpu_bandwidth': '10 Gb/s'}}"

TEST(jobs_that_run_together_contend_until_one_stops) {
    const double alone_s = trial_value(NARROW, "jobs.a=" SMALL "}", "jobs.a.step_time_s");
    EXPECT_NEAR(trial_value(NARROW, "jobs.a=" SMALL "}; jobs.b=" SMALL "}", "jobs.a.step_time_s"), 2 * alone_s, 0.05);
    const double goodput =
        trial_value(NARROW,
                    "jobs.a=" SMALL "}; jobs.b=" SMALL
                    "}; faults.events=[{'at': '30 min', 'kind': 'down', 'target': 'rack0/tray[8-17]'}]",
                    "jobs.a.goodput");
    EXPECT_NEAR(goodput, (0.5 + 1) / 2, 0.03);
}

TEST(a_checkpoint_takes_its_size_over_the_narrowest_storage_link) {
    const char *job = "jobs.a=" SMALL ", 'checkpoint': {'interval': '10 min'}};";
    const double bytes = 14 * (8030261248.0 - 65 * 4096); /* the published count, less the norms */
    EXPECT_NEAR(
        trial_value(NARROW, label_format("%s fabric.storage.bandwidth=10 GB/s", job).text, "jobs.a.lost_s.checkpoint"),
        5 * bytes / 10e9, 1e-9);
    EXPECT_NEAR(trial_value(NARROW, label_format("%s fabric.storage.tray_bandwidth=8 Gb/s", job).text,
                            "jobs.a.checkpoint_stall_s"),
                bytes / 16e9, 1e-9);
    EXPECT_NEAR(
        trial_value(NARROW, label_format("%s fabric.storage.network=converged", job).text, "jobs.a.checkpoint_stall_s"),
        bytes / (8 * 1.25e9), 1e-9);
    const Label both = label_format(
        "%s jobs.b=" SMALL ", 'checkpoint': {'interval': '10 min'}}; fabric.storage.bandwidth=10 GB/s", job);
    EXPECT_NEAR(trial_value(NARROW, both.text, "jobs.a.lost_s.checkpoint"), 2 * 5 * bytes / 10e9, 1e-9);
}

TEST(checkpoints_slow_a_neighbour_only_on_a_converged_network) {
    const char *jobs =
        "jobs.a=" SMALL ", 'checkpoint': {'interval': '1 min'}}; jobs.a.gpus=32; jobs.a.segment=null; jobs.b=" SMALL
        "};";
    EXPECT_EQUAL(trial_value(NARROW, jobs, "jobs.b.lost_s.network"), 0);
    EXPECT(trial_value(NARROW, label_format("%s fabric.storage.network=converged", jobs).text,
                       "jobs.b.lost_s.network") > 100);
}

TEST(a_fault_that_does_not_suit_its_part_is_refused) {
    const char *const cases[][2] = {
        {"'kind': 'link_degraded', 'target': 'rack0', 'bandwidth': 0.5", "not a link"},
        {"'kind': 'link_degraded', 'target': 'plane0'", "either"},
        {"'kind': 'link_degraded', 'target': 'plane0', 'bandwidth': '800 Gb/s'", "only 400 Gb/s"},
        {"'kind': 'link_degraded', 'target': 'plane0', 'bandwidth': 0", "out of range"},
        {"'kind': 'gpu_slow', 'target': 'plane0', 'speed': 0.5", "holds no GPUs"},
        {"'kind': 'down', 'target': 'plane0', 'ber': 1e-9", "has no ber"},
        {"'kind': 'down', 'target': 'plane2'", "from 0 to 1"},
        {"'kind': 'down', 'target': 'plane0/core0'", "no part called"},
        {"'kind': 'down', 'target': 'feedZ'", "no feedZ"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_CONTAINS(trial_rejection(MOE, label_format("faults.events=[{'at': '1 s', %s}]", cases[i][0]).text).text,
                        cases[i][1]);
}
