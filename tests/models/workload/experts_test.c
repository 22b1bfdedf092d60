/* What a layer of experts costs beyond its FLOPs, and the options that change it. */
#include "tests/support/expect.h"
#include "tests/support/trial.h"

#include <gsl/gsl_cdf.h>

/* One micro-batch of 4,096 tokens through 48 layers, each with 128 experts of width 768 and 8 for a token. */
#define MOE                                                                                                        \
    "{'cluster': {'platform': 'hgx-h100', 'racks': 1}, 'jobs': {'j': {'model': 'qwen3-30b-a3b', 'gpus': 8, 'ep': " \
    "8, 'global_batch': 8, 'sequence': 4096, 'expert_imbalance': 1, 'check_memory': false}}}"

static double of(const char *overrides, const char *key) {
    return trial_value(MOE, overrides, label_format("jobs.j.%s", key).text);
}

static double sorting_s(const char *overrides) {
    return of(label_format("catalog.megatron.sorting_traffic=1; %s", overrides).text, "step_s.elementwise") -
           of(label_format("catalog.megatron.sorting_traffic=0; %s", overrides).text, "step_s.elementwise");
}

TEST(sorting_tokens_costs_the_same_however_wide_the_experts_are) {
    const double bytes = 16.0 * 48 * 4096 * 8 * 2048, plain_s = sorting_s("catalog.megatron.expert_yearly_gain=0");
    EXPECT_NEAR(plain_s, bytes / 3.35e12, 1e-9);
    EXPECT_NEAR(sorting_s("catalog.megatron.expert_yearly_gain=0; catalog.qwen3-30b-a3b.expert_ffn=32768"), plain_s,
                1e-9);
    EXPECT_NEAR(sorting_s("catalog.megatron.expert_yearly_gain=0; jobs.j.dispatcher=alltoall"), 2 * plain_s, 1e-9);
}

TEST(a_slow_host_sets_the_step_whatever_the_micro_batch_holds) {
    const char *slow_host = "catalog.megatron.layer_launch=0 s; catalog.hopper.expert_launch=1 s";
    EXPECT_NEAR(of(slow_host, "step_time_s"), 48, 0.01);
    EXPECT_NEAR(of(label_format("%s; jobs.j.sequence=8192", slow_host).text, "step_time_s"), 48, 0.01);
}

TEST(splitting_the_experts_divides_their_weights_as_spreading_them_does) {
    const char *split = "jobs.j.ep=2; jobs.j.expert_tp=4";
    const double experts_bytes = 2 * 48 * 128 * 3 * 2048 * 768.0;
    EXPECT_NEAR(of("jobs.j.ep=2", "memory_bytes.weights") - of(split, "memory_bytes.weights"),
                experts_bytes / 2 - experts_bytes / 8, 1e-9);
    EXPECT_NEAR(of(split, "memory_bytes.weights"), of("", "memory_bytes.weights"), 1e-12);
    EXPECT(of(split, "step_s.ep") > of("jobs.j.ep=2", "step_s.ep"));
    EXPECT_CONTAINS(trial_rejection(MOE, "jobs.j.expert_tp=2").text, "expert_tp");
}

TEST(recomputing_whole_blocks_dispatches_and_combines_a_third_time) {
    EXPECT_NEAR(of("jobs.j.overlap=false; jobs.j.recompute=moe", "step_s.ep") / of("jobs.j.overlap=false", "step_s.ep"),
                6.0 / 4, 1e-9);
    EXPECT(of("jobs.j.recompute=moe", "memory_bytes.activations") <
           of("jobs.j.recompute=moe_act", "memory_bytes.activations"));
}

/* Each of the 8 GPUs has 16 experts, and each expert's load is drawn with a spread of 40%. */
TEST(real_routing_waits_for_the_busiest_of_the_gpus) {
    enum { DRAWS = 20000 };
    RandomStream stream = random_stream(1, "test", "routing");
    double excess = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        double busiest = -INFINITY;
        for (int gpu = 0; gpu < 8; gpu++) {
            double load = 0;
            for (int expert = 0; expert < 16; expert++)
                load += gsl_cdf_gaussian_Pinv((trial_pick(&stream, 10000) + 0.5) / 10000, 0.4) / 16;
            busiest = fmax(busiest, load);
        }
        excess += busiest / DRAWS;
    }
    EXPECT_NEAR(of("catalog.megatron.routing_spread=0.4; jobs.j.expert_imbalance=null", "step_s.imbalance"),
                excess * of("jobs.j.expert_imbalance=2", "step_s.imbalance"), 0.03);
}

TEST(a_single_micro_batch_has_no_other_to_hide_its_dispatch_behind) {
    EXPECT_EQUAL(of("jobs.j.expert_overlap=true", "step_s.ep"), of("jobs.j.expert_overlap=false", "step_s.ep"));
    EXPECT_NEAR(of("jobs.j.expert_overlap=true; jobs.j.global_batch=32; catalog.megatron.ep_exposed=0.2", "step_s.ep"),
                (1 + 3 * 0.2) * of("jobs.j.expert_overlap=false", "step_s.ep"), 1e-9);
}

TEST(uneven_routing_is_not_called_jitter) {
    const char *wide = "cluster.racks=8; jobs.j.gpus=256; jobs.j.global_batch=256; "
                       "catalog.megatron.jitter_per_doubling=0; jobs.j.expert_imbalance=auto";
    EXPECT_NEAR(of(wide, "step_s.jitter"), 0, 1e-12);
    EXPECT(of(wide, "step_s.imbalance") > 0.1 * of(wide, "step_time_s"));
}

TEST(experts_on_a_framework_that_was_measured_without_them_are_marked) {
    Trial trial = trial_create(MOE, (WorldOptions){0}, "%s", "jobs.j.framework=maxtext");
    EXPECT_CONTAINS(json_text(trial_run(&trial), "jobs.j.unmeasured_layers"), "experts on maxtext");
    trial_destroy(&trial);
}
