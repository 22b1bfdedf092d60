#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define HOUR 3600.0
#define UPGRADE                                                                                                    \
    "{'duration': '10 d', 'cluster': {'platform': 'gb200-nvl72', 'racks': 8}, 'maintenance': {'m': {'at': '1 h', " \
    "'for': '1 h', 'canary': 1, 'wave': 3, 'soak': '2 h'}}}"

TEST(a_bad_upgrade_stops_at_the_canary_and_is_rolled_back) {
    Trial trial = trial_create(UPGRADE, (WorldOptions){0},
                               "maintenance.m.breaks=1; maintenance.m.shows_after=30 min; operations.repair=20 h");
    const cJSON *campaign = json_find(trial_run(&trial), "maintenance.m");
    EXPECT(text_equal(json_text(campaign, "outcome"), "rolled_back"));
    EXPECT(json_number(campaign, "parts") == 1 && json_number(campaign, "broken_trays") == 18);
    /* An hour of work, half an hour up, and then out until the end of the soak and the rollback. */
    EXPECT_NEAR(json_number(trial.summary, "cluster.gpu_s.down") + json_number(trial.summary, "cluster.gpu_s.drained"),
                72 * 3.5 * HOUR, 0.01);
    trial_destroy(&trial);
}

TEST(a_canary_that_was_repaired_within_the_soak_still_stops_it) {
    EXPECT(trial_value(UPGRADE, "maintenance.m.breaks=1; maintenance.m.shows_after=1 h; maintenance.m.soak=2 d",
                       "maintenance.m.parts") == 1);
}

TEST(a_flaw_that_shows_only_after_the_soak_gets_past_the_canary) {
    EXPECT(trial_value(UPGRADE, "maintenance.m.breaks=1; maintenance.m.shows_after=1 d",
                       "maintenance.m.broken_trays") == 8 * 18);
}

TEST(a_good_upgrade_goes_in_waves_within_its_window) {
    EXPECT(trial_value(UPGRADE, "", "maintenance.m.waves") == 4);
    EXPECT_NEAR(trial_value(UPGRADE, "", "cluster.gpu_s.drained"), 576 * HOUR, 1e-9);
    EXPECT_NEAR(trial_value(UPGRADE, "maintenance.m.window={'from': '2 h', 'for': '1 h'}", "maintenance.m.finished_s"),
                (72 + 2 + 3) * HOUR, 1e-3);
}

TEST(a_job_saves_its_work_before_its_racks_are_drained) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0},
                               "duration=10000 s; jobs.j.checkpoint={'interval': '3000 s', 'stall': '100 s'};"
                               "operations.restart=300 s; maintenance.m={'at': '4000 s', 'for': '1000 s'}");
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT(json_number(job, "interruptions") == 0 && json_number(job, "planned_stops") == 1);
    EXPECT_NEAR(json_number(job, "credited_s"), 10000 - 3 * 100 - 1000 - 300, 1e-9);
    trial_destroy(&trial);
}
