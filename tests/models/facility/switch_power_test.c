/* Switches that lose their feed. A power fault must do to a job just what the loss of those switches does. */
#include "tests/support/expect.h"
#include "tests/support/site.h"

#define GB300 "cluster.platform=gb300-nvl72; power.shelves_per_rack=10; "
#define DOWN(target) "faults.events=[{'at': '10 min', 'kind': 'down', 'target': '" target "', 'for': '30 min'}]"

TEST(switches_with_two_cords_survive_the_loss_of_a_feed) {
    EXPECT_NEAR(trial_value(MLPERF_512, GB300 DOWN("feedA"), "jobs.j.goodput"), 1, 1e-12);
    EXPECT_EQUAL(trial_value(MLPERF_512, GB300, "power.planes.switches_lost"), 0);
    EXPECT_EQUAL(trial_value(MLPERF_512, GB300, "power.planes.independent"), 1);
}

TEST(a_feed_for_each_plane_takes_just_that_plane) {
    Trial trial =
        trial_create(MLPERF_512, (WorldOptions){0}, "%s", GB300 "power.switch_cords=by_plane; " DOWN("feedB"));
    const cJSON *summary = trial_run(&trial);
    const double goodput = trial_value(MLPERF_512, GB300 DOWN("plane1"), "jobs.j.goodput");
    EXPECT(goodput < 1);
    EXPECT_NEAR(json_number(summary, "jobs.j.goodput"), goodput, 1e-12);
    EXPECT_EQUAL(json_number(summary, "power.planes.switches_lost"),
                 (json_number(summary, "fabric.leaves") + json_number(summary, "fabric.spines")) / 2);
    EXPECT_EQUAL(json_number(summary, "power.planes.independent"), 1);
    trial_destroy(&trial);
}

TEST(switches_that_go_to_the_feeds_in_turn_tie_the_planes_together) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "%s", GB300 "power.switch_cords=in_turn; " DOWN("feedA"));
    const cJSON *summary = trial_run(&trial);
    EXPECT_EQUAL(json_number(summary, "power.planes.independent"), 0);
    EXPECT_EQUAL(json_number(summary, "power.planes.gpus_cut_off"), 288); /* every other leaf */
    EXPECT_CONTAINS(json_text(summary, "power.planes.verdict"), "not independent");
    EXPECT_EQUAL(json_number(summary, "jobs.j.interruptions"), 1);
    trial_destroy(&trial);
}

TEST(work_on_a_feed_first_drains_the_racks_that_would_lose_their_network) {
    Trial trial = trial_create(
        MLPERF_512, (WorldOptions){0}, "%s",
        GB300 "power.switch_cords=in_turn; maintenance.m={'at': '10 min', 'target': 'feedA', 'for': '20 min'}");
    const cJSON *summary = trial_run(&trial);
    EXPECT_EQUAL(json_number(summary, "jobs.j.interruptions") + json_number(summary, "jobs.j.lost_s.rework"), 0);
    EXPECT_CONTAINS(json_text(json_get(summary, "single_points_of_failure")->child, "part"), "feedA");
    trial_destroy(&trial);
}

#define TWO_HALLS GB300 "halls={'a': {}, 'b': {}}; cluster.racks={'a': 8, 'b': 8}; fabric.leaf_downlinks=36; "

TEST(a_dark_hall_takes_the_spines_that_stand_in_it) {
    EXPECT_NEAR(trial_value(MLPERF_512, TWO_HALLS "power.spine_hall=a; " DOWN("b/feed*"), "jobs.j.goodput"), 1, 1e-12);
    EXPECT_EQUAL(trial_value(MLPERF_512, TWO_HALLS "power.spine_hall=b; " DOWN("b/feed*"), "jobs.j.interruptions"), 1);
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "%s", TWO_HALLS DOWN("b/feed*"));
    const cJSON *summary = trial_run(&trial);
    EXPECT(json_number(summary, "jobs.j.interruptions") == 0 && json_number(summary, "jobs.j.lost_s.network") > 0);
    trial_destroy(&trial);
}
