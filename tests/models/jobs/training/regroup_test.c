/* Groups stay in one NVLink domain, and a job that is scattered moves back when that pays. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define EXPERTS                                                                                               \
    "{'duration': '6 h', 'cluster': {'platform': 'gb300-nvl72', 'racks': 9}, 'jobs': {'j': {'model': "        \
    "'deepseek-v3', 'gpus': 512, 'precision': 'mxfp8', 'ep': 64, 'pp': 4, 'vp': 4, 'batch_per_replica': 32, " \
    "'sequence': 4096, 'checkpoint': {'interval': '30 min', 'stall': '5 s'}}}}"
#define DOWN(target, time) "faults.events=[{'at': '1 h', 'kind': 'down', 'target': '" target "', 'for': '" time "'}];"

/* How many of the runs of `group` ranks lie in more than one domain at the end. */
static uint32_t split_groups(const char *scenario, const char *overrides, uint32_t group) {
    Trial trial = trial_create(scenario, (WorldOptions){0}, "%s", overrides);
    trial_run(&trial);
    const Job *job = trial.world->operations->jobs.all.items[0];
    const GpuId *ranks = job->placement.ranks.items;
    uint32_t split = 0;
    for (uint32_t first = 0; first < job->placement.ranks.count; first += group) {
        bool whole = true;
        for (uint32_t rank = first; rank < first + group; rank++)
            whole =
                whole && pool_domain_of(job->spec.pool, ranks[rank]) == pool_domain_of(job->spec.pool, ranks[first]);
        split += !whole;
    }
    trial_destroy(&trial);
    return split;
}

TEST(each_expert_context_and_tensor_group_lies_in_one_domain_by_default) {
    EXPECT_EQUAL(split_groups(EXPERTS, DOWN("rack2/tray[0-2]", "1 d"), 64), 0);
    EXPECT_EQUAL(split_groups(EXPERTS, "jobs.j.gpus=all", 64), 0);
    EXPECT_EQUAL(split_groups(EXPERTS, "jobs.j.ep=128", 64), 0); /* two equal halves */
    EXPECT_EQUAL(
        split_groups(EXPERTS,
                     "cluster={'platform': 'rubin-ultra-nvl576', 'racks': 16}; jobs.j.gpus=1024; jobs.j.ep=256", 256),
        0);
    EXPECT_EQUAL(split_groups(MLPERF_512, "jobs.j.segment=null; jobs.j.cp=4", 16), 0);
    EXPECT_NEAR(trial_value(EXPERTS, "", "jobs.j.tokens"), trial_value(EXPERTS, "jobs.j.segment=64", "jobs.j.tokens"),
                1e-9);
}

TEST(groups_straddle_domains_sooner_than_wait_and_are_gathered_after_the_repair) {
    EXPECT(split_groups(EXPERTS, "cluster.racks=8;" DOWN("rack2/tray[0-2]", "1 d"), 64) > 0);
    EXPECT_EQUAL(trial_value(EXPERTS, "cluster.racks=8;" DOWN("rack2/tray[0-2]", "1 d"), "jobs.j.lost_s.waiting"), 0);
    EXPECT_EQUAL(split_groups(EXPERTS, "cluster.racks=8;" DOWN("rack2/tray[0-2]", "1 h"), 64), 0);
}

TEST(jobs_that_fit_only_when_packed_are_packed) {
    EXPECT_EQUAL(trial_value(EXPERTS, "cluster.racks=8; jobs.k={'kind': 'synthetic', 'gpus': 64, 'segment': 64}",
                             "jobs.k.goodput"),
                 1);
}

/* It fills eight racks, two to a pipeline stage. Nothing hides its transfers, so its place matters. */
#define FULL_RACKS                                                                                              \
    "{'duration': '2 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 9}, 'jobs': {'j': {'model': "          \
    "'llama3-70b', 'gpus': 576, 'tp': 4, 'pp': 4, 'batch_per_replica': 8, 'sequence': 2048, 'overlap': false, " \
    "'checkpoint': "                                                                                            \
    "{'interval': '20 min', 'stall': '5 s'}}}, 'operations': {'restart': '100 s'}}"
/* Only two trays of the ninth rack are spare. */
#define FEW_SPARES "jobs.other={'kind': 'synthetic', 'gpus': 64};"

