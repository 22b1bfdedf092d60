#include "tests/support/expect.h"
#include "tests/support/trial.h"

/* Two halls of 72 GPUs each. */
static const char site[] = "{'cluster': {'platform': 'gb200-nvl72', 'racks': 2},"
                           " 'halls': {'a': {'positions': 1}, 'b': {'positions': 1}},"
                           " 'jobs': {'free': {'model': 'llama3.1-8b', 'gpus': 72},"
                           "          'held': {'model': 'llama3.1-8b', 'gpus': 72, 'halls': ['a']}}}";

static void expect_sizes(const char *overrides, double free_gpus, double held_gpus) {
    Trial trial = trial_create(site, (WorldOptions){0}, "%s", overrides);
    const cJSON *jobs = json_get(trial_run(&trial), "jobs");
    EXPECT_EQUAL(json_number(jobs, "free.gpus"), free_gpus);
    EXPECT_EQUAL(json_number(jobs, "held.gpus"), held_gpus);
    EXPECT_EQUAL(json_number(jobs, "free.lost_s.waiting") + json_number(jobs, "held.lost_s.waiting"), 0);
    trial_destroy(&trial);
}

TEST(a_job_leaves_room_for_a_later_one_that_has_fewer_halls) {
    expect_sizes("", 72, 72);
    expect_sizes("jobs.free.halls=['a', 'b']", 72, 72);
    expect_sizes("jobs.free.gpus=all", 72, 72);
    expect_sizes("jobs.free.gpus=32;jobs.held.gpus=all", 32, 72);
    expect_sizes("jobs.free.length=2 h;jobs.held.length=2 h", 72, 72);
}

TEST(a_held_job_on_all_gpus_takes_what_is_left_if_the_others_would_not_fit) {
    expect_sizes("jobs.free.gpus=104;jobs.held.gpus=all;jobs.held.halls=b", 104, 40);
}

TEST(jobs_that_must_take_turns_keep_their_written_order) {
    static const char turns[] = "duration=4 h;jobs.free.gpus=144;jobs.free.length=1 h;jobs.held.length=1 h";
    EXPECT_EQUAL(trial_value(site, turns, "jobs.free.started_s"), 0);
    EXPECT_NEAR(trial_value(site, turns, "jobs.held.started_s"), 3600, 0.01);
}

TEST(a_job_that_is_too_large_for_its_halls_is_told_to_use_more) {
    EXPECT_CONTAINS(trial_rejection(site, "jobs.held.gpus=80").text, "use more halls");
}
