#include "tests/support/expect.h"
#include "tests/support/service.h"
#include "tests/support/shell.h"

#include <ctype.h>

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

#define SMALL                                                                                                          \
    "'num_hidden_layers': 8, 'hidden_size': 1024, 'intermediate_size': 2048, 'num_attention_heads': 8, 'vocab_size': " \
    "1000"

/* What `rackcast catalog` reads from a file. The caller deletes it. */
static cJSON *read_sheet(Shell *shell, const char *config) {
    shell_write(shell, "config.json", config);
    const Outcome outcome = shell_run(shell, "rackcast catalog config.json --json");
    EXPECT_THAT(outcome.status == 0, "%s", outcome.err);
    return cJSON_Parse(outcome.out);
}

/* The sizes are from each model's config.json, and the counts are those in its name or its usual description. */
TEST(models_have_their_published_parameters) {
    static const struct {
        const char *config;
        double total, active;
    } cases[] = {
        /* Gemma 2 2B, which ties its embeddings without saying so. */
        {.config = "{'model_type': 'gemma2', 'hidden_size': 2304, 'intermediate_size': 9216, 'num_hidden_layers': 26, "
                   "'num_attention_heads': 8, 'vocab_size': 256000}",
         .total = 2.61e9,
         .active = 2.61e9},
        /* Qwen3.5-397B-A17B */
        {.config = "{'model_type': 'qwen3_5_moe', 'vision_config': {}, 'text_config': {'hidden_size': 4096, "
                   "'num_hidden_layers': 60, 'num_attention_heads': 32, 'linear_num_value_heads': 64, 'num_experts': "
                   "512, 'num_experts_per_tok': 10, 'moe_intermediate_size': 1024, 'shared_expert_intermediate_size': "
                   "1024, 'vocab_size': 248320}}",
         .total = 397e9,
         .active = 17e9},
        /* Llama 4 Maverick, whose every other layer is dense. */
        {.config = "{'model_type': 'llama4_text', 'hidden_size': 5120, 'intermediate_size': 8192, 'num_hidden_layers': "
                   "48, 'num_attention_heads': 40, 'num_local_experts': 128, 'interleave_moe_layer_step': 2, "
                   "'vocab_size': 202048}",
         .total = 400e9,
         .active = 17e9},
        /* DeepSeek-V4-Flash */
        {.config = "{'model_type': 'deepseek_v4', 'hidden_size': 4096, 'num_hidden_layers': 43, 'num_attention_heads': "
                   "64, 'n_routed_experts': 256, 'moe_intermediate_size': 2048, 'vocab_size': 129280}",
         .total = 284e9,
         .active = 13e9},
        /* Kimi-Linear-48B-A3B */
        {.config = "{'model_type': 'kimi_linear', 'hidden_size': 2304, 'intermediate_size': 9216, 'num_hidden_layers': "
                   "27, 'num_attention_heads': 32, 'num_experts': 256, 'moe_intermediate_size': 1024, 'vocab_size': "
                   "163840, 'layer_types': ['linear_attention', 'linear_attention', 'linear_attention', "
                   "'full_attention']}",
         .total = 48e9,
         .active = 3.1e9},
        /* Gemma 4 26B-A4B, which has 25.2 B without its vision tower. */
        {.config = "{'model_type': 'gemma4_text', 'hidden_size': 2816, 'intermediate_size': 2112, 'num_hidden_layers': "
                   "30, 'num_attention_heads': 16, 'num_key_value_heads': 8, 'num_global_key_value_heads': 2, "
                   "'attention_k_eq_v': true, 'enable_moe_block': true, 'num_experts': 128, 'top_k_experts': 8, "
                   "'moe_intermediate_size': 704, 'hidden_size_per_layer_input': 0}",
         .total = 25.2e9,
         .active = 3.8e9},
    };
    Shell shell = shell_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *sheet = read_sheet(&shell, cases[i].config);
        EXPECT_NEAR(json_number(sheet, "parameters.total"), cases[i].total, 0.03);
        EXPECT_NEAR(json_number(sheet, "parameters.active"), cases[i].active, 0.15);
        cJSON_Delete(sheet);
    }
    shell_destroy(&shell);
}

