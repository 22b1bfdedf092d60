/* Speculative decoding, against sums by hand. */
#include "tests/support/expect.h"
#include "tests/support/service.h"

#define R1 "jobs.j.model=deepseek-r1; jobs.j.precision=nvfp4; jobs.j.replicas=1; jobs.j.tp=8;"
#define DRAFTS(count, accepted) "jobs.j.speculation={'draft_tokens': " #count ", 'accepted': " #accepted "};"

static double of(const char *overrides, const char *key) {
    return trial_value(SERVICE, overrides, label_format("jobs.j.%s", key).text);
}

TEST(the_time_for_a_token_is_that_of_a_pass_over_the_tokens_accepted) {
    EXPECT_NEAR(of(R1 USERS(1) DRAFTS(3, 2.4), "itl_s.mean"), of(R1 USERS(1) DRAFTS(3, 1), "itl_s.mean") / 2.4, 0.005);
    EXPECT(of(R1 USERS(1) DRAFTS(3, 1), "itl_s.mean") > of(R1 USERS(1), "itl_s.mean"));
}

/* Only the fixed time of each of the 80 layers is left. A head is one more layer for each draft. */
TEST(each_draft_costs_a_pass_of_the_drafter) {
#define ONLY_LAYERS                                                                           \
    USERS(1)                                                                                  \
    "jobs.j.tp=1; jobs.j.precision=nvfp4; catalog.gb200-nvl72={'hbm_bandwidth': '1e6 TB/s'};" \
    "catalog.serving={'layer_time': '1 ms', 'draft_time': '5 ms'};"
    EXPECT_NEAR(of(ONLY_LAYERS DRAFTS(4, 1), "itl_s.mean"), (80 + 4 + 5) * 1e-3, 0.01);
    EXPECT_NEAR(of(ONLY_LAYERS DRAFTS(4, 1) "jobs.j.speculation.model=llama3-8b", "itl_s.mean"),
                (80 + 4 * 32 + 5) * 1e-3, 0.01);
}

TEST(a_draft_model_takes_memory_for_its_weights_and_its_cache) {
    const char *drafted = DRAFTS(3, 2) "jobs.j.speculation.model=llama3-8b", *alone = "jobs.j.model=llama3-8b";
    EXPECT_NEAR(of(drafted, "cache.weight_bytes"), of("", "cache.weight_bytes") + of(alone, "cache.weight_bytes"),
                1e-9);
    EXPECT_NEAR(of(drafted, "cache.token_bytes"), of("", "cache.token_bytes") + of(alone, "cache.token_bytes"), 1e-9);
}

TEST(every_token_is_counted_once_and_the_slow_twin_agrees) {
#define BENCHMARK R1 USERS(40) TRAFFIC "rounds=3;" TRAFFIC "output_tokens=101;" DRAFTS(3, 2.37)
    EXPECT_NEAR(of(BENCHMARK, "tokens"), 40 * 3 * 101, 1e-9);
    EXPECT_NEAR(of(BENCHMARK "faults.events=[{'at': '1 s', 'kind': 'crash', 'target': 'rack0/tray0'}]", "tokens"),
                40 * 3 * 101, 1e-9);
    Trial exact = trial_create(SERVICE, (WorldOptions){.exact = true}, "%s", BENCHMARK);
    trial_run(&exact);
    EXPECT_NEAR(service_value(&exact, "itl_s.mean"), of(BENCHMARK, "itl_s.mean"), 0.01);
    trial_destroy(&exact);
}

TEST(mtp_drafts_as_many_tokens_as_pay_for_the_batch) {
#define FIXED(count) "jobs.j.speculation={'draft_tokens': " #count "};"
    const double few_s = of(R1 USERS(2) "jobs.j.speculation=mtp", "itl_s.mean"),
                 many_s = of(R1 USERS(1500) "jobs.j.speculation=mtp", "itl_s.mean");
    EXPECT(few_s < of(R1 USERS(2) FIXED(1), "itl_s.mean") && few_s < of(R1 USERS(2), "itl_s.mean"));
    EXPECT(many_s < of(R1 USERS(1500) FIXED(3), "itl_s.mean"));
}

TEST(speculation_that_cannot_be_is_refused) {
    EXPECT_CONTAINS(trial_rejection(SERVICE, "jobs.j.speculation=mtp").text, "no layer for multi-token prediction");
    EXPECT_CONTAINS(trial_rejection(SERVICE, DRAFTS(2, 3.5)).text, "use at most 3");
    EXPECT_CONTAINS(trial_rejection(SERVICE, "jobs.j.speculation={'accepted': 2}").text, "draft_tokens");
    EXPECT_CONTAINS(trial_rejection(SERVICE, "jobs.j.speculation={'model': 'llama3.1-405b'}").text, "no smaller");
}
