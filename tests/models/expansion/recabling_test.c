/* What moving the links in service costs, against timelines worked out by hand. */
#include "tests/support/diary.h"
#include "tests/support/expect.h"

#define HOUR 3600.0
#define DAY 86400.0

#define MOE                                                                                                           \
    "'moe': {'model': 'deepseek-v3', 'gpus': 512, 'segment': 64, 'precision': 'mxfp8', 'pp': 4, 'vp': 4, 'ep': 128, " \
    "'global_batch': 8192, 'sequence': 4096, 'checkpoint': {'interval': '30 min'}}"
/* Each of 2 planes has 32 leaves of 18 uplinks. Leaves of 9 trays are other leaves, so the phase moves all 1,152 host
 * links and all 1,152 uplinks. */
#define SITE                                                                                                     \
    "{'duration': '3 d', 'cluster': {'platform': 'gb300-nvl72', 'racks': 8}, 'fabric': {'planes': 2, "           \
    "'gpu_bandwidth': '200 Gb/s', 'leaf_downlinks': 18}, 'jobs': {" MOE "}, 'expansion': {'b': {'date': '1 d', " \
    "'fabric': {'leaf_downlinks': 9}, 'recabling': {'crews': 8, 'link_time': '5 min'}}}}"
#define WORK_S (2304 * 300.0 / 8)

TEST(planes_go_one_at_a_time_and_cost_their_bandwidth) {
    const char *alone = "expansion=null; duration=1 h; fabric.leaf_downlinks=9";
    const double whole_s = trial_value(SITE, alone, "jobs.moe.nominal_step_time_s"),
                 half_s = trial_value(SITE, label_format("%s; fabric.gpu_bandwidth=100 Gb/s", alone).text,
                                      "jobs.moe.nominal_step_time_s");
    Diary *run = diary_run(SITE, "jobs.moe.checkpoint=false");
    EXPECT_EQUAL(diary_value(run, "expansion.b.recabled_links"), 2304);
    EXPECT_EQUAL(diary_time_s(run, "recabling", "main", 0), DAY);
    EXPECT_EQUAL(diary_time_s(run, "drained", "plane0", 0), DAY);
    EXPECT_EQUAL(diary_time_s(run, "cleared", "plane0", 0), DAY + WORK_S / 2);
    EXPECT_EQUAL(diary_time_s(run, "drained", "plane1", 0), DAY + WORK_S / 2);
    EXPECT_EQUAL(diary_time_s(run, "recabled", "main", 0), DAY + WORK_S);
    EXPECT(half_s > 1.1 * whole_s);
    EXPECT_NEAR(diary_value(run, "jobs.moe.lost_s.recabling"), WORK_S * (1 - whole_s / half_s), 1e-6);
    EXPECT_NEAR(diary_value(run, "cluster.gpu_s.recabling"), 512 * WORK_S * (1 - whole_s / half_s), 1e-6);
    EXPECT_NEAR(diary_value(run, "jobs.moe.lost_s.network"), 0, 1e-3);
    EXPECT_EQUAL(diary_value(run, "jobs.moe.interruptions") + diary_value(run, "jobs.moe.planned_stops"), 0);
    diary_destroy(run);
}

/* With 64 ports, 32 leaves have 2 cables to each of 9 spines, and 64 leaves 1 to each of 18. So half the uplinks move.
 */
TEST(new_spines_take_links_from_the_old_unless_the_fabric_was_built_ahead) {
    const char *growth = "fabric.radix=64; expansion.b.fabric=null; expansion.b.add_racks=8";
    EXPECT_EQUAL(trial_value(SITE, growth, "expansion.b.recabled_links"), 576);
    Diary *ahead = diary_run(SITE, label_format("%s; fabric.built_for_racks=16", growth).text);
    EXPECT_EQUAL(diary_value(ahead, "expansion.b.recabled_links"), 0);
    EXPECT_EQUAL(diary_value(ahead, "jobs.moe.lost_s.recabling"), 0);
    EXPECT(isnan(diary_time_s(ahead, "drained", "plane", 0)));
    diary_destroy(ahead);
}

TEST(with_one_plane_a_job_saves_its_work_and_waits) {
    Diary *run = diary_run(SITE, "fabric.planes=1; jobs.moe.checkpoint={'interval': '7 h', 'stall': '2 min'}; "
                                 "jobs.local={'model': 'llama3-8b', 'gpus': 8, 'global_batch': 64, 'sequence': 4096}");
    EXPECT_EQUAL(diary_time_s(run, "stopped", "moe", 0), DAY);
    EXPECT_EQUAL(diary_time_s(run, "drained", "plane0", 0), DAY + 120);
    EXPECT_NEAR(diary_value(run, "jobs.moe.lost_s.recabling"), WORK_S / 2, 1e-9);
    EXPECT_EQUAL(diary_time_s(run, "restarting", "moe", 0), DAY + 120 + WORK_S / 2);
    EXPECT_EQUAL(diary_value(run, "jobs.moe.lost_s.rework") + diary_value(run, "jobs.moe.interruptions"), 0);
    EXPECT_NEAR(diary_value(run, "jobs.local.goodput"), 1, 1e-9);
    diary_destroy(run);
}

/* The second phase moves as many links again. */
TEST(work_that_is_left_is_added_to_that_of_the_next_phase) {
    Diary *run = diary_run(SITE, "duration=4 d; expansion.c={'date': '30 h', 'fabric': {'leaf_downlinks': 18}, "
                                 "'recabling': {'crews': 8}}");
    EXPECT_EQUAL(diary_count(run, "recabled", "main", 0, 4 * DAY), 1);
    EXPECT_NEAR(diary_time_s(run, "recabled", "main", 0), DAY + 2 * WORK_S, 1e-9);
    EXPECT_EQUAL(diary_count(run, "drained", "plane", 0, 4 * DAY), diary_count(run, "cleared", "plane", 0, 4 * DAY));
    diary_destroy(run);
}

TEST(new_racks_do_not_fail_their_tests_for_a_plane_that_is_out) {
    Diary *run = diary_run(SITE, "duration=40 d; expansion.b.add_racks=2; expansion.b.recabling={'crews': 1, "
                                 "'link_time': '10 min'}; bringup={'racks': 'added', 'defects': false, 'noise': 0}");
    const double recabled_s = diary_time_s(run, "recabled", "main", 0);
    EXPECT_NEAR(recabled_s, 17 * DAY, 1e-9);
    EXPECT(diary_value(run, "expansion.b.ready_s") > recabled_s);
    EXPECT(diary_value(run, "expansion.b.ready_s") < recabled_s + 7 * DAY);
    EXPECT_EQUAL(diary_count(run, "failed", "", 0, 40 * DAY), 0);
    diary_destroy(run);
}

TEST(the_default_pace_is_listed_as_assumed) {
    Diary *run = diary_run(SITE, "expansion.b.recabling=null");
    uint32_t listed = 0;
    for (const cJSON *item = json_get(run->summary, "assumptions")->child; item; item = item->next)
        listed += text_starts_with(json_text(item, "key"), "expansion.b.recabling.");
    EXPECT_EQUAL(listed, 2);
    EXPECT_NEAR(diary_value(run, "expansion.b.recabling_s"), 2304 * 300.0 / 12, 1e-12);
    diary_destroy(run);
}
