/* Latent attention, as in DeepSeek-V2 (arXiv:2405.04434).
 *
 * The cache keeps one compressed vector for all heads, so every tensor-parallel rank holds all of it and repeats the
 * projections down to it. Decoding scores that vector directly, without expanding it into heads. */
#include "models/catalog/layers/mixer.h"

static Mixer build(const MixerSizes *sizes) {
    const double qk_dim = sizes->qk_nope_dim + sizes->qk_rope_dim, latent = sizes->kv_lora_rank + sizes->qk_rope_dim;
    const double query = sizes->heads * qk_dim, output = (double)sizes->heads * sizes->v_head_dim;
    const double key_value = sizes->kv_heads * (qk_dim + sizes->v_head_dim), gate = sizes->output_gate ? output : 0;
    Mixer mixer = {.input_width = query + key_value + gate,
                   .output_width = output,
                   .key_value_width = key_value,
                   .heads = sizes->heads,
                   .head_groups = sizes->kv_heads,
                   .expands = true};
    Matrices *matrices = &mixer.matrices;
    matrices_add(matrices, (Matrix){.inputs = output, .outputs = sizes->hidden, .split = SPLIT_INPUTS});
    matrices_add(matrices, (Matrix){.inputs = sizes->hidden, .outputs = latent, .split = SPLIT_NONE});
    matrices_add(matrices, (Matrix){.inputs = sizes->kv_lora_rank,
                                    .outputs = (double)sizes->kv_heads * (sizes->qk_nope_dim + sizes->v_head_dim),
                                    .split = SPLIT_OUTPUTS});
    matrices_add(matrices, (Matrix){.inputs = sizes->q_lora_rank ? sizes->q_lora_rank : sizes->hidden,
                                    .outputs = query,
                                    .split = SPLIT_OUTPUTS});
    matrices_add(matrices, (Matrix){.inputs = sizes->hidden, .outputs = sizes->q_lora_rank, .split = SPLIT_NONE});
    matrices_add(matrices, (Matrix){.inputs = sizes->hidden, .outputs = gate, .split = SPLIT_OUTPUTS});
    mixer_add_span(&mixer, (Span){.heads = sizes->heads,
                                  .qk_dim = qk_dim,
                                  .v_dim = sizes->v_head_dim,
                                  .decode_width = latent + sizes->kv_lora_rank,
                                  .cache_heads = 1,
                                  .cache_width = latent,
                                  .entry_tokens = 1});
    return mixer;
}

const MixerType latent_mixer = {.noun = "latent attention",
                                .measured = true,
                                .needs = "heads kv_heads kv_lora_rank qk_nope_dim v_head_dim",
                                .takes = "q_lora_rank qk_rope_dim output_gate",
                                .build = build};
