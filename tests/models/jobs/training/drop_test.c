/* A job that drops replicas loses only those that are hit. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

/* 16 replicas of 8 GPUs, eight to a rack, with two spare trays in each rack. */
#define TWO_RACKS                                                                                                   \
    "{'duration': '10000 s', 'cluster': {'platform': 'gb300-nvl72', 'racks': 2}, 'jobs': {'j': {'model': "          \
    "'llama3-8b', 'gpus': 128, 'segment': 64, 'tp': 8, 'batch_per_replica': 16, 'sequence': 2048, "                 \
    "'recovery': 'drop', 'checkpoint': {'interval': '1000 s', 'stall': '0 s'}}}, 'operations': {'detect': '60 s', " \
    "'restart': '300 s', 'drop_pause': '100 s', 'repair': '30 d'}}"
#define AT(time, kind, target, rest) "{'at': '" time " s', 'kind': '" kind "', 'target': '" target "'" rest "}"
#define EVENTS(list) "faults.events=[" list "]"

TEST(each_loss_that_is_confined_to_some_replicas_drops_only_those) {
    const struct {
        const char *overrides;
        double dropped, rejoin_s; /* the latter for which they are out while the others run */
    } cases[] = {
        {EVENTS(AT("4300", "down", "rack0/tray1/gpu0/nvlink0", "")), 1, 200},
        {EVENTS(AT("4300", "down", "rack1/nvswitch3", "")), 8, 200},
        {EVENTS(AT("4300", "power_order", "rack1/tray[2-3]", "")), 1, 200},
        {EVENTS(AT("4300", "link_flap", "rack0/tray0/gpu0/port*", ", 'every': '1 d', 'outage': '1 h'")), 1, 200},
        /* Neighbours in the gradient ring that have no plane in common. */
        {EVENTS(AT("4300", "down", "rack0/tray0/gpu0/port0", "") "," AT("4300", "down", "rack1/tray0/gpu0/port1", "")),
         2, 200},
        {"maintenance.m={'at': '4300 s', 'for': '1000 s', 'target': 'rack1'}", 8, 1200},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Trial trial = trial_create(TWO_RACKS, (WorldOptions){0}, "%s", cases[i].overrides);
        const cJSON *job = json_find(trial_run(&trial), "jobs.j");
        const double out_s = json_number(job, "lost_s.restart") + json_number(job, "lost_s.shrunk");
        EXPECT_THAT(json_number(job, "interruptions") + json_number(job, "planned_stops") == 0 &&
                        json_number(job, "dropped_replicas") == cases[i].dropped &&
                        json_number(job, "lost_s.rework") == 0 &&
                        fabs(json_number(job, "lost_s.detect") - 100) < 1e-6 &&
                        fabs(out_s - cases[i].rejoin_s * cases[i].dropped / 16) < 1e-6,
                    "case %zu drops %g: %s", i, json_number(job, "dropped_replicas"),
                    json_display(json_get(job, "lost_s")).text);
        trial_destroy(&trial);
    }
}

TEST(a_fault_during_a_restart_drops_its_replica_and_does_not_begin_the_restart_again) {
    Trial trial =
        trial_create(TWO_RACKS, (WorldOptions){0},
                     EVENTS(AT("4300", "crash", "rack0/tray0/gpu0", "") "," AT("4600", "down", "rack1/tray1", "")));
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT(json_number(job, "interruptions") == 1 && json_number(job, "dropped_replicas") == 1);
    /* The others run from 4660 s, and that replica from 4900 s. */
    EXPECT_NEAR(json_number(job, "lost_s.restart"), 300 + 240.0 / 16, 1e-9);
    EXPECT_NEAR(json_number(job, "lost_s.detect"), 60, 1e-9);
    trial_destroy(&trial);
}

TEST(a_drain_of_every_replica_is_a_planned_stop_that_loses_no_work) {
    Trial trial = trial_create(TWO_RACKS, (WorldOptions){0}, "maintenance.m={'at': '4300 s', 'for': '1000 s'}");
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT(json_number(job, "interruptions") == 0 && json_number(job, "planned_stops") == 1);
    EXPECT_NEAR(json_number(job, "credited_s"), 10000 - 1000 - 300, 1e-6);
    trial_destroy(&trial);
}

