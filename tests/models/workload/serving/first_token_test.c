/* What comes before the first token, each part against a sum by hand; and a published run of each engine. */
#include "tests/support/expect.h"
#include "tests/support/service.h"

#define AT_ONCE "catalog.serving={'hold_passes': 0, 'poll_passes': 0};"
/* Long answers keep the replica decoding, and prompts come seldom. */
#define BUSY                                                                                                    \
    "duration=3 h; jobs.j.replicas=1; jobs.j.traffic={'rate': '0.3 /s', 'input_tokens': 100, 'output_tokens': " \
    "8000};" AT_ONCE

static double of(const char *overrides, const char *key) {
    return trial_value(SERVICE, overrides, label_format("jobs.j.%s", key).text);
}

static double added_s(const char *base, const char *change) {
    return of(label_format("%s%s", base, change).text, "ttft_s.mean") - of(base, "ttft_s.mean");
}

TEST(the_front_end_takes_longer_for_a_longer_prompt) {
    EXPECT_NEAR(added_s(USERS(1) "catalog.serving.tokenising_time=0 s;", "catalog.serving.tokenising_time=20 us"),
                1000 * 20e-6, 1e-6);
}

TEST(a_request_waits_for_half_a_polling_interval_or_a_whole_hold) {
    const double pass_s = of(BUSY, "itl_s.mean");
    EXPECT_NEAR(added_s(BUSY, "catalog.serving.poll_passes=21"), 10 * pass_s, 0.06);
    EXPECT_NEAR(added_s(BUSY, "catalog.serving.hold_passes=10"), 10 * pass_s, 0.06);
    EXPECT_EQUAL(added_s(BUSY "jobs.j.chunk=100;", "catalog.serving.hold_passes=10"), 0);
}

/* Each of the 80 layers has four matrix products. */
TEST(a_short_prompt_waits_for_the_host_to_launch_its_kernels) {
    EXPECT_NEAR(of(USERS(1) TRAFFIC "input_tokens=600; catalog.serving={'launch_time': '1 ms', 'frontend_time': '0 s', "
                                    "'tokenising_time': '0 s'}",
                   "ttft_s.mean"),
                80 * 4 * 1e-3, 0.01);
}

TEST(with_prefill_apart_the_hand_over_comes_before_the_first_token) {
    EXPECT_NEAR(
        added_s(USERS(1) WIDE_EXPERTS "catalog.serving.handover_time=0 s;", "catalog.serving.handover_time=0.3 s"), 0.3,
        1e-6);
}

TEST(an_engine_has_constants_of_its_own) {
    EXPECT_NEAR(
        added_s(USERS(1) "jobs.j.engine=vllm; catalog.vllm.frontend_time=0 s;", "catalog.vllm.frontend_time=0.1 s"),
        0.1, 1e-6);
    EXPECT_EQUAL(added_s(USERS(1) "jobs.j.engine=sglang;", "catalog.vllm.frontend_time=0.1 s"), 0);
    EXPECT_CONTAINS(trial_rejection(SERVICE, "jobs.j.engine=vlm").text, "did you mean \"vllm\"");
}

/* Means from SemiAnalysisAI/InferenceX, some as collected in github.com/ai-dynamo/aiconfigurator. They are among the
 * runs that the constants were fitted to. */
TEST(published_benchmarks_take_their_measured_times) {
    static const struct {
        const char *job;
        double ttft_s, itl_s;
    } runs[] = {
        /* Its script sets batch_wait_timeout_iters to 20, which is off by default. */
        {.job = "jobs.j.engine=trtllm; catalog.trtllm.hold_passes=20; jobs.j.precision=nvfp4; jobs.j.tp=1;" USERS(4),
         .ttft_s = 0.305,
         .itl_s = 0.0121},
        {.job = "jobs.j.engine=vllm; cluster.platform=hgx-h100; jobs.j.tp=4;" USERS(16),
         .ttft_s = 0.121,
         .itl_s = 0.0132},
        {.job = "jobs.j.engine=sglang; jobs.j.model=deepseek-r1; jobs.j.tp=8; jobs.j.ep=8;" USERS(16),
         .ttft_s = 0.370,
         .itl_s = 0.0153},
        {.job = "jobs.j.engine=vllm; cluster.platform=hgx-h200; jobs.j.model=gpt-oss-120b; jobs.j.precision=null; "
                "jobs.j.tp=8;" USERS(32),
         .ttft_s = 0.067,
         .itl_s = 0.00558},
        {.job = "jobs.j.engine=trtllm; jobs.j.model=deepseek-r1; jobs.j.precision=nvfp4; jobs.j.speculation=mtp; "
                "jobs.j.tp=1; jobs.j.attention_dp=4; jobs.j.ep=4;" USERS(256),
         .ttft_s = 1.093,
         .itl_s = 0.0221},
    };
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        Trial trial = trial_create(SERVICE, (WorldOptions){0},
                                   "cluster.platform=hgx-b200; jobs.j.replicas=1;" TRAFFIC "rounds=10;" TRAFFIC
                                   "input_tokens=%s;" TRAFFIC "output_tokens=%s; %s",
                                   "{'distribution': 'uniform', 'min': 819, 'max': 1024}",
                                   "{'distribution': 'uniform', 'min': 819, 'max': 1024}", runs[i].job);
        trial_run(&trial);
        EXPECT_NEAR(service_value(&trial, "ttft_s.mean"), runs[i].ttft_s, 0.35);
        EXPECT_NEAR(service_value(&trial, "itl_s.mean"), runs[i].itl_s, 0.16);
        trial_destroy(&trial);
    }
}
