/* A log must give the job that a scenario would describe. */
#include "analysis/calibration/measurements.h"
#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/trial.h"

#define JOB                                                                                                          \
    "{'cluster': {'platform': 'hgx-h100', 'racks': 1}, 'jobs': {'j': {'gpus': 8, 'segment': 'all', 'global_batch': " \
    "64, 'sequence': 4096, 'check_memory': false, 'model': {'layers': 4, 'hidden': 2048, 'ffn': 8192, 'heads': 16, " \
    "'vocab': 32000}}}}"
#define ARGUMENTS                                                                                               \
    "  num_layers ...... 4\n  hidden_size ...... 2048\n  num_attention_heads ...... 16\n  swiglu ...... True\n" \
    "  world_size ...... 8\n  seq_length ...... 4096\n  global_batch_size ...... 64\n  vocab_size ...... 32000\n"
#define FFN "  ffn_hidden_size ...... 8192\n"
#define ITERATION " iteration 1/1 | elapsed time per iteration (ms): 700.0 | global batch size: 64 |\n"
#define EXPERTS "  num_experts ...... 8\n  moe_router_topk ...... 2\n  expert_model_parallel_size ...... 4\n"
#define OUR_EXPERTS "jobs.j.model.experts=8;jobs.j.model.top_k=2;jobs.j.model.expert_ffn=8192;"
#define KINDS "jobs.j.model.layer_kinds="
#define NEMO_CONFIGURATION                                                                                           \
    "    ************** Experiment configuration ***********\n[NeMo I 10:00:00 x:1] \n    trainer:\n      devices: " \
    "4\n"                                                                                                            \
    "      num_nodes: 2\n    model:\n      num_layers: 4\n      hidden_size: 2048\n      ffn_hidden_size: 8192\n"    \
    "      num_attention_heads: 16\n      num_query_groups: 4\n      activation: fast-swiglu\n      fp8: true\n"     \
    "      encoder_seq_length: 4096\n      global_batch_size: 64\n      kv_channels: null\n      data:\n"            \
    "        num_layers: 9\n[NeMo I 10:00:01 x:1] Padded vocab_size: 32000, original vocab_size: 31999\n"
#define NEMO_STEPS "[NeMo I 10:09:00 x:1] train_step_timing in s: [9.1, 4.6, 0.7, 0.7, 0.7, 0.7]\n"

typedef struct {
    double measured_s, predicted_s;
    Error error;
} Reading;

static Reading read_log(const char *log) {
    Shell shell = shell_create();
    shell_write(&shell, "site.json", JOB);
    shell_write(&shell, "train.log", log);
    Measurements set = {.options.scenario = arena_format(&shell.arena, "%s/site.json", shell.folder)};
    Reading reading = {0};
    if (measurements_read(&set, label_format("%s/train.log", shell.folder).text, &reading.error))
        reading = (Reading){.measured_s = set.all.items[0].measured_s,
                            .predicted_s = measurement_predict_s(&set.all.items[0])};
    measurements_destroy(&set);
    shell_destroy(&shell);
    return reading;
}

