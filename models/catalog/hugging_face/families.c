/* The families of model that are known, and what each means by a field that its files leave out.
 *
 * The defaults are those of the configuration classes in Hugging Face's transformers 5.17. */
#include "models/catalog/hugging_face/config.h"

#include <string.h>

#define TIED "tie_word_embeddings=true "
#define QWEN_WINDOW "use_sliding_window=false sliding_window=4096 max_window_layers=28 "
#define QWEN_LINEAR                                                                          \
    "head_dim=256 attn_output_gate=true full_attention_interval=4 linear_conv_kernel_dim=4 " \
    "linear_key_head_dim=128 linear_value_head_dim=128 linear_num_key_heads=16 linear_num_value_heads=32 "
#define LATENT "kv_lora_rank=512 qk_rope_head_dim=64 "
#define DEEPSEEK LATENT "q_lora_rank=1536 qk_nope_head_dim=128 v_head_dim=128 "
#define DEEPSEEK_V3 DEEPSEEK "n_shared_experts=1 num_experts_per_tok=8 first_k_dense_replace=3 n_group=8 topk_group=4 "
#define GLM_LATENT LATENT "qk_nope_head_dim=192 v_head_dim=256 n_shared_experts=1 "
#define INDEXER "index_topk=2048 index_head_dim=128 "
#define GEMMA TIED "head_dim=256 num_key_value_heads=4 "

