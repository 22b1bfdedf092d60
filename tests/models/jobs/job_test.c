#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define SITE                                                                                                       \
    "duration=10000 s; jobs.j.checkpoint={'interval': '3000 s', 'stall': '100 s'}; operations={'detect': '60 s', " \
    "'restart': '300 s', 'repair': '2000 s'};"
#define DOWN(at, target) "{'at': '" at " s', 'kind': 'down', 'target': '" target "'}"

typedef struct {
    const char *events;
    double interruptions, checkpoint_s, rework_s, detect_s, restart_s, waiting_s;
} Timeline;

TEST(the_ledger_matches_timelines_worked_out_by_hand) {
    const Timeline timelines[] = {
        /* Checkpoints end at 3100, 6200 and 9300. */
        {"", 0, 300, 0, 0, 0, 0},
        /* Back to 3100; running again at 4360; one more checkpoint, at 7360. */
        {DOWN("4000", "rack3/tray2"), 1, 200, 900, 60, 300, 0},
        /* Halfway through a checkpoint, which is lost with its work; running at 3410; checkpoints at 6410 and 9510. */
        {DOWN("3050", "rack3/tray2"), 1, 250, 3000, 60, 300, 0},
        /* As a checkpoint ends: it is safe. */
        {DOWN("3100", "rack3/tray2"), 1, 300, 0, 60, 300, 0},
        /* A second fault before the first is detected costs nothing more. */
        {DOWN("4000", "rack3/tray2") "," DOWN("4030", "rack4/tray0"), 1, 200, 900, 60, 300, 0},
        /* One during the restart makes it begin again. */
        {DOWN("4000", "rack3/tray2") "," DOWN("4160", "rack4/tray0"), 2, 200, 900, 120, 400, 0},
        /* Three trays of a rack leave no spare; they are back at 6000, and it runs from 6300. */
        {DOWN("4000", "rack3/tray[0-2]"), 1, 200, 900, 60, 300, 1940},
        /* An idle spare interrupts nothing. */
        {DOWN("4000", "rack3/tray17"), 0, 300, 0, 0, 0, 0},
        /* Nor does the initial state; the first start, at 2000, is free. */
        {DOWN("0", "rack3"), 0, 200, 0, 0, 0, 2000},
        /* Overlapping faults: the rack is back only when the longer one ends, at 7000. */
        {"{'at': '4000 s', 'kind': 'down', 'target': 'rack3', 'for': '3000 s'}," DOWN("4500", "rack3"), 1, 100, 900, 60,
         300, 2940},
    };
    for (const Timeline *expected = timelines; expected < timelines + COUNT_OF(timelines); expected++) {
        Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, SITE "faults.events=[%s]", expected->events);
        const cJSON *job = json_find(trial_run(&trial), "jobs.j");
        const double kept_s = 10000 - expected->checkpoint_s - expected->rework_s - expected->detect_s -
                              expected->restart_s - expected->waiting_s;
        EXPECT_EQUAL(json_number(job, "interruptions"), expected->interruptions);
        EXPECT_NEAR(json_number(job, "lost_s.checkpoint"), expected->checkpoint_s, 1e-9);
        EXPECT_NEAR(json_number(job, "lost_s.rework"), expected->rework_s, 1e-9);
        EXPECT_NEAR(json_number(job, "lost_s.detect"), expected->detect_s, 1e-9);
        EXPECT_NEAR(json_number(job, "lost_s.restart"), expected->restart_s, 1e-9);
        EXPECT_NEAR(json_number(job, "lost_s.waiting"), expected->waiting_s, 1e-9);
        EXPECT_NEAR(json_number(job, "goodput"), kept_s / 10000, 1e-6);
        EXPECT_NEAR(json_number(job, "tokens"), kept_s / json_number(job, "step_time_s") * 896 * 8192, 1e-6);
        trial_destroy(&trial);
    }
}

TEST(without_checkpoints_a_failure_loses_everything) {
    EXPECT_NEAR(trial_value(MLPERF_512, SITE "jobs.j.checkpoint=null; faults.events=[" DOWN("7000", "rack0/tray0") "]",
                            "jobs.j.lost_s.rework"),
                7000, 1e-12);
}

TEST(a_job_that_never_starts_says_so) {
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "faults.events=[" DOWN("0", "rack3") "]");
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT(cJSON_IsNull(json_get(job, "step_time_s")));
    EXPECT_EQUAL(json_number(job, "lost_s.waiting"), 3600);
    EXPECT_CONTAINS(json_text(job, "bottleneck_detail"), "never placed");
    trial_destroy(&trial);
}

TEST(a_passing_slowdown_costs_its_share_and_is_named) {
    const char *event = "faults.events=[{'at': '0 s', 'kind': 'gpu_slow', 'target': 'rack3/tray2/gpu1', 'speed': 0.5";
    const double whole_s = trial_value(MLPERF_512, label_format("%s}]", event).text, "jobs.j.lost_s.slow_gpu");
    Trial trial = trial_create(MLPERF_512, (WorldOptions){0}, "%s, 'for': '15 min'}]", event);
    const cJSON *job = json_find(trial_run(&trial), "jobs.j");
    EXPECT_NEAR(json_number(job, "lost_s.slow_gpu"), whole_s / 4, 1e-12);
    EXPECT_CONTAINS(json_text(job, "bottleneck_detail"), "rack3/tray2/gpu1");
    trial_destroy(&trial);
}

TEST(trays_down_is_the_time_weighted_share) {
    EXPECT_NEAR(trial_value(MLPERF_512,
                            SITE "faults.events=[" DOWN("1000", "rack0") "," DOWN("2000", "rack0/tray0/gpu[0-1]") "]",
                            "faults.trays_down_mean"),
                (18 * 2000 + 1000) / (144 * 10000.0), 1e-12);
}
