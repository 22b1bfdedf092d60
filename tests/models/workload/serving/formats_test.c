/* A service's weights, arithmetic and cache each have a number format. */
#include "tests/support/expect.h"
#include "tests/support/service.h"

#define ONE_H100 "duration=1 min; cluster.platform=hgx-h100; jobs.j.replicas=1; jobs.j.tp=1;" USERS(4)
#define GPT_OSS ONE_H100 "jobs.j.model=gpt-oss-120b;"
#define LLAMA_8B ONE_H100 "jobs.j.model=llama3-8b;"

static double of(const char *overrides, const char *key) {
    return trial_value(SERVICE, overrides, label_format("jobs.j.%s", key).text);
}

/* vLLM logs 65.97 GiB for it. */
TEST(gpt_oss_keeps_its_4_bit_weights_on_one_h100) {
    EXPECT_NEAR(of(GPT_OSS "jobs.j.precision=null", "cache.weight_bytes"), 65.97 * 0x1p30, 0.01);
    EXPECT_NEAR(of(GPT_OSS "jobs.j.precision=nvfp4", "cache.weight_bytes"), 65.97 * 0x1p30, 0.01);
    EXPECT_NEAR(of(GPT_OSS "jobs.j.precision=fp8", "cache.weight_bytes"), 65.97 * 0x1p30, 0.01);
    EXPECT_CONTAINS(trial_rejection(SERVICE, GPT_OSS "jobs.j.precision=bf16").text, "does not fit");
}

/* Llama 3 8B has 8,030M parameters, of which its two embedding tables are 1,051M. */
TEST(weights_take_their_bits_and_their_scales) {
    const double tables = 2 * 128256 * 4096.0, layers = 8030261248.0 - tables;
    static const struct {
        const char *format;
        double bytes;
    } formats[] = {{"bf16", 2}, {"fp8", 1}, {"int8", 1}, {"nvfp4", 0.5 + 1.0 / 16}, {"mxfp4", 0.5 + 1.0 / 32}};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        EXPECT_NEAR(
            of(label_format(LLAMA_8B "jobs.j.precision=null; jobs.j.weight_precision=%s", formats[i].format).text,
               "cache.weight_bytes"),
            2 * tables + formats[i].bytes * layers, 1e-4);
    EXPECT_CONTAINS(trial_rejection(SERVICE, LLAMA_8B "jobs.j.weight_precision=bf16").text, "too wide");
}

TEST(weights_that_must_be_widened_speed_up_decoding_and_not_prefill) {
    const char *narrow = LLAMA_8B USERS(1) TRAFFIC "input_tokens=8000; jobs.j.precision=nvfp4";
    const char *wide = LLAMA_8B USERS(1) TRAFFIC "input_tokens=8000; jobs.j.precision=bf16";
    EXPECT(of(narrow, "itl_s.mean") < 0.7 * of(wide, "itl_s.mean"));
    EXPECT_NEAR(of(narrow, "ttft_s.mean"), of(wide, "ttft_s.mean"), 0.03);
}

TEST(the_cache_has_a_format_of_its_own) {
    const double values = 32 * 2 * 8 * 128;
    EXPECT_EQUAL(of(LLAMA_8B, "cache.token_bytes"), values);
    EXPECT_EQUAL(of(LLAMA_8B "jobs.j.kv_precision=bf16", "cache.token_bytes"), 2 * values);
    EXPECT_EQUAL(of(LLAMA_8B "jobs.j.kv_precision=nvfp4", "cache.token_bytes"), values * 9 / 16);
}

TEST(the_resolved_scenario_keeps_the_formats_that_were_chosen) {
    Trial trial = service_run(LLAMA_8B "jobs.j.precision=null; catalog.llama3-8b.stored_precision=int4");
    EXPECT_CONTAINS(json_text(trial.summary, "jobs.j.layout"), "int4 weights in bf16");
    EXPECT_CONTAINS(json_text(trial.world->scenario.root, "jobs.j.weight_precision"), "int4");
    trial_destroy(&trial);
}