static const ModelFamily families[] = {
    {.types = "llama olmo2 granite nemotron-nas"},
    {.types = "mistral ministral",
     .defaults = "num_key_value_heads=8 sliding_window=4096",
     .windows = WINDOWS_EVERYWHERE},
    {.types = "ministral3", .defaults = "num_key_value_heads=8 head_dim=128", .windows = WINDOWS_EVERYWHERE},
    {.types = "mixtral phimoe",
     .defaults = "num_key_value_heads=8 num_experts_per_tok=2",
     .windows = WINDOWS_EVERYWHERE,
     .experts = true},
    {.types = "mistral4",
     .defaults = "kv_lora_rank=256 q_lora_rank=1024 qk_rope_head_dim=64 qk_nope_head_dim=64 v_head_dim=128 "
                 "n_shared_experts=1 num_experts_per_tok=4",
     .experts = true},
    {.types = "llama4",
     .defaults = "num_key_value_heads=8 head_dim=128 dense_intermediate_size=16384 num_experts_per_tok=1 "
                 "n_shared_experts=1 attention_chunk_size=8192 no_rope_layer_interval=4",
     .windows = WINDOWS_CHUNKED,
     .experts = true},
    {.types = "qwen2 qwen2_vl qwen2_5_vl mimo", .defaults = QWEN_WINDOW, .windows = WINDOWS_LATE},
    {.types = "qwen3 qwen3_vl", .defaults = QWEN_WINDOW "head_dim=128", .windows = WINDOWS_LATE},
    {.types = "qwen2_moe",
     .defaults = QWEN_WINDOW "moe_intermediate_size=1408 shared_expert_intermediate_size=5632 num_experts_per_tok=4",
     .windows = WINDOWS_EARLY,
     .experts = true},
    {.types = "qwen3_moe qwen3_vl_moe",
     .defaults = QWEN_WINDOW "num_key_value_heads=4 moe_intermediate_size=768 num_experts_per_tok=8",
     .windows = WINDOWS_EVERYWHERE,
     .experts = true},
    {.types = "qwen3_5", .defaults = QWEN_LINEAR "num_key_value_heads=4"},
    {.types = "qwen3_5_moe",
     .defaults = QWEN_LINEAR "num_key_value_heads=2 shared_expert_intermediate_size=512 num_experts_per_tok=8",
     .experts = true},
    {.types = "qwen3_next",
     .defaults = QWEN_LINEAR "num_key_value_heads=2 shared_expert_intermediate_size=512 num_experts_per_tok=10",
     .experts = true},
    {.types = "deepseek_v2", .defaults = DEEPSEEK "n_shared_experts=2", .experts = true},
    {.types = "deepseek_v3 kimi_k2 kimi_k25", .defaults = DEEPSEEK_V3, .experts = true},
    {.types = "deepseek_v32", .defaults = DEEPSEEK_V3 INDEXER "index_n_heads=64", .experts = true},
    {.types = "deepseek_v4 deepseek_ref",
     .defaults = "num_key_value_heads=1 head_dim=512 q_lora_rank=1024 o_lora_rank=1024 o_groups=8 sliding_window=128 "
                 "index_n_heads=64 index_head_dim=128 index_topk=512 n_shared_experts=1 num_experts_per_tok=6",
     .experts = true},
    {.types = "kimi_linear kimi_k3",
     .defaults = LATENT "qk_nope_head_dim=128 v_head_dim=128 n_shared_experts=1 num_experts_per_tok=8 "
                        "first_k_dense_replace=1 linear_head_dim=128 linear_num_heads=32 linear_conv_kernel_dim=4",
     .experts = true},
    {.types = "glm4", .defaults = "num_key_value_heads=2 head_dim=128"},
    {.types = "glm4v", .defaults = "num_key_value_heads=2"},
    {.types = "glm4_moe glm4v_moe",
     .defaults = "num_key_value_heads=8 n_shared_experts=1 num_experts_per_tok=8 first_k_dense_replace=1",
     .experts = true},
    {.types = "glm4_moe_lite",
     .defaults = GLM_LATENT "q_lora_rank=768 num_experts_per_tok=4 first_k_dense_replace=1",
     .experts = true},
    {.types = "glm_moe_dsa",
     .defaults = GLM_LATENT INDEXER "q_lora_rank=2048 index_n_heads=32 num_experts_per_tok=8 first_k_dense_replace=3 "
                                    "index_skip_topk_offset=2",
     .experts = true},
    {.types = "gpt_oss",
     .defaults = "num_key_value_heads=8 head_dim=64 sliding_window=128 sliding_window_pattern=2 num_experts_per_tok=4 "
                 "expert_mlp_bias=true",
     .windows = WINDOWS_PERIODIC,
     .experts = true},
    {.types = "gemma", .defaults = TIED "head_dim=256"},
    {.types = "gemma2", .defaults = GEMMA "sliding_window=4096 sliding_window_pattern=2", .windows = WINDOWS_PERIODIC},
    {.types = "gemma3",
     .defaults = GEMMA "sliding_window=4096 sliding_window_pattern=6 num_attention_heads=8 vocab_size=262208 "
                       "max_position_embeddings=131072",
     .windows = WINDOWS_PERIODIC},
    {.types = "gemma4",
     .defaults = GEMMA "sliding_window=512 sliding_window_pattern=6 num_attention_heads=8 vocab_size=262144 "
                       "global_head_dim=512 hidden_size_per_layer_input=256",
     .windows = WINDOWS_PERIODIC},
    {.types = "gemma4_unified",
     .defaults = GEMMA "sliding_window=1024 sliding_window_pattern=6 global_head_dim=512",
     .windows = WINDOWS_PERIODIC},
    {.types = "minimax minimax_m1 minimax_text_01",
     .defaults = "num_key_value_heads=8 num_experts_per_tok=2 full_attention_interval=2",
     .experts = true},
    {.types = "minimax_m2", .defaults = "num_key_value_heads=8 head_dim=128 num_experts_per_tok=8", .experts = true},
    {.types = "minimax_m3 minimax_m3_vl",
     .defaults = "num_key_value_heads=4 head_dim=128 num_experts_per_tok=4 dense_intermediate_size=12288 "
                 "shared_expert_intermediate_size=3072 index_n_heads=4 index_head_dim=128 index_block_size=128 "
                 "index_topk_blocks=16",
     .experts = true},
    {.types = "mimo_v2_flash mimo_v2",
     .defaults = "num_key_value_heads=4 swa_num_key_value_heads=8 head_dim=192 v_head_dim=128 sliding_window=128 "
                 "sliding_window_pattern=6 num_experts_per_tok=8 first_k_dense_replace=1",
     .windows = WINDOWS_PERIODIC,
     .experts = true},
    {.types = "step3p5 step3p7",
     .defaults = "num_key_value_heads=8 head_dim=128 num_experts_per_tok=8 shared_expert_intermediate_size=1280 "
                 "first_k_dense_replace=3",
     .experts = true},
    {.types = "nemotron", .activation = "squared_relu"},
    {.types = "nemotron_h",
     .defaults = "num_key_value_heads=8 head_dim=128 ssm_state_size=128 mamba_num_heads=128 mamba_head_dim=64 "
                 "n_groups=8 conv_kernel=4 shared_expert_intermediate_size=7688 num_experts_per_tok=2",
     .activation = "squared_relu",
     .half_layers = true},
    {.types = "granitemoe granitemoeshared granitemoehybrid", .defaults = "num_experts_per_tok=2", .experts = true},
    {.types = "laguna",
     .defaults = "num_key_value_heads=8 head_dim=128 sliding_window=512 shared_expert_intermediate_size=512 "
                 "num_experts_per_tok=8 first_k_dense_replace=1",
     .experts = true},
    {.types = "phi3", .windows = WINDOWS_EVERYWHERE},
    {.types = "olmo3", .defaults = "sliding_window=4096 sliding_window_pattern=4", .windows = WINDOWS_PERIODIC},
    {.types = "olmoe", .defaults = "num_experts_per_tok=8", .experts = true},
    {.types = "cohere", .defaults = TIED},
    {.types = "cohere2", .defaults = TIED "sliding_window=4096 sliding_window_pattern=4", .windows = WINDOWS_PERIODIC},
    {.types = "seed_oss", .defaults = "num_key_value_heads=8 head_dim=128"},
    {.types = "smollm3", .defaults = TIED "num_key_value_heads=4"},
    {.types = "gpt2", .defaults = TIED, .activation = "gelu"},
};