TEST(an_eviction_drops_only_the_slow_replica) {
    Trial trial =
        trial_create(TWO_RACKS, (WorldOptions){0},
                     "operations.stragglers=evict;" EVENTS(AT("1000", "gpu_slow", "rack0/tray0", ", 'speed': 0.5")));
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT(json_number(job, "evictions") == 1 && json_number(job, "dropped_replicas") == 1);
    EXPECT_EQUAL(json_number(job, "planned_stops"), 0);
    trial_destroy(&trial);
}

#define CUT_OFF AT("1000", "power_order", "rack1/tray[0-3]", "")

TEST(while_a_replica_is_cut_off_the_others_still_follow_their_own_speed) {
#define SLOW(target) AT("2000", "gpu_slow", target, ", 'speed': 0.4") /* enough to fall behind its host */
    const double gain = trial_value(TWO_RACKS, EVENTS(SLOW("rack0/tray0")), "jobs.j.stragglers.gain");
    EXPECT_THAT(gain > 0.1, "%g", gain);
    EXPECT_NEAR(trial_value(TWO_RACKS, EVENTS(CUT_OFF "," SLOW("rack0/tray0")), "jobs.j.stragglers.gain"), gain, 0.01);
    EXPECT_EQUAL(trial_value(TWO_RACKS, EVENTS(CUT_OFF "," SLOW("rack1/tray3")), "jobs.j.lost_s.slow_gpu"), 0);
}

/* Each job spans two of three buildings. A try of either makes the other try again. */
TEST(it_waits_for_a_cut_fibre_beside_a_job_that_does_not_drop) {
#define SIX_NODES "'model': 'llama3-8b', 'gpus': 48, 'tp': 8, 'global_batch': 48, 'sequence': 2048"
    Trial trial = trial_create(
        "{'duration': '3 h', 'halls': {'a': {'building': 'a'}, 'b': {'building': 'b'}, 'c': {'building': 'c'}}, "
        "'cluster': {'platform': 'hgx-h100', 'racks': {'a': 1, 'b': 1, 'c': 1}}, "
        "'jobs': {'j': {" SIX_NODES ", 'recovery': 'drop'}, 'k': {" SIX_NODES "}}, 'operations': {'detect': '60 s'}}",
        (WorldOptions){0}, "%s", EVENTS(AT("1800", "down", "fibre*", ", 'for': '3600 s'")));
    const cJSON *summary = trial_run(&trial);
    EXPECT_NEAR(json_number(summary, "jobs.j.lost_s.waiting"), 3600 - 60, 1e-6);
    EXPECT_NEAR(json_number(summary, "jobs.k.lost_s.waiting"), 3600 - 60, 1e-6);
    trial_destroy(&trial);
}

TEST(it_starts_and_comes_back_without_the_replicas_that_are_out_and_grows_later) {
    /* 8 of its 16 replicas run until the first checkpoint after the repair, and all from a restart later. */
    EXPECT_NEAR(trial_value(TWO_RACKS, EVENTS(AT("0", "down", "rack1", ", 'for': '2500 s'")), "cluster.useful_gpu_s"),
                64 * 3000 + 128 * 6700, 1e-6);
    /* It is pre-empted at 2000 s, and restarts on the rack that is left to it. */
    EXPECT_NEAR(trial_value(TWO_RACKS, "jobs.k={'kind': 'synthetic', 'gpus': 72, 'priority': 1, 'arrival': '2000 s'}",
                            "jobs.j.mean_gpus"),
                (128 * 2000 + 64 * 8000) / 10000.0, 1e-6);
}

TEST(with_no_spare_it_still_evicts_a_replica_that_costs_more_than_it_gives) {
    Trial trial = trial_create(TWO_RACKS, (WorldOptions){0},
                               "jobs.j.gpus=144; jobs.j.segment=72; operations.stragglers=evict;" EVENTS(
                                   AT("1000", "gpu_slow", "rack0/tray0", ", 'speed': 0.5")));
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT(json_number(job, "evictions") == 1 && json_number(job, "goodput") > 0.9);
    trial_destroy(&trial);
}

TEST(a_hang_during_the_pause_still_kills_the_job) {
    EXPECT_EQUAL(trial_value(TWO_RACKS,
                             EVENTS(AT("4300", "down", "rack0/tray1", "") "," AT("4350", "hang", "rack1/tray0", "")),
                             "jobs.j.interruptions"),
                 1);
}
