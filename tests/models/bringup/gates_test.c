/* What each test finds, and what becomes of what it misses. */
#include "models/fabric/benchmark.h"
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define HOUR 3600.0
#define PROBE_S 300.0
#define ONE_GATE                                                                                                      \
    "{'duration': '30 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 2}, 'bringup': {'resources': 'unlimited', " \
    "'plan': 'none',"                                                                                                 \
    "'defects': {'scale': 0}, 'stages': {'g': {'scope': 'rack', 'duration': '1 h'}}}}"
#define JOB                                                                                                        \
    "jobs.j={'model': 'llama3-8b', 'gpus': 144, 'tp': 4, 'batch_per_replica': 4, 'sequence': 8192, 'checkpoint': " \
    "{'interval': '1 h', 'stall': '0 s'}}"

TEST(a_gate_finds_what_its_measurement_shows_and_no_more) {
    static const struct {
        const char *kind, *keys, *gate;
        bool found;
    } cases[] = {
        {"swapped_cable", "", "test=bit_errors", false},
        {"swapped_cable", "", "test=rails", false},
        {"swapped_cable", "", "test=cable_map", true},
        {"thermal_contact", ", 'leaves': 0.4", "test=burn; bringup.stages.g.load=0", false},
        {"thermal_contact", ", 'leaves': 0.4", "test=burn", true},
        {"marginal_link", ", 'leaves': 0.95", "test=cable_map", false},
        {"marginal_link", ", 'leaves': 0.95", "test=rails", false},
        {"marginal_link", ", 'leaves': 0.95", "test=bit_errors", true},
        {"marginal_link", ", 'leaves': 0.8", "test=nvlink", false},
        {"marginal_link", ", 'leaves': 0.8", "test=rails", true},
        {"marginal_nvlink", ", 'leaves': 0.5", "test=collective; bringup.stages.g.scope=fabric", true},
        {"marginal_nvlink", ", 'leaves': 0.7", "test=rails", false},
        {"marginal_nvlink", ", 'leaves': 0.7", "test=nvlink", true},
        {"marginal_nvlink", ", 'leaves': 0.7", "test=failover", true},
        {"marginal_nvlink", ", 'leaves': 0.92", "test=nvlink", false},
        {"slow_gpu", ", 'leaves': 0.97", "test=burn", false},
        {"slow_gpu", ", 'leaves': 0.89", "test=burn", true},
        {"slow_gpu", ", 'leaves': 0.5", "test=inventory", false},
        {"dead", "", "test=inventory", true},
        {"firmware", "", "test=burn", false},
        {"firmware", "", "test=firmware", true},
        {"firmware", "", "test=nvlink", true},
        {"leak", ", 'after': '50 min'", "test=leak", true},
        {"leak", ", 'after': '70 min'", "test=leak", false},
        {"early_failure", ", 'after': '50 min'", "test=burn", true},
        {"early_failure", ", 'after': '50 min'", "test=burn; bringup.stages.g.load=50%", false},
        {"combined_load", ", 'after': '1 min'", "test=burn", false},
        {"combined_load", ", 'after': '1 min'", "test=stress", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Trial trial = trial_create(ONE_GATE, (WorldOptions){0},
                                   "bringup.defects.%s={'target': 'rack1/tray3/gpu2'%s}; bringup.stages.g.%s",
                                   cases[i].kind, cases[i].keys, cases[i].gate);
        const cJSON *bringup = json_get(trial_run(&trial), "bringup");
        EXPECT_THAT(json_number(bringup, "found_defects") == cases[i].found &&
                        json_number(bringup, "escaped_defects") == !cases[i].found &&
                        json_number(bringup, "failed_tests") == cases[i].found,
                    "%s%s, %s", cases[i].kind, cases[i].keys, cases[i].gate);
        trial_destroy(&trial);
    }
}

TEST(an_absolute_threshold_is_that_of_the_collective_command) {
    Trial trial = trial_create(ONE_GATE, (WorldOptions){0}, "%s", "");
    GpuId gpus[72];
    Benchmark benchmark;
    for (uint32_t gpu = 0; gpu < COUNT_OF(gpus); gpu++)
        gpus[gpu].index = gpu;
    EXPECT(benchmark_prepare(&benchmark, trial.world->fabrics[0], OP_ALL_REDUCE, ALGORITHM_FASTEST, gpus, 72,
                             &(Error){.text = {0}}));
    for (int side = -1; side <= 1; side += 2) {
        const Label rejection = trial_rejection(
            ONE_GATE,
            label_format(
                "bringup.noise=0; telemetry.noise=0; bringup.stages.g.test=nvlink; bringup.stages.g.bandwidth=%.0f B/s",
                benchmark_row(&benchmark, 16e9).busbw_Bps * (1 + side * 1e-3))
                .text);
        EXPECT((rejection.text[0] != '\0') == (side > 0));
    }
    trial_destroy(&trial);
}

#define DEAD \
    "bringup.stages.g.test=inventory; bringup.stages.g.retest=30 min; bringup.defects.dead.target=rack0/tray[0-2];"

TEST(a_failure_costs_troubleshooting_parts_repair_and_a_retest) {
    EXPECT_EQUAL(trial_value(ONE_GATE, DEAD, "bringup.ready_s"), (1 + 2 + 3 * 2 + 0.5) * HOUR);
    EXPECT_EQUAL(trial_value(ONE_GATE, DEAD, "bringup.stages.g.yield"), 0.5);
    EXPECT_EQUAL(trial_value(ONE_GATE, DEAD "bringup.spares={'trays': 2, 'lead_time': '5 d'}", "bringup.ready_s"),
                 (1 + 2 + 120 + 3 * 2 + 0.5) * HOUR);
}

TEST(a_rack_may_be_admitted_with_16_of_its_18_trays) {
    Trial trial = trial_create(ONE_GATE, (WorldOptions){0},
                               DEAD "bringup.least_trays=16; bringup.spares={'trays': 1, 'lead_time': '10 d'}");
    const cJSON *bringup = json_get(trial_run(&trial), "bringup");
    /* The one spare goes to the tray that the rack cannot go on without. */
    EXPECT_EQUAL(json_number(bringup, "ready_s"), (1 + 2 + 2 + 0.5) * HOUR);
    EXPECT(json_number(bringup, "by.day7.gpus") == 144 - 8 && json_number(bringup, "by.day14.gpus") == 144);
    EXPECT(json_number(bringup, "spares.trays") == 3 && json_number(bringup, "trays_out") == 0);
    trial_destroy(&trial);
}

TEST(false_alarms_come_as_often_as_the_noise_says_and_cost_time) {
    /* One reading for each rack, with a noise of 1%, against a threshold one deviation down. */
    Trial trial = trial_create(
        ONE_GATE, (WorldOptions){0},
        "cluster.racks=400; telemetry.noise=0; bringup.stages.g.test=storage; bringup.stages.g.threshold=99%%");
    const cJSON *bringup = json_get(trial_run(&trial), "bringup");
    EXPECT_NEAR(json_number(bringup, "stages.g.yield"), 0.841, 0.06);
    EXPECT_EQUAL(json_number(bringup, "false_alarms"), json_number(bringup, "failed_tests"));
    EXPECT_NEAR(json_number(bringup, "crews.test.busy_s"), 2 * HOUR * json_number(bringup, "false_alarms"), 1e-12);
    trial_destroy(&trial);
}

TEST(a_part_that_is_weak_for_another_reason_is_replaced_too) {
    EXPECT_EQUAL(trial_value(ONE_GATE,
                             "bringup.stages.g.test=burn; faults.events=[{'at': '0 s', 'kind': 'gpu_slow', 'target': "
                             "'rack0/tray2/gpu1', 'speed': 0.8}]",
                             "bringup.ready_s"),
                 (1 + 2 + 2 + 1) * HOUR);
    EXPECT_EQUAL(trial_value(ONE_GATE,
                             "bringup.stages.g.test=rails; faults.events=[{'at': '0 s', 'kind': 'link_degraded', "
                             "'target': 'rack0/tray2/gpu1/port1', 'bandwidth': 0.5}]",
                             "bringup.ready_s"),
                 (1 + 2 + 0.5 + 1) * HOUR + 8 * PROBE_S); /* 18 trays, then 9, 5, 3 and 1 */
    EXPECT(trial_value(ONE_GATE, "bringup.stages.g.test=burn; stragglers.spread=5%", "bringup.ready_s") < 100 * HOUR);
}

TEST(an_outage_in_the_middle_of_a_test_makes_it_start_again) {
    static const char outage[] = "bringup.stages.g={'scope': 'rack', 'test': 'burn', 'duration': '48 h', 'retest': '1 "
                                 "h'}; faults.events=[{'at': '5 h', 'kind': 'down', 'target': 'rack0', 'for': '%d h'}]";
    EXPECT_EQUAL(trial_value(ONE_GATE, label_format(outage, 1).text, "bringup.ready_s"), (48 + 2 + 48) * HOUR);
    EXPECT_EQUAL(trial_value(ONE_GATE, label_format(outage, 500).text, "bringup.ready_s"), (505 + 48) * HOUR);
    EXPECT_EQUAL(trial_value(ONE_GATE, label_format(outage, 500).text, "bringup.false_alarms"), 0);
}

TEST(an_early_failure_that_escapes_stops_the_job_when_its_life_is_used_up) {
    Trial trial = trial_create(ONE_GATE, (WorldOptions){0},
                               JOB "; jobs.j.arrival=5 h; bringup.stages.g.test=burn;"
                                   "bringup.defects.early_failure={'target': 'rack0/tray0/gpu0', 'after': '3.5 h'}; "
                                   "operations={'restart': '1 h', 'repair': '4 h'}");
    const cJSON *summary = trial_run(&trial);
    EXPECT_EQUAL(json_number(summary, "causes.escaped_early_failure.interruptions"), 1);
    /* The test used one hour of it, so the job loses half an hour of work, and then the repair and the restart. */
    EXPECT_NEAR(json_number(summary, "bringup.defects.early_failure.lost_gpu_s"), 144 * (0.5 + 4 + 1) * HOUR, 1e-6);
    trial_destroy(&trial);
}

TEST(a_slow_gpu_that_escapes_costs_what_the_job_would_have_done_without_it) {
    const double whole_s = trial_value(ONE_GATE, JOB, "cluster.useful_gpu_s");
    Trial trial = trial_create(ONE_GATE, (WorldOptions){0},
                               JOB "; bringup.defects.slow_gpu={'target': 'rack0/tray0/gpu0', 'leaves': 0.9}");
    const cJSON *summary = trial_run(&trial);
    EXPECT(json_number(summary, "bringup.escapes_lost_gpu_s") > 0.03 * whole_s);
    EXPECT_NEAR(json_number(summary, "bringup.escapes_lost_gpu_s"),
                whole_s - json_number(summary, "cluster.useful_gpu_s"), 1e-6);
    trial_destroy(&trial);
}

TEST(defects_arrive_at_their_shares) {
    Trial trial =
        trial_create(ONE_GATE, (WorldOptions){0}, "cluster.racks=200; duration=1 s; bringup.defects.scale=10");
    const cJSON *kinds = json_find(trial_run(&trial), "bringup.defects");
    EXPECT_NEAR(json_number(kinds, "dead.arrived"), 14400 * 0.05, 0.12);
    EXPECT_NEAR(json_number(kinds, "swapped_cable.arrived"), 2 * 14400 * 0.01, 0.18);
    EXPECT_NEAR(json_number(kinds, "firmware.waiting"), 3600 * 0.1, 0.15);
    trial_destroy(&trial);
}

TEST(the_slow_twin_gives_the_same_bring_up) {
    double found[2], crew_s[2];
    for (int exact = 0; exact < 2; exact++) {
        Trial trial = trial_create(ONE_GATE, (WorldOptions){.exact = exact},
                                   "cluster.racks=1; duration=1 d; bringup.defects.scale=20; "
                                   "bringup.stages.g.test=stress; bringup.stages.g.duration=5 min");
        found[exact] = json_number(trial_run(&trial), "bringup.found_defects");
        crew_s[exact] = json_number(trial.summary, "bringup.crew_s");
        trial_destroy(&trial);
    }
    EXPECT(found[0] > 0 && found[0] == found[1] && crew_s[0] == crew_s[1]);
}