/* A field's usual name, and then the names or paths that it has in other families. */
static const char *const synonyms[] = {
    "num_hidden_layers n_layer",
    "hidden_size n_embd",
    "intermediate_size n_inner",
    "dense_intermediate_size intermediate_size_mlp",
    "num_attention_heads n_head",
    "num_key_value_heads num_attention_groups",
    "head_dim attention_head_dim",
    "max_position_embeddings n_positions model_max_length",
    "num_experts n_routed_experts num_local_experts moe_num_experts",
    "num_experts_per_tok experts_per_token num_experts_per_token top_k_experts moe_top_k",
    "n_shared_experts num_shared_experts",
    "shared_expert_intermediate_size shared_intermediate_size moe_shared_expert_intermediate_size share_expert_dim",
    "shared_expert_intermediate_size share_expert_dims",
    "moe_latent_size routed_expert_hidden_size",
    "n_group num_expert_group",
    "decoder_sparse_step interleave_moe_layer_step",
    "moe_layers moe_layers_enum",
    "num_nextn_predict_layers mtp_num_hidden_layers num_mtp_layers",
    "layer_types layers_block_type",
    "sliding_window sliding_window_size",
    "sliding_window_pattern _sliding_window_pattern",
    "swa_num_attention_heads num_sliding_attention_heads attention_other_setting.num_attention_heads",
    "attn_output_gate attention_output_gate mla_use_output_gate",
    "indexer_types index_topk_pattern",
    "index_n_heads sparse_attention_config.sparse_num_index_heads",
    "index_head_dim sparse_attention_config.sparse_index_dim",
    "index_block_size sparse_attention_config.sparse_block_size",
    "index_topk_blocks sparse_attention_config.sparse_topk_blocks",
    "linear_num_heads linear_attn_config.num_heads",
    "linear_head_dim linear_attn_config.head_dim",
    "linear_conv_kernel_dim linear_attn_config.short_conv_kernel_size",
    "mamba_num_heads mamba_n_heads",
    "mamba_head_dim mamba_d_head",
    "ssm_state_size mamba_d_state",
    "n_groups mamba_n_groups",
    "conv_kernel mamba_d_conv",
    "rope_scaling rope_parameters",
};

/* Fields that every family reads alike, and pieces of the names of fields that do not bear on a price. */
static const char plain_fields[] = "model_type vocab_size num_hidden_layers hidden_size intermediate_size head_dim "
                                   "num_attention_heads num_key_value_heads max_position_embeddings hidden_act";
static const char *const harmless[] = {
    "token", "architectures", "auto_map", "dtype",    "dropout", "_eps",  "initializer",  "use_cache", "version",
    "rope_", "bias",          "_name_or", "tie_word", "label",   "_loss", "quantization", "output_",   "pretraining"};

/* Takes the first word off a list of words with spaces between. "" at the list's end. */
static Label take_word(const char **words) {
    const size_t length = strcspn(*words, " ");
    const Label word = label_format("%.*s", (int)length, *words);
    *words += length + strspn(*words + length, " ");
    return word;
}

static bool is_given(const cJSON *field) {
    return field && !cJSON_IsNull(field);
}

static void gather_synonyms(cJSON *fields, const char *names) {
    const Label usual = take_word(&names);
    while (*names && !is_given(json_get(fields, usual.text))) {
        const cJSON *field = json_find(fields, take_word(&names).text);
        if (!field)
            continue;
        cJSON_DeleteItemFromObjectCaseSensitive(fields, usual.text);
        cJSON_AddItemToObject(fields, usual.text, memory_checked(cJSON_Duplicate(field, true)));
    }
}

/* A null is a value, and means "none". */
static void add_defaults(Document *document, cJSON *fields, const char *defaults) {
    while (defaults && *defaults) {
        Label name = take_word(&defaults);
        char *value = strchr(name.text, '=');
        *value++ = '\0';
        if (!json_get(fields, name.text))
            document_choose(document, fields, name.text, value);
    }
}

static bool needs_a_family(const cJSON *field) {
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (strstr(field->string, harmless[i]))
            return false;
    return is_given(field) && !cJSON_IsFalse(field) && !text_has_word(plain_fields, field->string);
}

static void reject_family(Document *document, const cJSON *type, const cJSON *fields) {
    Label unknown = {.text = {0}};
    for (const cJSON *field = fields->child; field; field = field->next)
        if (needs_a_family(field))
            label_list(&unknown, text_tidy(field->string).text);
    document_reject(document, type,
                    "rackcast does not know the family \"%s\", so it cannot price %s%s\n"
                    "if it is built like a family in docs/models.md, give a copy of the file that model_type; or "
                    "describe the model in an object",
                    text_tidy(type->valuestring).text, *unknown.text ? "these fields: " : "its layers", unknown.text);
}

const ModelFamily *config_identify(Document *document, const cJSON *type, cJSON *fields) {
    Label name = text_tidy(type->valuestring);
    if (text_ends_with(name.text, "_text"))
        name.text[strlen(name.text) - strlen("_text")] = '\0';
    for (const ModelFamily *family = families; family < families + COUNT_OF(families); family++) {
        if (!text_has_word(family->types, name.text))
            continue;
        for (size_t i = 0; i < COUNT_OF(synonyms); i++)
            gather_synonyms(fields, synonyms[i]);
        add_defaults(document, fields, family->defaults);
        return family;
    }
    reject_family(document, type, fields);
    return NULL;
}
