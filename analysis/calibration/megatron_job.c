/* The job that a list of Megatron's arguments describes. */
#include "analysis/calibration/training_log.h"

#define OF_EXPERTS "num_experts"

/* Our key, that of Megatron or Megatron-DeepSpeed, and the argument that must be set for it to count. */
static const char *const keys[][3] = {
    {"gpus", "world_size"},
    {"tp", "tensor_model_parallel_size"},
    {"pp", "pipeline_model_parallel_size"},
    {"cp", "context_parallel_size"},
    {"ep", "expert_model_parallel_size"},
    {"ep", "moe_expert_parallel_size", OF_EXPERTS},
    {"expert_tp", "expert_tensor_parallel_size", OF_EXPERTS},
    {"cp", "ds_sequence_parallel_size"},
    {"micro_batch", "micro_batch_size"},
    {"global_batch", "global_batch_size"},
    {"sequence", "seq_length"},
    {"model.layers", "num_layers"},
    {"model.hidden", "hidden_size"},
    {"model.ffn", "ffn_hidden_size"},
    {"model.heads", "num_attention_heads"},
    {"model.head_dim", "kv_channels"},
    {"model.vocab", "vocab_size"},
    {"model.vocab", "padded_vocab_size"},
    {"model.kv_heads", "num_key_value_heads"},
    {"model.kv_heads", "num_query_groups", "group_query_attention"},
    {"model.expert_groups", "moe_router_num_groups", "moe_router_group_topk"},
    {"model.top_k_groups", "moe_router_group_topk", OF_EXPERTS},
    {"model.expert_hidden", "moe_latent_size", OF_EXPERTS},
    {"model.shared_ffn", "moe_shared_expert_intermediate_size", OF_EXPERTS},
    {"model.top_k", "topk", OF_EXPERTS},
    {"model.top_k", "moe_router_topk", OF_EXPERTS},
    {"model.expert_ffn", "ffn_hidden_size", OF_EXPERTS},
    {"model.expert_ffn", "moe_ffn_hidden_size", OF_EXPERTS},
    {"model.mtp_layers", "mtp_num_layers"},
    {"model.q_lora_rank", "q_lora_rank", "multi_latent_attention"},
    {"model.kv_lora_rank", "kv_lora_rank", "multi_latent_attention"},
    {"model.qk_nope_dim", "qk_head_dim", "multi_latent_attention"},
    {"model.qk_rope_dim", "qk_pos_emb_head_dim", "multi_latent_attention"},
    {"model.v_head_dim", "v_head_dim", "multi_latent_attention"},
    {"fsdp", "data_parallel_size", "use_megatron_fsdp"},
    {"fsdp", "data_parallel_size", "use_custom_fsdp"},
    {"fsdp", "data_parallel_size", "use_torch_fsdp2"},
};

bool megatron_shapes_the_job(const char *argument) {
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equal(keys[i][1], argument))
            return true;
    return text_starts_with(argument, "recompute_") || text_starts_with(argument, "linear_") ||
           text_has_word("virtual_pipeline_model_parallel_size pipeline_model_parallel_layout "
                         "fp8 fp8_recipe num_experts moe_layer_freq window_size hybrid_layer_pattern "
                         "hybrid_override_pattern experimental_attention_variant",
                         argument);
}

bool megatron_has_model(const cJSON *arguments) {
    return json_get(arguments, "num_layers") || *megatron_hybrid_pattern(arguments);
}

static bool holds(const cJSON *arguments, const char *condition) {
    if (text_equal(condition, OF_EXPERTS))
        return megatron_experts(arguments) > 0;
    return json_get(arguments, condition) && !text_equal(json_text(arguments, condition), "False");
}

static void copy_arguments(const cJSON *arguments, Recipe *recipe) {
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *key = keys[i][0], *argument = keys[i][1], *condition = keys[i][2];
        if (json_get(arguments, argument) && (!condition || holds(arguments, condition)))
            recipe_set_written(recipe, label_format("jobs.j.%s", key).text,
                               arena_format(recipe->arena, "%s", json_text(arguments, argument)));
    }
}

static void describe_model(const cJSON *arguments, Recipe *recipe) {
    const bool gated = argument_is_true(arguments, "swiglu") || argument_is_true(arguments, "quick_geglu");
    recipe_set_text(recipe, "jobs.j.model.activation", gated ? "silu" : "gelu");
    recipe_set_flag(recipe, "jobs.j.model.tied",
                    text_equal(json_text(arguments, "untie_embeddings_and_output_weights"), "False"));
    recipe_set_estimate(recipe, "jobs.j.model.experts", megatron_experts(arguments));
}

bool megatron_describe_job(const MeasurementOptions *options, const cJSON *arguments, Recipe *recipe, Error *error) {
    enum { ZERO_STAGE_OF_WEIGHTS = 3 };
    recipe_empty(recipe, "jobs");
    recipe_set_flag(recipe, "jobs.j.check_memory", false);
    if (options->per_domain)
        recipe_set_number(recipe, "jobs.j.segment", options->per_domain);
    else
        recipe_set_text(recipe, "jobs.j.segment", "all");
    if (argument_number(arguments, "zero_stage") == ZERO_STAGE_OF_WEIGHTS)
        recipe_set_estimate(recipe, "jobs.j.fsdp", argument_number(arguments, "data_parallel_size"));
    describe_model(arguments, recipe);
    copy_arguments(arguments, recipe);
    return megatron_describe_techniques(arguments, recipe, error) &&
           megatron_describe_pipeline(arguments, recipe, error) && megatron_describe_layers(arguments, recipe, error);
}
