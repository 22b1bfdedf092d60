/* The half of a layer that mixes its tokens. */
#include "models/workload/roofline_builder.h"

enum { ROTARY_TRAFFIC = 8 }; /* bytes for each element, forward and backward together */

void roofline_add_mixer(Builder builder, uint32_t layer) {
    const Llm *llm = &builder.training->llm;
    const Matrices matrices = llm_attention_matrices(llm);
    const Builder heads = llm->kv_lora_rank ? builder_within(builder, REDO_MLA_UP_PROJ) : builder;
    const double tokens = builder_rank_tokens(builder.training);
    const double qkv = llm_query_width(llm) + llm_key_value_width(llm);
    builder_add_norm(builder);
    builder_add_tp_calls(builder);
    for (size_t i = 0; i < matrices.count; i++)
        builder_add_matrix(matrices.items[i].split == SPLIT_OUTPUTS ? heads : builder, matrices.items[i]);
    builder_add_elementwise(heads, tokens * ROTARY_TRAFFIC * qkv);
    builder_keep(heads, tokens * BF16_BYTES * qkv);
    builder_add_scores(builder_within(builder, REDO_CORE_ATTN),
                       (Scores){.heads = llm->heads,
                                .qk_dim = llm_qk_dim(llm),
                                .v_dim = llm_v_dim(llm),
                                .keys = llm_attended_keys(llm, layer, builder.training->spec.sequence)});
    builder_keep(builder, tokens * BF16_BYTES * llm->heads * llm_v_dim(llm));
}

double roofline_cp_bytes(const Training *training) {
    return BF16_BYTES * training_local_tokens(training) * training->spec.cp * llm_key_value_width(&training->llm) /
           training->spec.tp;
}