TEST(a_whole_spare_rack_stands_in_for_a_rack_that_has_lost_a_tray) {
    Trial trial = trial_create(FULL_RACKS, (WorldOptions){0}, DOWN("rack0/tray3", "20 h"));
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    /* The spare rack lies under other leaves, which adds only the latency of a few hops. */
    EXPECT(json_number(job, "lost_s.network") < 0.001 * 2 * 86400 && json_number(job, "planned_stops") == 0);
    EXPECT(json_number(job, "goodput") >
           trial_value(FULL_RACKS, "cluster.racks=8;" DOWN("rack0/tray3", "20 h"), "jobs.j.goodput"));
    trial_destroy(&trial);
}

TEST(a_scattered_job_moves_back_at_the_repair_and_the_fault_pays_for_the_stop) {
    Trial trial = trial_create(FULL_RACKS, (WorldOptions){0}, FEW_SPARES DOWN("rack0/tray3", "5 h"));
    const cJSON *summary = trial_run(&trial), *job = json_find(summary, "jobs.j");
    EXPECT(json_number(job, "interruptions") == 1 && json_number(job, "planned_stops") == 1);
    EXPECT(json_number(job, "lost_s.network") > 0 && json_number(job, "lost_s.network") < 0.3 * 5 * 3600);
    EXPECT_NEAR(trial.world->operations->jobs.all.items[0]->pace.actual_s, json_number(job, "nominal_step_time_s"),
                1e-9);
    EXPECT_EQUAL(json_number(summary, "causes.planned.lost_gpu_s"), 0);
    trial_destroy(&trial);
}

TEST(it_stays_where_it_is_if_it_would_finish_before_the_stop_had_paid) {
    EXPECT_EQUAL(trial_value(FULL_RACKS,
                             "operations.restart=2 h; jobs.j.length=6 h; jobs.other={'kind': 'synthetic', 'gpus': 64, "
                             "'arrival': '1 s'};" DOWN("rack0/tray3", "5 h"),
                             "jobs.j.planned_stops"),
                 0);
}

TEST(a_job_that_can_do_without_far_spares_leaves_them_if_they_would_slow_it) {
#define RING                                                                                                           \
    "jobs.j={'model': 'llama3-8b', 'tp': 8, 'pp': 1, 'batch_per_replica': 4}; jobs.j.sequence=2048; jobs.j.gpus=576; " \
    "jobs.j.checkpoint.interval=20 min;" DOWN("rack0/tray3", "30 h")
    static const char *const recoveries[] = {"shrink", "drop"};
    for (size_t i = 0; i < COUNT_OF(recoveries); i++)
        EXPECT_NEAR(trial_value(FULL_RACKS, label_format(RING FEW_SPARES "jobs.j.recovery=%s", recoveries[i]).text,
                                "jobs.j.tokens"),
                    trial_value(FULL_RACKS,
                                label_format(RING "cluster.racks=8; jobs.j.recovery=%s", recoveries[i]).text,
                                "jobs.j.tokens"),
                    0.005);
}

TEST(a_job_does_not_move_back_onto_a_port_that_still_flaps) {
    Trial trial =
        trial_create(FULL_RACKS, (WorldOptions){0},
                     FEW_SPARES "faults.events=[{'at': '1 h', 'kind': 'link_flap', 'target': 'rack0/tray3/gpu0/port*', "
                                "'every': '20 min', 'outage': '2 min', 'for': '10 h'}]");
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT(json_number(job, "interruptions") == 1 && json_number(job, "planned_stops") == 1);
    trial_destroy(&trial);
}

TEST(a_pipeline_spreads_out_by_default_as_well_as_with_the_best_segment) {
#define SPREAD "duration=1 h; cluster={'platform': 'gb200-nvl72', 'racks': 17}; jobs.j.gpus=1024;"
    EXPECT(trial_value(FULL_RACKS, SPREAD, "jobs.j.tokens") >=
           0.999 * trial_value(FULL_RACKS, SPREAD "jobs.j.segment=64", "jobs.j.tokens"));
    EXPECT(trial_value(FULL_RACKS, SPREAD, "jobs.j.lost_s.network") < 1);
}

TEST(a_small_job_that_is_listed_first_does_not_split_the_expert_groups_of_a_later_one) {
    const char *both =
        "{'cluster': {'platform': 'gb300-nvl72', 'racks': 4}, 'jobs': {'small': {'kind': 'synthetic', 'gpus': 32}, "
        "'j': {'model': 'qwen3-30b-a3b', 'gpus': 256, 'ep': 64, 'batch_per_replica': 4, 'sequence': 4096}}}";
    EXPECT_NEAR(trial_value(both, "", "jobs.j.tokens"), trial_value(both, "jobs.small=null", "jobs.j.tokens"), 1e-9);
    EXPECT_EQUAL(trial_value(both, "", "jobs.small.goodput"), 1);
}
