/* Recompute, FSDP, overlap, number formats, windows and offloading, each against what it must do to the step. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#define DENSE                                                                                                 \
    "{'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'jobs': {'j': {'model': 'llama3-70b', 'gpus': 64, " \
    "'global_batch': 256, 'sequence': 8192, 'check_memory': false}}}"

static double of(const char *overrides, const char *key) {
    return trial_value(DENSE, overrides, label_format("jobs.j.%s", key).text);
}

static double ratio(const char *with, const char *without, const char *key) {
    return of(with, key) / of(without, key);
}

TEST(full_recompute_adds_a_forward_pass_and_keeps_only_each_layers_input) {
    EXPECT_NEAR(ratio("jobs.j.recompute=full", "", "step_s.matmul"), 4.0 / 3, 0.01);
    const double inputs = 80 * 2.0 * 8192 * 8192, kept = of("jobs.j.recompute=full", "memory_bytes.activations");
    EXPECT(kept > inputs && kept < 2 * inputs);
    EXPECT_EQUAL(ratio("jobs.j.recompute=selective", "", "step_s.matmul"), 1);
    EXPECT(ratio("jobs.j.recompute=selective", "", "step_s.attention") > 1.2);
}

TEST(fsdp_holds_its_shard_and_two_layers_and_pays_in_transfers) {
    EXPECT_NEAR(ratio("jobs.j.fsdp=64", "", "memory_bytes.weights"), 1.0 / 64 + 2.0 / 80, 1e-9);
    EXPECT(of("jobs.j.fsdp=64", "step_s.fsdp") > 0 && of("", "step_s.fsdp") == 0);
    EXPECT_CONTAINS(trial_rejection(DENSE, "jobs.j.fsdp=48").text, "fsdp");
}

TEST(without_overlap_a_transfer_is_exposed_whole) {
    EXPECT_NEAR(
        ratio("jobs.j.tp=4; catalog.megatron.tp_exposed=0.25", "jobs.j.tp=4; jobs.j.overlap=false", "step_s.tp"), 0.25,
        1e-9);
}

TEST(overlap_never_slows_a_step_and_can_be_turned_off_for_one_kind_of_transfer) {
    const char *small = "cluster={'platform': 'hgx-h100', 'racks': 16}; jobs.j.model=llama3-8b; jobs.j.gpus=512; "
                        "jobs.j.global_batch=512; jobs.j.sequence=256";
    EXPECT(ratio(label_format("%s; jobs.j.overlap=false", small).text, small, "step_time_s") >= 1);
    const char *one = "jobs.j.tp=4; jobs.j.overlap_except=['dp']";
    EXPECT_EQUAL(ratio(one, "jobs.j.tp=4; jobs.j.overlap=false", "step_s.dp"), 1);
    EXPECT_EQUAL(ratio(one, "jobs.j.tp=4", "step_s.tp"), 1);
}

TEST(nvfp4_is_faster_than_fp8_and_needs_a_gpu_that_has_it) {
    const double share = ratio("jobs.j.precision=nvfp4", "jobs.j.precision=fp8", "step_s.matmul");
    EXPECT(share > 1.0 / 3 && share < 0.8); /* GB300's FP4 peak is three times its FP8 peak */
    EXPECT_CONTAINS(trial_rejection(DENSE, "cluster={'platform': 'hgx-h100', 'racks': 2}; jobs.j.precision=nvfp4").text,
                    "nvfp4");
}

TEST(a_window_costs_the_scores_that_it_keeps) {
    double scores = 0;
    for (int query = 1; query <= 8192; query++)
        scores += query < 1024 ? query : 1024;
    const char *no_start = "catalog.megatron.attention_start_keys=0";
    const Label window =
        label_format("%s; catalog.llama3-70b={'sliding_window': 1024, 'full_attention_every': 'never'}", no_start);
    EXPECT_NEAR(ratio(window.text, no_start, "step_s.attention"), scores / (8192.0 * 8193 / 2), 1e-3);
}

TEST(uneven_experts_cost_in_proportion_to_the_busiest_gpus_excess) {
    const char *moe = "jobs.j.model=qwen3-235b-a22b; jobs.j.ep=64; jobs.j.expert_imbalance=";
    EXPECT_EQUAL(of(label_format("%s1", moe).text, "step_s.imbalance"), 0);
    EXPECT_NEAR(ratio(label_format("%s2", moe).text, label_format("%s1.5", moe).text, "step_s.imbalance"), 2, 0.05);
}

/* A causal query sees half the sequence. The two jobs have the same tokens. */
TEST(attention_is_less_efficient_on_a_short_sequence) {
    const char *start = "catalog.megatron.attention_start_keys=500";
    EXPECT_NEAR(ratio(label_format("%s; jobs.j.sequence=1024; jobs.j.global_batch=2048", start).text, start,
                      "step_s.attention"),
                (512 + 500.0) / (4096 + 500.0), 1e-3);
}

TEST(fp8_attention_speeds_up_the_products_and_not_the_softmax) {
    const char *kernel = "catalog.megatron={'fp8_attention_gain': 2, 'softmax_yearly_gain': 0}; "
                         "catalog.blackwell-ultra.softmax_width=64";
    EXPECT_NEAR(ratio(label_format("%s; jobs.j.attention_precision=fp8", kernel).text, kernel, "step_s.attention"),
                (128 + 64.0) / (256 + 64.0), 1e-9);
    EXPECT_CONTAINS(
        trial_rejection(DENSE, "cluster={'platform': 'hgx-a100', 'racks': 2}; jobs.j.attention_precision=fp8").text,
        "no attention in fp8");
}

TEST(offloaded_activations_leave_the_gpu_and_cross_the_hosts_link_twice) {
    const char *slow_link = "catalog.gb300-nvl72.host_link_bandwidth=1 GB/s; jobs.j.offload=activations";
    const double kept = of("", "memory_bytes.activations"), logits = 2.0 * 8192 * 128256, layer = (kept - logits) / 80;
    EXPECT_NEAR(of(slow_link, "memory_bytes.activations"), logits + 2 * layer, 1e-9);
    EXPECT(of(slow_link, "step_s.offload") > 0.9 * of(slow_link, "step_time_s"));
    EXPECT_NEAR(of(slow_link, "step_time_s"), 4 * 2 * 80 * layer / 1e9, 0.03);
    EXPECT_NEAR(of("jobs.j.offload=activations; jobs.j.offload_layers=30", "memory_bytes.activations"),
                kept - (30 - 2) * layer, 1e-9);
}

TEST(an_offloaded_optimiser_takes_no_memory_and_more_time) {
    EXPECT_EQUAL(of("jobs.j.offload=optimizer", "memory_bytes.optimizer"), 0);
    EXPECT(ratio("jobs.j.offload=optimizer", "", "step_s.optimizer") > 2);
}

TEST(a_framework_has_constants_of_its_own) {
    const char *titan = "jobs.j.framework=torchtitan; catalog.torchtitan.attention_share=";
    EXPECT_NEAR(ratio(label_format("%s0.4", titan).text, label_format("%s0.8", titan).text, "step_s.attention"), 2,
                1e-9);
    EXPECT_EQUAL(ratio("catalog.torchtitan.attention_share=0.4", "", "step_time_s"), 1);
    EXPECT_CONTAINS(trial_rejection(DENSE, "jobs.j.framework=torchtitn").text, "did you mean \"torchtitan\"");
}
