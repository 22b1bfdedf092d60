#include "tests/support/expect.h"
#include "tests/support/shell.h"
#include "tests/support/trial.h"

#define JOB                                                                                                \
    "{'cluster': {'platform': 'gb300-nvl72', 'racks': 1}, 'jobs': {'j': {'gpus': 64, 'global_batch': 64, " \
    "'sequence': 4096, 'check_memory': false}}}"

TEST(a_config_prices_like_the_catalog_entry_of_its_model) {
    static const char *const cases[][2] = {
        {"llama3-70b",
         "{'model_type': 'llama', 'hidden_size': 8192, 'intermediate_size': 28672, 'num_hidden_layers': 80, "
         "'num_attention_heads': 64, 'num_key_value_heads': 8, 'vocab_size': 128256, 'rope_scaling': null}"},
        {"qwen3-30b-a3b",
         "{'model_type': 'qwen3_moe', 'hidden_size': 2048, 'intermediate_size': 6144, 'num_hidden_layers': 48, "
         "'num_attention_heads': 32, 'num_key_value_heads': 4, 'head_dim': 128, 'vocab_size': 151936, 'num_experts': "
         "128, "
         "'num_experts_per_tok': 8, 'moe_intermediate_size': 768, 'sliding_window': null, 'mlp_only_layers': []}"},
        {"gpt-oss-120b",
         "{'model_type': 'gpt_oss', 'hidden_size': 2880, 'intermediate_size': 2880, 'num_hidden_layers': 36, "
         "'num_attention_heads': 64, 'num_key_value_heads': 8, 'head_dim': 64, 'vocab_size': 201088, "
         "'num_local_experts': "
         "128, 'experts_per_token': 4, 'sliding_window': 128, 'layer_types': ['sliding_attention', 'full_attention']}"},
    };
    Shell shell = shell_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell_write(&shell, "config.json", cases[i][1]);
        EXPECT_EQUAL(
            trial_value(JOB, label_format("jobs.j.model=%s/config.json", shell.folder).text, "jobs.j.step_time_s"),
            trial_value(JOB, label_format("jobs.j.model=%s", cases[i][0]).text, "jobs.j.step_time_s"));
    }
    shell_destroy(&shell);
}

TEST(what_cannot_be_modelled_is_refused_by_name) {
    static const char *const cases[][2] = {
        {"{'model_type': 'mamba2'}", "\"mamba2\""},
        {"{'model_type': 'mixtral'}", "how many experts"},
    };
    Shell shell = shell_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell_write(&shell, "config.json", cases[i][0]);
        EXPECT_CONTAINS(trial_rejection(JOB, label_format("jobs.j.model=%s", shell.folder).text).text, cases[i][1]);
    }
    shell_destroy(&shell);
}