/* The first letter of each layer's mixer, in capitals if it has experts. */
static Label spell_layers(const cJSON *model) {
    const char *pattern = json_text(model, "pattern");
    Label spelling = {.text = {0}};
    for (size_t layer = 0; *pattern && layer < (size_t)json_number(model, "layers"); layer++) {
        const cJSON *kind = json_find(model, label_format("layer_kinds.%c", pattern[layer % strlen(pattern)]).text);
        const int letter = (unsigned char)*json_text(kind, "mixer");
        spelling.text[layer] = (char)(text_equal(json_text(kind, "mlp"), "experts") ? toupper(letter) : letter);
    }
    return spelling;
}

TEST(each_way_of_listing_layers_is_read) {
    static const char *const cases[][2] = {
        {"'model_type': 'gemma3_text'", "wwwwwfww"},
        {"'model_type': 'mistral'", "wwwwwwww"},
        {"'model_type': 'qwen2', 'use_sliding_window': true, 'max_window_layers': 6", "ffffffww"},
        {"'model_type': 'qwen3_moe', 'num_experts': 8, 'decoder_sparse_step': 2, 'mlp_only_layers': [3]", "fFfffFfF"},
        {"'model_type': 'llama4', 'num_local_experts': 8, 'moe_layers': [1, 2]", "cCCfcccf"},
        {"'model_type': 'qwen3_5'", "lllflllf"},
        {"'model_type': 'deepseek_v32', 'n_routed_experts': 64", "sssSSSSS"},
        {"'model_type': 'step3p5', 'moe_num_experts': 8, 'moe_layers_enum': '4,5'", "ffffFFff"},
        {"'model_type': 'mimo_v2_flash', 'n_routed_experts': 8, 'hybrid_layer_pattern': [0, 1, 1, 1]", "fWWWFWWW"},
        {"'model_type': 'nemotron_h', 'n_routed_experts': 8, 'hybrid_override_pattern': 'M-M*EM-E'", "snsfNsnN"},
        {"'model_type': 'nemotron-nas', 'block_configs': [{'attention': {'n_heads_in_group': 4}, 'ffn': {'ffn_mult': "
         "1.5}}, {'attention': {'no_op': true}, 'ffn': {'ffn_mult': 3}}]",
         "fnfnfnfn"},
    };
    Shell shell = shell_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cJSON *sheet = read_sheet(&shell, arena_format(&shell.arena, "{" SMALL ", %s}", cases[i][0]));
        EXPECT_CONTAINS(spell_layers(json_get(sheet, "model")).text, cases[i][1]);
        cJSON_Delete(sheet);
    }
    shell_destroy(&shell);
}

TEST(the_resolved_scenario_has_the_same_model_without_the_file) {
    Shell shell = shell_create();
    shell_write(&shell, "job.json", JOB);
    shell_write(
        &shell, "config.json",
        "{" SMALL ", 'model_type': 'nemotron_h', 'n_routed_experts': 8, 'moe_latent_size': 256, "
        "'hybrid_override_pattern': 'M-M*EM-E', 'num_nextn_predict_layers': 1, 'max_position_embeddings': 2048}");
    const Outcome first = shell_run(&shell, "rackcast run job.json --set jobs.j.model=config.json --out first");
    EXPECT_CONTAINS(first.err, "a sequence of 4,096 tokens is beyond the model's limit of 2,048");
    EXPECT_CONTAINS(first.out, "no measurement backs");
    cJSON *before = cJSON_Parse(shell_run(&shell, "rm config.json; cat first/summary.json").out);
    cJSON *after = cJSON_Parse(shell_run(&shell, "rackcast run first/scenario.json --json").out);
    EXPECT(cJSON_Compare(json_get(before, "jobs"), json_get(after, "jobs"), true));
    cJSON_Delete(before);
    cJSON_Delete(after);
    shell_destroy(&shell);
}

