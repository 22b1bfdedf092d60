/* A benchmark: all users start together, ask a fixed number of times, and the job then ends. */
#include "tests/support/expect.h"
#include "tests/support/service.h"

TEST(a_benchmark_answers_every_round_and_then_gives_up_its_gpus) {
    Trial trial = service_run(USERS(50) TRAFFIC "rounds=3;" TRAFFIC "calls=2;" VARIED
                                                "jobs.next={'kind': 'synthetic', 'gpus': 72, 'arrival': '1 s'}");
    EXPECT_EQUAL(service_value(&trial, "requests.served"), 50 * 3 * 2);
    EXPECT_EQUAL(service_value(&trial, "requests.in_flight"), 0);
    EXPECT_EQUAL(json_number(trial.summary, "jobs.next.started_s"), service_value(&trial, "finished_s"));
    trial_destroy(&trial);
}

TEST(one_user_takes_the_sum_of_the_answers) {
    Trial trial = service_run(USERS(1) TRAFFIC "rounds=7");
    EXPECT_NEAR(service_value(&trial, "finished_s"), 7 * service_value(&trial, "latency_s.mean"), 2e-3);
    EXPECT_NEAR(service_value(&trial, "output_tokens_per_s"), 500 / service_value(&trial, "latency_s.mean"), 2e-3);
    trial_destroy(&trial);
}

/* One prompt fills a pass, so the last of 40 waits for 40 passes, and the mean one for 20.5. */
TEST(in_the_opening_burst_each_prompt_waits_for_those_before_it) {
#define BURST                                                                                                   \
    "catalog.serving={'frontend_time': '0 s', 'tokenising_time': '0 s', 'hold_passes': 0}; jobs.j.replicas=1; " \
    "jobs.j.chunk=8000;" TRAFFIC "input_tokens=8000;" TRAFFIC "output_tokens=1;" TRAFFIC "rounds=1;"
    EXPECT_NEAR(trial_value(SERVICE, BURST USERS(40), "jobs.j.ttft_s.mean"),
                20.5 * trial_value(SERVICE, BURST USERS(1), "jobs.j.ttft_s.mean"), 1e-6);
}

TEST(rounds_need_a_concurrency_and_the_request_level) {
    EXPECT_CONTAINS(trial_rejection(SERVICE, TRAFFIC "rounds=3").text, "has no use for this");
    EXPECT_CONTAINS(trial_rejection(SERVICE, USERS(4) TRAFFIC "rounds=3; jobs.j.level=steady").text,
                    "request by request");
}