TEST(a_log_prices_as_the_scenario_of_its_job) {
    static const char *const cases[][2] = {
        {ARGUMENTS FFN
         "  num_experts ...... [1]\n  topk ...... 1\n[config.py:9:print]  world_size ...... 4\n" ITERATION,
         ""},
        {ARGUMENTS FFN "  num_experts ...... [8]\n  topk ...... 2\n  expert_interval ...... 2\n" ITERATION,
         OUR_EXPERTS "jobs.j.dispatcher=alltoall;" KINDS "{'D': {'mlp': 'dense'}, 'E': {}}"},
        {ARGUMENTS FFN EXPERTS
         "  moe_token_dispatcher_type ...... flex\n  expert_tensor_parallel_size ...... 2\n"
         "  overlap_moe_expert_parallel_comm ...... True\n  moe_router_force_load_balancing ...... True\n" ITERATION,
         OUR_EXPERTS "jobs.j.ep=4;jobs.j.expert_tp=2;jobs.j.expert_overlap=true;jobs.j.expert_imbalance=1"},
        {ARGUMENTS FFN
         "  fp8 ...... hybrid\n  fp8_dot_product_attention ...... True\n  optimizer_cpu_offload ...... True\n"
         "  cpu_offloading_num_layers ...... 3\n" ITERATION,
         "jobs.j.precision=fp8;jobs.j.attention_precision=fp8;jobs.j.offload=['optimizer', "
         "'activations'];jobs.j.offload_layers=3"},
        {ARGUMENTS FFN "  tensor_model_parallel_size ...... 2\n  tp_comm_overlap ...... False\n  overlap_grad_reduce "
                       "...... False\n" ITERATION,
         "jobs.j.tp=2;jobs.j.overlap=false"},
        {ARGUMENTS FFN
         "  pipeline_model_parallel_size ...... 2\n  decoder_first_pipeline_num_layers ...... 1\n" ITERATION,
         "jobs.j.pp=2;jobs.j.layers_per_chunk=[1,3]"},
        {ARGUMENTS FFN
         "  pipeline_model_parallel_size ...... 2\n  pipeline_model_parallel_layout ...... Et*2|(t|)*2L\n" ITERATION,
         "jobs.j.pp=2;jobs.j.vp=2;jobs.j.layers_per_chunk=[2,1,1,0]"},
        {ARGUMENTS FFN "  transformer_impl ...... local\n  use_flash_attn ...... False\n" ITERATION,
         "jobs.j.software=2022.12"},
        {ARGUMENTS FFN " [2024-11-03 01:35:17.99]" ITERATION, "jobs.j.software=2024.11"},
        {ARGUMENTS FFN "  window_size ...... (1024, 0)\n  window_attn_skip_freq ...... 2\n" ITERATION,
         "jobs.j.model.sliding_window=1024"},
        {ARGUMENTS FFN "  experimental_attention_variant ...... gated_delta_net\n"
                       "  linear_attention_freq ...... [1, 1, 1, 0]\n" ITERATION,
         KINDS "{'L': {'mixer': 'linear', 'heads': 32, 'conv_kernel': 4}, 'F': {}};jobs.j.model.pattern=LLLF"},
        {ARGUMENTS FFN "  hybrid_layer_pattern ...... M-*-\n  hybrid_override_pattern ...... None\n" ITERATION,
         KINDS "{'M': {'mixer': 'state_space', 'mlp': 'none', 'heads': 64, 'kv_heads': 8, 'head_dim': 64, 'state_dim': "
               "128}, 'D': {'mixer': 'none'}, 'A': {'mlp': 'none'}};jobs.j.model.pattern=MDAD"},
        {"0:   ffn_hidden_size ....\n1: another task\n0: ...... 81\n0: 92\n0:   tensor_model_para\n"
         "0: llel_size ...... 2\n" ARGUMENTS "7:  iteration 1/1 | elapsed time per iteration (ms): 7\n7: 00.0 |\n",
         "jobs.j.tp=2"},
        {"GPU 0: NVIDIA H100 80GB HBM3 (UUID: 1)\n" NEMO_CONFIGURATION NEMO_STEPS,
         "jobs.j.precision=fp8;jobs.j.model.kv_heads=4"},
        {NEMO_STEPS, ""},
        {"iteration 0/9 | global_batch_size: 64 | train_step_timing in s: 30.5 |\n"
         "iteration 1/9 | global_batch_size: 64 | train_step_timing in s: 0.7 |\n",
         ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Reading reading = read_log(cases[i][0]);
        EXPECT_THAT(!*reading.error.text, "%s", reading.error.text);
        EXPECT_NEAR(reading.measured_s, 0.7, 1e-12);
        EXPECT_NEAR(reading.predicted_s, trial_value(JOB, cases[i][1], "jobs.j.step_time_s"), 1e-9);
    }
}

TEST(a_log_that_cannot_be_trusted_is_refused_at_its_line) {
    static const char *const cases[][2] = {
        {"|   0  NVIDIA B200      Off |\n" ARGUMENTS FFN ITERATION, ":1: the log is from \"NVIDIA B200\""},
        {NEMO_STEPS "GPU 0: NVIDIA A100-SXM4-80GB (UUID: 1)\n", ":2: the log is from \"NVIDIA A100-SXM4-80GB\""},
        {"  ffn_hidden_size ......\n" ARGUMENTS ITERATION, ":1: ffn_hidden_size has no value"},
        {ARGUMENTS FFN "  experimental_attention_variant ...... retention\n" ITERATION, "\"retention\""},
        {ARGUMENTS FFN "  bf16 ...... False\n  fp16 ...... False\n" ITERATION, "in fp32"},
        {ARGUMENTS FFN "  hybrid_layer_pattern ...... M-X-\n" ITERATION, "of the kind \"X\""},
        {"train_step_timing in s: [9.1, 4.\n", "cut short"},
        {"train_step_timing in s\n", "no step's time"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT_CONTAINS(read_log(cases[i][0]).error.text, cases[i][1]);
}