TEST(a_service_keeps_its_weights_as_stored_and_computes_as_the_platform_can) {
    static const struct {
        const char *quantization, *platform, *layout;
    } cases[] = {
        {.quantization = "null", .platform = "hgx-h100", .layout = "bf16"},
        {.quantization = "{'quant_method': 'fp8'}", .platform = "hgx-h100", .layout = "fp8"},
        {.quantization = "{'quant_method': 'fp8'}", .platform = "hgx-a100", .layout = "fp8 weights in bf16"},
        {.quantization = "{'quant_algo': 'NVFP4'}", .platform = "hgx-b200", .layout = "nvfp4"},
        {.quantization = "{'quant_method': 'mxfp4'}", .platform = "hgx-h100", .layout = "mxfp4 weights in bf16"},
        {.quantization = "{'config_groups': {'g': {'weights': {'num_bits': 8, 'type': 'float'}}}}",
         .platform = "hgx-b200",
         .layout = "fp8"},
    };
    Shell shell = shell_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell_write(
            &shell, "config.json",
            label_format("{" SMALL ", 'model_type': 'llama', 'quantization_config': %s}", cases[i].quantization).text);
        Trial trial = trial_create(SERVICE, (WorldOptions){0},
                                   "duration=1 s;cluster.platform=%s;jobs.j.precision=null;jobs.j.model=%s",
                                   cases[i].platform, shell.folder);
        EXPECT(text_starts_with(json_text(trial_run(&trial), "jobs.j.layout"), cases[i].layout));
        trial_destroy(&trial);
    }
    shell_destroy(&shell);
}

TEST(what_is_not_used_may_be_anything_that_python_writes) {
    Shell shell = shell_create();
    const char *keys = "'first': NaN";
    for (int key = 0; key < 500; key++)
        keys = arena_format(&shell.arena, "%s,'%d0':0,'%d1':0,'%d2':0,'%d3':0,'%d4':0,'%d5':0,'%d6':0,'%d7':0,'%d8':0",
                            keys, key, key, key, key, key, key, key, key, key);
    cJSON_Delete(read_sheet(
        &shell, arena_format(&shell.arena,
                             "{" SMALL
                             ", 'model_type': 'llama', 'limit': [-Infinity, Infinity], 'chat': 'a\\nb', 'huge': {%s}}",
                             keys)));
    shell_destroy(&shell);
}

TEST(what_cannot_be_priced_is_refused_by_name) {
    static const char *const cases[][2] = {
        {"{'model_type': 'rwkv7', 'hidden_size': 8, 'decay_low_rank_dim': 64, 'eos_token_id': 2}",
         "\"rwkv7\", so it cannot price these fields: decay_low_rank_dim;"},
        {"{'model_type': 'mixtral'}", "how many experts"},
        {"{'model_type': 'llama'}", "no num_hidden_layers"},
        {"[]", "no model_type"},
        {"{" SMALL ", 'model_type': 'gemma2', 'sliding_window_pattern': '4'}", "text, not a number"},
        {"{" SMALL ", 'model_type': 'qwen3', 'layer_types': ['retention']}", "\"retention\""},
        {"{" SMALL ", 'model_type': 'llama', 'head_dim': Infinity}", "out of range"},
        {"{" SMALL ", 'model_type': 'llama', 'head_dim': NaN}", "not whole"},
    };
    Shell shell = shell_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell_write(&shell, "config.json", cases[i][0]);
        EXPECT_CONTAINS(trial_rejection(JOB, label_format("jobs.j.model=%s", shell.folder).text).text, cases[i][1]);
    }
    shell_destroy(&shell);
}
